"""The direction of travel from 60 atoms or 60 SIFT features of each image, by the eight-point algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import NoAnswerError
from stereoviz.experiments import published
from stereoviz.experiments.study import Study
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.learning.evaluate import independent_atoms, random_patches
from stereoviz.pose.eight_point import ATOMS_PER_PATCH, partner_points, pose_from_points
from stereoviz.pose.features import working_rows
from stereoviz.pose.ransac import MIN_MATCHES
from stereoviz.pose.sift import sift_match_steps
from stereoviz.progress import Job, Progress, finish
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs

RHO = 3
PATCHES = 20
FEATURES = PATCHES * ATOMS_PER_PATCH
METHODS = ("learned", "initial", "SIFT", "published", "log-spaced")
MAX_OFF_DEG = 15
_STAGE = "Estimating poses"


@dataclass(frozen=True, eq=False)
class Trials:
    """`true` is (trials, 3). Each method has (trials, 2, 3), without RANSAC and with it; NaN if it failed."""

    baselines: Array
    true: Array
    found: dict[str, Array]

    def errors(self, method: str) -> Array:
        """The angle between the lines of travel. A failure counts as the largest there is."""
        cosines = np.abs(np.einsum("trj,tj->tr", self.found[method], self.true))
        return np.arccos(np.minimum(np.nan_to_num(cosines), 1))


def trials_steps(study: Study, axis: str) -> Job[Trials]:
    """One trial for each of the shortest held-out pairs along the axis. The seeds share them out."""
    plan, rng = study.plan, study.plan.rng(f"pose {axis}")
    poses, patches = [], []
    found: dict[str, list[Array]] = {method: [] for method in METHODS}
    yield Progress(0.0, _STAGE)
    for number in _along(study.held_out, axis)[: plan.pose_trials]:
        pair = study.held_out[number]
        try:
            patches.append(random_patches(pair, PATCHES, plan.curves, rng))
        except NoAnswerError as error:
            yield Progress(0.0, _STAGE, warning=f"A pair is left out. {error}")
            continue
        poses.append(pair.known_pose)
        matches = finish(sift_match_steps(pair, working_rows(pair), FEATURES))
        found["SIFT"].append(_directions(matches.left[:, None], matches.right[:, None], matches.pitch, rng))
        yield Progress(0.3 * len(poses) / plan.pose_trials, _STAGE)
    dictionaries = {
        "learned": study.learned(RHO),
        "initial": [Dictionary.paper()],
        "published": [published.dictionary(RHO)],
        "log-spaced": [Dictionary.log_spaced()],
    }
    shares = [
        (method, dictionary, trials)
        for method, group in dictionaries.items()
        for dictionary, trials in zip(group, np.array_split(np.arange(len(poses)), len(group)), strict=True)
        if len(trials)
    ]
    tasks = [(dictionary, [patches[i] for i in trials], plan.seed) for _, dictionary, trials in shares]
    for done, directions in enumerate(study.executor.map(_from_atoms, tasks)):
        found[shares[done][0]] += directions
        yield Progress(0.3 + 0.7 * done / len(tasks), _STAGE)
    result = Trials(
        np.array([pose.baseline for pose in poses]),
        np.reshape([pose.left_epipole for pose in poses], (-1, 3)),
        {method: np.reshape(directions, (-1, 2, 3)) for method, directions in found.items()},
    )
    yield Progress(1.0, _STAGE, result)


def _along(pairs: Sequence[StereoPair], axis: str) -> list[int]:
    """The pairs that travel along the axis and hardly turn, shortest first."""
    baselines, column = {}, "xyz".index(axis)
    for number in range(len(pairs)):
        try:
            pose = pairs[number].known_pose
        except NoAnswerError:
            continue
        target = Pose(np.eye(3), np.copysign(np.eye(3)[column], pose.t))
        if not pose.rotation_only and max(pose_difference(pose, target)) < np.radians(MAX_OFF_DEG):
            baselines[number] = round(pose.baseline, 6)
    return sorted(baselines, key=baselines.__getitem__)


def _from_atoms(task: tuple[Dictionary, list[PatchPairs], int]) -> list[Array]:
    dictionary, trials, seed = task
    patches, rng = PatchPairs.concatenate(trials), np.random.default_rng(seed)
    left, right = independent_atoms(patches, ATOMS_PER_PATCH, dictionary)
    return [
        _directions(
            *partner_points(left[rows], right[rows], patches.size * patches.pitch), patches.pitch, rng
        )
        for rows in np.arange(len(patches)).reshape(-1, PATCHES)
    ]


def _directions(left: Array, right: Array, pitch: float, rng: np.random.Generator) -> Array:
    if len(left) < MIN_MATCHES:
        return np.full((2, 3), np.nan)
    return np.array(
        [pose_from_points(left, right, pitch, ransac, rng).left_epipole for ransac in (False, True)]
    )
