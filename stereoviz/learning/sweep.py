"""Several learning runs on the same pairs, here or on a cluster, with the same result."""

from collections.abc import Sequence
from functools import partial

from stereoviz.executor import Executor
from stereoviz.learning.em import continue_run
from stereoviz.learning.records import Run
from stereoviz.learning.sampler import SharedSampler
from stereoviz.progress import Job, Progress
from stereoviz.sphere.pair import StereoPair


def sweep_steps(pairs: Sequence[StereoPair], runs: Sequence[Run], executor: Executor) -> Job[tuple[Run, ...]]:
    """Finish each run, such as `Run(settings, start)`. Each record holds the runs that are done, in order.

    The pairs have poses. Those of a data set go to a cluster as file names, and others as images.
    """
    done: tuple[Run, ...] = ()
    reported: set[int] = set()
    yield Progress(0.0, "Learning", done)
    for run, skipped in executor.map(partial(_learn, SharedSampler(pairs)), runs):
        for number in sorted(skipped.keys() - reported):
            yield Progress(len(done) / len(runs), "Learning", done, warning=left_out(number, skipped[number]))
        reported |= skipped.keys()
        done = (*done, run)
        yield Progress(len(done) / len(runs), "Learning", done)


def left_out(number: int, reason: str) -> str:
    return f"Image pair {number} is left out. {reason}"


def _learn(sampler: SharedSampler, run: Run) -> tuple[Run, dict[int, str]]:
    for step in () if run.finished else continue_run(run, partial(sampler.draw, run), sampler.pairs):
        run = run.extended(step)
    return run, sampler.skipped
