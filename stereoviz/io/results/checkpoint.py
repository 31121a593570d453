"""Checkpoints: saving a learning run while it is in progress."""

import time
from collections.abc import Generator, Iterable
from pathlib import Path

from stereoviz.io.results.dictionary import write_run
from stereoviz.learning.records import LearnStep, Run

_MIN_SECONDS = 1.0
# A long history takes a while to write; saving stays under a tenth of the time.
_WAIT_PER_WRITE_SECOND = 10


def saving(path: Path, run: Run, steps: Iterable[LearnStep]) -> Generator[LearnStep, None, None]:
    """Yield the steps that extend `run`, saving it about once a second and when they end for any reason."""
    saved, due = run, 0.0
    try:
        for step in steps:
            run = run.extended(step)
            if run.finished or time.monotonic() >= due:
                started = time.monotonic()
                write_run(path, run)
                saved, now = run, time.monotonic()
                due = now + max(_MIN_SECONDS, _WAIT_PER_WRITE_SECOND * (now - started))
            yield step
    finally:
        if saved is not run:
            write_run(path, run)
