"""Keeping a run's file up to date while it learns."""

import time
from collections.abc import Generator, Iterable
from pathlib import Path

from stereoviz.io.results.dictionary import write_run
from stereoviz.learning.records import LearnStep, Run

_MIN_SECONDS = 1.0
# A long history takes a while to write; saving stays under a tenth of the time.
_REST_PER_WRITE = 10


def saving(path: Path, run: Run, steps: Iterable[LearnStep]) -> Generator[LearnStep, None, None]:
    """Pass on the steps that extend `run`. It is saved about every second, and however they end."""
    saved, due = run, 0.0
    try:
        for step in steps:
            run = run.extended(step)
            if run.finished or time.monotonic() >= due:
                started = time.monotonic()
                write_run(path, run)
                saved, now = run, time.monotonic()
                due = now + max(_MIN_SECONDS, _REST_PER_WRITE * (now - started))
            yield step
    finally:
        if saved is not run:
            write_run(path, run)
