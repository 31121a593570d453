"""What the command line tells its user. Summaries go to standard output, and all else to standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from stereoviz.cli.interruption import stop_if_interrupted
from stereoviz.progress import Job, Progress

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_message(message: str) -> None:
    print(_one_line(message), file=sys.stderr, flush=True)


def summarise(*lines: str, quiet: bool = False) -> None:
    if not quiet:
        print(*map(_one_line, lines), sep="\n", flush=True)


def run_job(job: Job[T], quiet: bool, *, logged: bool = True) -> T:
    """Run a job to its end, showing its progress and notices. Warnings are shown even if `quiet`.

    A job that is not `logged` shows progress only in a terminal, so that its error stands alone in a log.
    """
    value = None
    with _progress_display(quiet or not (logged or sys.stderr.isatty())) as show:
        for record in job:
            stop_if_interrupted()
            value = record.value
            show(record)
            if record.notice and not quiet:
                print_message(record.notice)
            if record.warning:
                print_message(f"Warning: {record.warning}")
    assert value is not None, "a job's last record holds its result"
    return value


@contextmanager
def _progress_display(quiet: bool) -> Iterator[Callable[[Progress[Any]], None]]:
    """A bar in a terminal; in a log, a line for each stage and each quarter of the job."""
    if quiet or not sys.stderr.isatty():
        last = None

        def log(record: Progress[Any]) -> None:
            nonlocal last
            reached = (record.stage, int(4 * record.fraction))
            if not quiet and reached != last and record.fraction < 1:
                print_message(f"{record.fraction:4.0%} {record.stage}")
            last = reached

        yield log
        return
    from rich import progress
    from rich.console import Console

    stage = progress.TextColumn("{task.description}", markup=False)
    columns = (stage, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn())
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda record: bar.update(task, completed=record.fraction, description=_one_line(record.stage))


def _one_line(text: str) -> str:
    """A file's name may hold line ends or terminal codes; they are shown, not obeyed."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
