"""Several learning runs on the same pairs, here or on a cluster, with the same result."""

from collections.abc import Sequence
from typing import Any

from stereoviz.executor import Executor
from stereoviz.learning.em import continue_run
from stereoviz.learning.records import Run
from stereoviz.matching.patch_sampler import PatchSampler
from stereoviz.progress import Job, Progress
from stereoviz.sphere.pair import StereoPair


def sweep_steps(pairs: Sequence[StereoPair], runs: Sequence[Run], executor: Executor) -> Job[tuple[Run, ...]]:
    """Finish each run, such as `Run(settings, start)`. Each record holds the runs that are done, in order.

    The pairs have poses. Those of a data set go to a cluster as file names, and others as images.
    """
    done: tuple[Run, ...] = ()
    told: set[int] = set()
    yield Progress(0.0, "Learning", done)
    for run, skipped in executor.map(_Learner(pairs), runs):
        for number in sorted(skipped.keys() - told):
            yield Progress(len(done) / len(runs), "Learning", done, warning=left_out(number, skipped[number]))
        told |= skipped.keys()
        done = (*done, run)
        yield Progress(len(done) / len(runs), "Learning", done)


def left_out(number: int, reason: str) -> str:
    return f"Pair {number} is left out. {reason}"


class _Learner:
    """Runs in one process share a sampler while they can: its draws do not depend on earlier ones."""

    def __init__(self, pairs: Sequence[StereoPair]) -> None:
        self._pairs = pairs
        self._samplers: dict[Any, PatchSampler] = {}

    def __call__(self, run: Run) -> tuple[Run, dict[int, str]]:
        settings = run.settings
        kind = (settings.placement, settings.pitch_or(run.start.pitch), settings.patch_size)
        if kind not in self._samplers:
            self._samplers = {kind: PatchSampler(self._pairs, *kind)}
        sampler = self._samplers[kind]
        for step in () if run.finished else continue_run(run, sampler.draw):
            run = run.extended(step)
        return run, dict(sampler.skipped)
