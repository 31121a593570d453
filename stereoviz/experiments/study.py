"""What the experiments share: learning at each ρ and seed, and the curves of every dictionary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.limits import REFERENCE_BPP
from stereoviz.executor import Executor
from stereoviz.experiments import published
from stereoviz.experiments.curve_plots import Line, subset
from stereoviz.experiments.plots import GREY, INK, RHO_COLOURS
from stereoviz.experiments.published import RHOS
from stereoviz.learning.curves import Curves, CurveSettings
from stereoviz.learning.em import continue_run
from stereoviz.learning.evaluate import curves_steps
from stereoviz.learning.records import Run
from stereoviz.learning.sampler import PatchSampler
from stereoviz.learning.settings import LearnSettings
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs


@dataclass(frozen=True)
class CodingPlan:
    """How many of the shortest held-out pairs are coded, how many of middling length, and at which rates."""

    shortest: int = 10
    middling: int = 6
    rates: tuple[float, ...] = (0.02, 0.03, 0.05, 0.08, 0.12)
    reference_bpp: float = REFERENCE_BPP


@dataclass(frozen=True)
class Plan:
    """How much is done. `views` and `rows` are the stand-in's; `pose_trials` count for each axis."""

    views: int = 54
    rows: int = 256
    seeds: int = 5
    learning: LearnSettings = field(default_factory=lambda: LearnSettings(held_out=1))
    random_dictionaries: int = 100
    curves: CurveSettings = field(default_factory=CurveSettings)
    pose_trials: int = 20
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
    """`scales` holds, for each ρ, (seeds, iterations + 1, sides, scales, 2): α and β as learning went on.

    `lines` has the curves of "initial", "random", "log-spaced", "learned ρ" and "published ρ" for each ρ.
    """

    plan: Plan
    held_out: Sequence[StereoPair]
    executor: Executor
    scales: dict[int, Array]
    lines: dict[str, Line]

    def learned(self, rho: int) -> list[Dictionary]:
        return _final(self.scales[rho])


def study_steps(
    training: Sequence[StereoPair], held_out: Sequence[StereoPair], plan: Plan, executor: Executor
) -> Job[Study]:
    scales = yield from as_part(_learning_steps(training, plan, executor), 0, 0.25)
    seeds = plan.rng("random").integers(2**31, size=plan.random_dictionaries)
    groups = {
        "initial": [Dictionary.paper()],
        "random": [Dictionary.random(seed) for seed in seeds],
        "log-spaced": [Dictionary.log_spaced()],
        **{f"learned {rho}": _final(scales[rho]) for rho in RHOS},
        **{f"published {rho}": [published.dictionary(rho)] for rho in RHOS},
    }
    named = {key: {f"{key} #{i}": one for i, one in enumerate(group)} for key, group in groups.items()}
    everyone = {name: one for group in named.values() for name, one in group.items()}
    measuring = curves_steps(held_out, everyone, replace(plan.curves, seed=plan.seed), executor)
    curves = yield from as_part(measuring, 0.25, 1)
    lines = {key: line_of(key, subset(curves, list(group))) for key, group in named.items()}
    yield Progress(1.0, "Measuring", Study(plan, held_out, executor, scales, lines))


def line_of(key: str, curves: Curves) -> Line:
    kind, _, rho = key.partition(" ")
    if rho:
        return Line(f"{kind}, ρ = {rho}", curves, RHO_COLOURS[int(rho)])
    return Line(key, curves, INK, "--") if key == "log-spaced" else Line(key, curves, GREY)


def _final(scales: Array) -> list[Dictionary]:
    return [Dictionary(*sides) for sides in scales[:, -1]]


def _learning_steps(pairs: Sequence[StereoPair], plan: Plan, executor: Executor) -> Job[dict[int, Array]]:
    """Workers get patches, not images. The runs of one seed see the same patches at every ρ."""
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
        yield Progress(1.0, "Learning", warning=f"A pair is left out. {reason}")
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
