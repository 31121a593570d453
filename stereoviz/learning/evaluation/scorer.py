"""Scoring dictionaries on held-out patch pairs, whose true correspondences are known.

The right patch is cut near where the left one's centre is seen, so that a wide baseline leaves something to
find. A random offset keeps the two pixel grids from lining up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.atoms.epipolar_distance import distance_in_frames
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import (
    angle_between,
    dot,
    moved_frames,
    random_rays,
    ray_from_plane,
    upright_frame,
)
from stereoviz.learning.evaluation.curves import CLOSE, CORRECT_WITHIN_PIXELS
from stereoviz.learning.evaluation.evaluate import independent_atoms
from stereoviz.learning.evaluation.reference import Reference, reference_steps
from stereoviz.learning.evaluation.score import Score, verdict
from stereoviz.learning.records import Run
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs, cut_patches

PATCH_SIZE, ATOMS = 20, 10
# Counts vary much more from patch to patch than energies do.
_PATCHES_PER_HELD_OUT, _PATCHES_RANGE = 6, (24, 2000)
_MAX_IMAGE_PAIRS = 4
_MAX_OFFSET_PIXELS = 1.0
_TRIES_AT_ONCE, _MAX_ROUNDS = 2000, 50
# Distinct from the streams from which learning draws.
_STREAM = 4
STAGE = "Scoring"


@dataclass(frozen=True, eq=False)
class Scorer:
    """`patches.source` indexes `poses` and `references`."""

    patches: PatchPairs
    poses: tuple[Pose, ...]
    references: tuple[Reference, ...]

    def score(self, dictionary: Dictionary) -> Score:
        patches = self.patches
        left, right = independent_atoms(patches, ATOMS, dictionary)
        counts = np.zeros(len(patches), int)
        for source, (pose, reference) in enumerate(zip(self.poses, self.references, strict=True)):
            rows = patches.source == source
            counts[rows] = count_correct(left[rows], right[rows], pose, reference, patches.pitch)
        # Each step of a pursuit takes its coefficient's square from the energy.
        captured = np.sum(left.coefficient**2 + right.coefficient**2)
        whole = np.sum(dot(patches.left, patches.left) + dot(patches.right, patches.right))
        kinds = dict.fromkeys(reference.kind for reference in self.references)
        return Score(float(captured / whole), counts, " or ".join(kinds))


def count_correct(left: Atom, right: Atom, pose: Pose, reference: Reference, pitch: float) -> Array:
    """For atoms (patches, atoms), how many left ones in each patch have a correct match."""
    targets, known = reference.right_rays(left.ray.reshape(-1, 3))
    errors = angle_between(targets.reshape(left.ray.shape)[:, :, None], right.ray[:, None])
    near = (errors <= CORRECT_WITHIN_PIXELS * pitch) & known.reshape(left.alpha.shape)[..., None]
    patch, first, second = np.nonzero(near)
    # With no translation, a true pair obeys the epipolar geometry of every direction of translation.
    poses = [Pose(pose.R, axis) for axis in np.eye(3)] if pose.rotation_only else [pose]
    W = [
        distance_in_frames(left[patch, first], right[patch, second], each.essential, pose.R) for each in poses
    ]
    near[near] = np.mean(W, axis=0) / 2 * (PAPER_PITCH / pitch) ** 2 <= CLOSE
    return near.any(axis=2).sum(axis=1)


def scorer_steps(pairs: Sequence[StereoPair], pitch: float, held_out: int, seed: int) -> Job[Scorer]:
    """Cut patches from a few of the image pairs, which have poses, for a run with these settings."""
    rng = np.random.default_rng([seed, _STREAM])
    wanted = min(len(pairs), _MAX_IMAGE_PAIRS)
    count = int(np.clip(_PATCHES_PER_HELD_OUT * held_out, *_PATCHES_RANGE)) // wanted
    parts: list[PatchPairs] = []
    poses, references, reason = [], [], ""
    for number in rng.permutation(len(pairs))[: 2 * wanted].tolist():
        try:
            pair, span = pairs[number], (len(parts) / wanted, (len(parts) + 1) / wanted)
            reference = yield from as_part(reference_steps(pair, round(np.pi / pitch)), *span, STAGE)
            patches = _corresponding_patches(pair, reference, count, pitch, rng)
        except NoAnswerError as error:
            reason = str(error)
            continue
        parts.append(replace(patches, source=np.full(count, len(parts))))
        poses.append(pair.known_pose)
        references.append(reference)
        if len(parts) == wanted:
            break
    if not parts:
        raise NoAnswerError(f"The run cannot be scored. {reason}")
    yield Progress(1.0, STAGE, Scorer(PatchPairs.concatenate(parts), tuple(poses), tuple(references)))


def verdict_steps(pairs: Sequence[StereoPair], run: Run) -> Job[str]:
    """Compare the run's last dictionary with its start, and with the default one."""
    scorer = yield from as_part(scorer_steps(pairs, *run.held_out_key), 0, 0.4)
    scores = []
    for dictionary in (run.dictionary, run.start, Dictionary.default()):
        scores.append(scorer.score(dictionary))
        yield Progress(0.4 + 0.19 * len(scores), STAGE)
    yield Progress(1.0, STAGE, verdict(scores[0], scores[1], scores[2]))


def _corresponding_patches(
    pair: StereoPair, reference: Reference, count: int, pitch: float, rng: np.random.Generator
) -> PatchPairs:
    parts: list[PatchPairs] = []
    for _ in range(_MAX_ROUNDS):
        rays = random_rays(rng, _TRIES_AT_ONCE)
        rays = rays[pair.left.image.may_show(rays)]
        targets, known = reference.right_rays(rays)
        left = upright_frame(rays[known][: 2 * count])
        right = moved_frames(pair.known_pose.R @ left, targets[known][: 2 * count])
        offsets = ray_from_plane(
            *pitch * rng.uniform(-_MAX_OFFSET_PIXELS, _MAX_OFFSET_PIXELS, (2, len(left)))
        )
        right = moved_frames(right, np.einsum("nij,nj->ni", right, offsets))
        with parallel.serial_blas():
            parts.append(cut_patches(pair, left, right, pitch, PATCH_SIZE)[0])
        if sum(map(len, parts)) >= count:
            return PatchPairs.concatenate(parts)[:count]
    raise NoAnswerError(
        f"Hardly any patch of {PATCH_SIZE} pixels in {pair.names} is unmasked, has texture and has a known "
        "place in the other view. Check the pose, or learn at a higher resolution."
    )
