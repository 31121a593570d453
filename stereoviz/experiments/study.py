"""The work that the experiments share: learning at each ρ and random seed, and every dictionary's curves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.settings import REFERENCE_BPP
from stereoviz.executor import Executor
from stereoviz.experiments import published
from stereoviz.experiments.curves import CurveGroup, subset
from stereoviz.experiments.plots import BLACK, GREY, RHO_COLOURS
from stereoviz.experiments.published import RHOS
from stereoviz.learning.em import continue_run
from stereoviz.learning.evaluation.curves import Curves, CurveSettings
from stereoviz.learning.evaluation.evaluate import curves_steps
from stereoviz.learning.records import Run
from stereoviz.learning.sampler import PatchSampler
from stereoviz.learning.settings import LearnSettings
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs


@dataclass(frozen=True)
class CodingPlan:
    """For Fig. 8: the numbers of image pairs with the shortest and with median baselines, and the rates."""

    shortest: int = 10
    median: int = 6
    rates: tuple[float, ...] = (0.02, 0.03, 0.05, 0.08, 0.12)
    reference_bpp: float = REFERENCE_BPP


@dataclass(frozen=True)
class Plan:
    """The size of a run. `views` and `rows` describe the synthetic data set.

    `seeds` is the number of learning runs at each ρ, and `pose_pairs` the number of image pairs per axis.
    """

    views: int = 54
    rows: int = 256
    seeds: int = 5
    learning: LearnSettings = field(default_factory=lambda: LearnSettings(held_out=1))
    random_dictionaries: int = 100
    curves: CurveSettings = field(default_factory=CurveSettings)
    pose_pairs: int = 20
    coding: CodingPlan = field(default_factory=CodingPlan)
    seed: int = 0

    @classmethod
    def quick(cls) -> "Plan":
        learning, coding = LearnSettings(iterations=20, held_out=1), CodingPlan(3, 0, (0.02, 0.05))
        return cls(18, 128, 3, learning, 5, CurveSettings(patches=30), 4, coding)

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])


@dataclass(frozen=True, eq=False)
class Study:
    """`scales[ρ]` is the history of α and β, with shape (seeds, iterations + 1, sides, scales, 2).

    `curves` has the keys "initial", "random", "log-spaced", and "learned ρ" and "published ρ" for each ρ.
    """

    plan: Plan
    held_out: Sequence[StereoPair]
    executor: Executor
    scales: dict[int, Array]
    curves: dict[str, CurveGroup]

    def learned(self, rho: int) -> list[Dictionary]:
        return _final(self.scales[rho])


def study_steps(
    training: Sequence[StereoPair], held_out: Sequence[StereoPair], plan: Plan, executor: Executor
) -> Job[Study]:
    scales = yield from as_part(_learning_steps(training, plan, executor), 0, 0.25)
    seeds = plan.rng("random").integers(2**31, size=plan.random_dictionaries)
    dictionaries = {
        "initial": [Dictionary.paper()],
        "random": [Dictionary.random(seed) for seed in seeds],
        "log-spaced": [Dictionary.log_spaced()],
        **{f"learned {rho}": _final(scales[rho]) for rho in RHOS},
        **{f"published {rho}": [published.dictionary(rho)] for rho in RHOS},
    }
    named = {
        key: {f"{key} #{i}": each for i, each in enumerate(group)} for key, group in dictionaries.items()
    }
    all_dictionaries = {name: each for group in named.values() for name, each in group.items()}
    measuring = curves_steps(held_out, all_dictionaries, replace(plan.curves, seed=plan.seed), executor)
    curves = yield from as_part(measuring, 0.25, 1)
    groups = {key: curve_group(key, subset(curves, list(group))) for key, group in named.items()}
    yield Progress(1.0, "Measuring", Study(plan, held_out, executor, scales, groups))


def curve_group(key: str, curves: Curves) -> CurveGroup:
    kind, _, rho = key.partition(" ")
    if rho:
        return CurveGroup(f"{kind}, ρ = {rho}", curves, RHO_COLOURS[int(rho)])
    return CurveGroup(key, curves, BLACK, "--") if key == "log-spaced" else CurveGroup(key, curves, GREY)


def _final(scales: Array) -> list[Dictionary]:
    return [Dictionary(*sides) for sides in scales[:, -1]]


def _learning_steps(pairs: Sequence[StereoPair], plan: Plan, executor: Executor) -> Job[dict[int, Array]]:
    """Minimise equation 33 at each ρ, on the same patches for one seed. Workers get patches, not images."""
    settings, rng = plan.learning, plan.rng("learning")
    sampler = PatchSampler(pairs, settings.placement, Dictionary.paper().pitch, settings.patch_size)

    def tasks() -> Iterator[tuple[LearnSettings, PatchPairs]]:
        for _ in range(plan.seeds):
            patches = sampler.draw(settings.held_out + settings.patches * (settings.iterations + 1), rng)
            yield from ((replace(settings, rho=rho), patches) for rho in RHOS)

    yield Progress(0.0, "Learning")
    runs = []
    for run in executor.map(_learn, tasks()):
        runs.append(run)
        yield Progress(len(runs) / (plan.seeds * len(RHOS) + 1), "Learning")
    for reason in sampler.skipped.values():
        yield Progress(1.0, "Learning", warning=f"An image pair is left out. {reason}")
    yield Progress(1.0, "Learning", {rho: np.array(runs[i :: len(RHOS)]) for i, rho in enumerate(RHOS)})


def _learn(task: tuple[LearnSettings, PatchPairs]) -> Array:
    settings, unused = task

    def draw(count: int, _: np.random.Generator) -> PatchPairs:
        nonlocal unused
        batch, unused = unused[:count], unused[count:]
        return batch

    start = Dictionary.paper()
    history = [start, *(step.dictionary for step in continue_run(Run(settings, start), draw))]
    return np.array([(dictionary.left, dictionary.right) for dictionary in history])
