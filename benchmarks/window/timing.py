"""Timing the window's thread, by the clock and in its own processor time. Targets apply to the latter."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer

from benchmarks.timing import THREADS
from stereoviz import parallel
from stereoviz.gui.shell.app import application, running
from stereoviz.gui.shell.first_frame import show_bare_window
from stereoviz.gui.shell.session import complete_window
from stereoviz.gui.shell.window import MainWindow
from stereoviz.records import Array
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.shell.preferences import Preferences

STALL_MS = 100

# A line of the report, and whether it meets its target.
Finding = tuple[str, bool]


@contextmanager
def opened_window() -> Iterator[MainWindow]:
    parallel.set_threads(THREADS)
    with running(application()):
        preferences = Preferences(size=(1280, 720), hints=False)
        window = show_bare_window(Workspace(), preferences)
        complete_window(window, preferences)
        try:
            settle(window)
            yield window
        finally:
            window.close_guards.clear()
            window.close()
            window.workspace.close(60)


def clocks() -> Array:
    return 1e3 * np.array([time.perf_counter(), time.thread_time()])


def longest_stall(change: Callable[[], object], done: Callable[[], bool]) -> Array:
    """The longest wait of a quick timer, drawing included, from a change until it is done."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=2), [clocks()]
    timer.timeout.connect(lambda: (ticks.append(clocks()), done() and loop.quit()))
    change()
    timer.start()
    loop.exec()
    timer.stop()
    return np.diff(ticks, axis=0).max(axis=0)


def is_idle(window: MainWindow) -> bool:
    return not window.workspace.busy and window.redraws.is_empty and window.canvas.spheres.settled


def settle(window: MainWindow, change: Callable[[], object] = lambda: None) -> Array:
    """Make a change as a menu item does, and return the longest stall. A failed job's error is raised."""
    stall = longest_stall(lambda: window.redraws.run_now(change), lambda: is_idle(window))
    for message in window.workspace.state[Messages].items:
        if message.error:
            raise message.error
    return stall


def timed(what: str, times: Array, limit: float | None = None) -> Finding:
    target = "" if limit is None else f"at most {limit} ms"
    return f"| {what} | {times[1]:.1f} ms | {times[0]:.1f} ms | {target} |", limit is None or times[
        1
    ] <= limit


def stalled(job: str, times: Array) -> Finding:
    return timed(f"Longest stall: {job}", times, STALL_MS)
