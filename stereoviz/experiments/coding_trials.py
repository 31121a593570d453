"""Held-out pairs through the distributed coder and its rivals. Every figure is from a decoded stream."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.decoder import decoded_alone
from stereoviz.coding.grid import working_grey
from stereoviz.coding.limits import ROWS, Kind
from stereoviz.coding.measures import jpeg2000_psnr, psnr, rate_point_steps, reference_steps, warped_psnr
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.experiments.study import CodingPlan, Study
from stereoviz.geometry.pose import Pose
from stereoviz.progress import Job, Progress, finish
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair

RHO = 1
ALONE, UNIFORM, LEARNED, DEPTH = "alone", "coset, uniform", "coset, learned", "depth"
WARPED, JPEG = "left warped", "JPEG 2000"
METHODS = (ALONE, UNIFORM, LEARNED, DEPTH, WARPED, JPEG)
_STAGE = "Coding"
_Task: TypeAlias = tuple[Array, Array, Pose, Dictionary, CodingPlan]


@dataclass(frozen=True, eq=False)
class Trial:
    """One pair. Each method has a value for each rate, which is NaN where the decoder gave no image.

    `sizes` are in bytes, and `fell_back` is the depth decoder's. `left` has the PSNR of the reference that
    each coset decoder had.
    """

    baseline: float
    psnr: dict[str, Array]
    sizes: dict[str, Array]
    correct_fraction: dict[str, Array]
    fell_back: Array
    left: dict[str, float]


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    trials: Sequence[Trial]

    def psnr(self, method: str) -> Array:
        """(pairs, rates)."""
        return np.array([trial.psnr[method] for trial in self.trials])

    def correct_fraction(self, method: str) -> Array:
        return np.array([trial.correct_fraction[method] for trial in self.trials])


def groups_steps(study: Study) -> Job[list[Group]]:
    """The shortest held-out pairs, then others of middling length. The seeds' dictionaries take turns."""
    plan, learned = study.plan.coding, study.learned(RHO)
    names: list[str] = []
    tasks: list[_Task] = []
    yield Progress(0.0, _STAGE)
    for name, numbers in _chosen(study.held_out, plan).items():
        for pair in map(study.held_out.__getitem__, numbers):
            try:
                left, right = (working_grey(view.image, ROWS) for view in (pair.left, pair.right))
            except InputError:
                yield Progress(
                    0.0, _STAGE, warning=f"A pair is left out. Too little of {pair.names} is unmasked."
                )
                continue
            # The paper codes both views with the left dictionary.
            scales = learned[len(tasks) % len(learned)].left
            names.append(name)
            tasks.append((left, right, pair.known_pose, Dictionary(scales, scales), plan))
    trials: dict[str, list[Trial]] = {name: [] for name in names}
    for done, trial in enumerate(study.executor.map(_trial, tasks)):
        trials[names[done]].append(trial)
        yield Progress((done + 1) / (len(tasks) + 1), _STAGE)
    yield Progress(1.0, _STAGE, [Group(*group) for group in trials.items()])


def _chosen(pairs: Sequence[StereoPair], plan: CodingPlan) -> dict[str, list[int]]:
    baselines = {}
    for number in range(len(pairs)):
        with suppress(NoAnswerError):
            if not (pose := pairs[number].known_pose).rotation_only:
                baselines[number] = round(pose.baseline, 6)
    ranked = sorted(baselines, key=baselines.__getitem__)
    start = max((len(ranked) - plan.middling) // 2, plan.shortest)
    return {"shortest": ranked[: plan.shortest], "middling": ranked[start : start + plan.middling]}


def _trial(task: _Task) -> Trial:
    left, right, pose, learned, plan = task
    schemes: dict[Dictionary | None, dict[str, Kind]] = {
        None: {ALONE: "alone", UNIFORM: "coset", DEPTH: "depth"},
        learned: {LEARNED: "coset"},
    }
    points, references = {}, {}
    for dictionary, kinds in schemes.items():
        reference = finish(reference_steps(left, dictionary, plan.reference_bpp))
        pursuit = finish(pursuit_steps(right, max(plan.rates), dictionary))
        for method, kind in kinds.items():
            jobs = [rate_point_steps(pursuit, bpp, kind, reference, pose) for bpp in plan.rates]
            points[method], references[method] = list(parallel.imap(finish, jobs)), reference
    quality = {method: np.array([point.psnr for point in curve]) for method, curve in points.items()}
    quality[WARPED] = np.full(len(plan.rates), warped_psnr(right, references[UNIFORM], pose))
    quality[JPEG] = np.array([jpeg2000_psnr(right, bpp) for bpp in plan.rates])
    return Trial(
        pose.baseline,
        quality,
        {method: np.array([len(point.encoded.data) for point in curve]) for method, curve in points.items()},
        {
            method: np.array([point.correct_fraction for point in points[method]])
            for method in (UNIFORM, LEARNED)
        },
        np.array([point.decoded is not None and point.decoded.fell_back for point in points[DEPTH]]),
        {method: psnr(left, decoded_alone(references[method]).image) for method in (UNIFORM, LEARNED)},
    )
