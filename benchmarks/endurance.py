"""5,000 random steps in the real window. It needs a display and Linux, and fails on a fault or a leak.

xvfb-run -a python -m benchmarks.endurance [--seed N] [--steps N] [--write]
"""

import argparse
import faulthandler
import gc
import os
import pkgutil
import sys
import threading
from importlib import import_module
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject

import stereoviz
from benchmarks.random_walk.walker import Walker
from benchmarks.report import report
from stereoviz.api.datasets import render_dataset_steps
from stereoviz.gui.document.recovery import Recovery
from stereoviz.gui.shell.app import application, running
from stereoviz.gui.shell.first_frame import show_bare_window
from stereoviz.gui.shell.session import complete_window
from stereoviz.gui.shell.window import MainWindow
from stereoviz.progress import finish
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.shell.preferences import Preferences

# The first half loads kernels and fonts, so the last quarter is compared with the third.
MAX_GROWTH = 0.05
_STRIDE = 25
_STRIDES_PER_FULL_DISK = 10
_FROZEN_SECONDS = 600


def resource_usage(window: MainWindow) -> tuple[float, int, int, int]:
    """Resident megabytes, and the numbers of Python's blocks, Qt's objects and threads."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 2**20
    # Not gc.get_objects(): holding a tuple that a job is still building makes that job fail.
    return megabytes, sys.getallocatedblocks(), len(window.findChildren(QObject)), threading.active_count()


def import_everything() -> None:
    """A library that the walk first needs in its last quarter would look like a leak."""
    for module in pkgutil.walk_packages(stereoviz.__path__, "stereoviz."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    import_module("trimesh")


def walk(folder: Path, seed: int, steps: int) -> tuple[Walker, list[tuple[float, ...]]]:
    workspace = Workspace()
    dataset = finish(render_dataset_steps(folder / "synthetic", views=4, rows=192))
    samples, reported = [], 0
    with running(application()):
        preferences = Preferences(size=(960, 600))
        window = show_bare_window(workspace, preferences)
        complete_window(window, preferences)
        recovery = Recovery(window)
        walker = Walker(window, dataset, folder, seed)
        while len(walker.steps) < steps:
            faulthandler.dump_traceback_later(_FROZEN_SECONDS, exit=True)
            failing = len(samples) % _STRIDES_PER_FULL_DISK == _STRIDES_PER_FULL_DISK - 1
            stride = walker.walk_with_failing_writes if failing else walker.walk
            stride(min(_STRIDE, steps - len(walker.steps)))
            samples.append(resource_usage(window))
            print(len(walker.steps), *map(round, samples[-1]), file=sys.stderr)
            for fault, last_steps in list(walker.faults.items())[reported:]:
                print(f"{fault}\nAfter: {'; '.join(last_steps)}", file=sys.stderr)
            reported = len(walker.faults)
        walker.rest()
        walker.close_dialogs()
        window.close_guards.clear()
        window.close()
        if not window.workspace.close(60):
            walker.faults["A job outlives the window."] = []
        recovery.finish()
    faulthandler.cancel_dump_traceback_later()
    return walker, samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--write", action="store_true")
    given = parser.parse_args()
    if given.steps < 4 * _STRIDE:
        parser.error(f"give at least {4 * _STRIDE} steps")
    faulthandler.enable()
    import_everything()
    with TemporaryDirectory() as folder:
        os.environ["STEREOVIZ_HOME"] = str(Path(folder) / "user")
        walker, samples = walk(Path(folder), given.seed, given.steps)
    parts = (samples[len(samples) * n // 4 : len(samples) * (n + 1) // 4] for n in range(4))
    quarters = [[median(column) for column in zip(*part, strict=True)] for part in parts]
    growth = quarters[3][0] / quarters[2][0] - 1
    lines = [
        f"Seed {given.seed}: {len(walker.steps):,} steps of {len(set(walker.steps))} kinds, "
        f"{walker.steps_while_busy:,} of them while a job ran, and {walker.failed_writes:,} failed writes.",
        f"Faults: {len(walker.faults)}. From the third quarter to the last, memory changed by {growth:+.1%}.",
        "",
        "| Quarter (medians) | Resident MB | Python blocks | Qt objects | Threads |",
        "|---|---|---|---|---|",
        *(f"| {n} | {' | '.join(f'{value:,.0f}' for value in row)} |" for n, row in enumerate(quarters, 1)),
    ]
    report("endurance", lines)
    if walker.faults or growth > MAX_GROWTH:
        sys.exit("\n".join(walker.faults) or "Memory is not level.")


if __name__ == "__main__":
    main()
