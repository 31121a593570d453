"""Carrying out the runs that `stereoviz learn` has planned."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from stereoviz.api.datasets import checked_dataset_steps
from stereoviz.api.learning import learn_into_steps
from stereoviz.api.opening import PairFiles, open_pair_steps
from stereoviz.api.posing import posed_steps
from stereoviz.cli.files import DataSetFiles
from stereoviz.cli.reporting import run_job, say, summarise
from stereoviz.executor import open_executor
from stereoviz.formats.dictionary_file import write_run
from stereoviz.formats.output import require_writable
from stereoviz.learning.records import Run
from stereoviz.learning.sweep import sweep_steps
from stereoviz.progress import Job
from stereoviz.sphere.pair import StereoPair


def learn_one(files: PairFiles | DataSetFiles, output: Path, run: Run, quiet: bool) -> None:
    def watched(job: Job[Run]) -> Job[Run]:
        nonlocal run
        for record in job:
            run = record.value or run
            yield record

    if not run.finished:
        pairs = _open_pairs(files, [output], run.settings.seed, quiet)
        try:
            with _interrupted_by_kill(), closing(learn_into_steps(output, run, pairs)) as job:
                run_job(watched(job), quiet)
        except KeyboardInterrupt:
            if run.steps:
                say(f"{output} keeps the iterations so far. Add --resume to go on.")
            raise
    summarise(*_summary(run), f"The dictionary is in {output}.", quiet=quiet)


def learn_sweep(
    files: PairFiles | DataSetFiles, runs: dict[Path, Run], seed: int, scheduler: str | None, quiet: bool
) -> None:
    pairs = _open_pairs(files, list(runs), seed, quiet)
    with open_executor(scheduler) as executor:
        finished = run_job(sweep_steps(pairs, list(runs.values()), executor), quiet)
    for path, run in zip(runs, finished, strict=True):
        write_run(path, run)
        summarise(_summary(run)[0], f"The dictionary is in {path}.", quiet=quiet)


def _open_pairs(
    files: PairFiles | DataSetFiles, outputs: list[Path], seed: int, quiet: bool
) -> Sequence[StereoPair]:
    if isinstance(files, PairFiles):
        pair = run_job(open_pair_steps(files), quiet, logged=False)
        return [run_job(posed_steps(pair, seed), quiet)]
    dataset = run_job(checked_dataset_steps(files.path, seed, files.calibration), quiet, logged=False)
    for output in outputs:
        require_writable(output, dataset.paths)
    return dataset.pairs


@contextmanager
def _interrupted_by_kill() -> Iterator[None]:
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def _summary(run: Run) -> list[str]:
    first, last = run.steps[0].held_out_before.total, run.steps[-1].held_out.total
    lines = [
        f"{len(run.steps)} iterations at rho {run.settings.rho:g} took the held-out energy "
        f"from {first:.1f} to {last:.1f} ({last / first - 1:+.0%})."
    ]
    for side, (name, scales) in enumerate([("Left", run.dictionary.left), ("Right", run.dictionary.right)]):
        lines.append(f"{name} (alpha, beta): " + " ".join(f"({a:.1f}, {b:.1f})" for a, b in scales))
        unused = np.flatnonzero(sum(step.uses[side] for step in run.steps) == 0)
        lines += [f"{name} scale {row + 1} was never chosen, and is as it began." for row in unused]
    return lines
