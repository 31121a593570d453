"""The spheres drawn from atoms, and the Analysis panel with four long runs."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.window.timing import Finding, is_idle, longest_stall, settle, stalled
from stereoviz.gui.learning.menu import LEARN_LAYOUT
from stereoviz.gui.shell.window import MainWindow
from stereoviz.workspace.approximation.state import leave_approximation, show_approximation, shown_rebuilt
from stereoviz.workspace.learning.control import (
    change_learn_settings,
    reset_learning,
    set_full_speed,
    start_learning,
    sweep,
)
from stereoviz.workspace.learning.cursor import move_cursor
from stereoviz.workspace.learning.state import LearningState
from stereoviz.workspace.shell.appearance import show_layout

MIN_REFRESHES_PER_SECOND = 2
_ITERATIONS, _MAX_IMAGES, _LONG_RUN = 15, 30, 200


def _watch(window: MainWindow, what: str, begin: Callable[[], object]) -> list[Finding]:
    """The rate runs from the first image to the last. It is set by the clock, so its target is too."""
    arrivals = {}

    def done() -> bool:
        if rebuilt := shown_rebuilt(window.workspace.state):
            arrivals.setdefault((rebuilt.request.iteration, rebuilt.request.step), time.perf_counter())
        return is_idle(window) or len(arrivals) >= _MAX_IMAGES

    stall = longest_stall(begin, done)
    rate = (len(arrivals) - 1) / np.ptp(list(arrivals.values()))
    line = f"| New images during {what} | | {rate:.1f}/s | at least {MIN_REFRESHES_PER_SECOND}/s |"
    return [(line, rate >= MIN_REFRESHES_PER_SECOND), stalled(what, stall)]


def watching(window: MainWindow) -> list[Finding]:
    workspace = window.workspace
    change_learn_settings(workspace, iterations=_ITERATIONS)
    findings = [
        *_watch(window, "a run", partial(start_learning, workspace)),
        *_watch(window, "a build-up", partial(show_approximation, workspace, "build-up")),
    ]
    settle(window, partial(leave_approximation, workspace))
    reset_learning(workspace)
    set_full_speed(workspace, True)
    findings.append(stalled("a run at full speed", settle(window, partial(start_learning, workspace))))
    reset_learning(workspace)
    return findings


def long_runs(window: MainWindow) -> list[Finding]:
    workspace = window.workspace
    settle(window, partial(show_layout, workspace, LEARN_LAYOUT))
    # Small batches only shorten the wait; the plots are the same.
    change_learn_settings(workspace, iterations=_LONG_RUN, patches=5, held_out=5, patch_size=6)
    sweeping, moves = settle(window, partial(sweep, workspace)), []
    for comparing in (True, False):
        moves.append(settle(window, partial(workspace.update, LearningState, comparing=comparing)))
        moves += [settle(window, partial(move_cursor, workspace, to)) for to in (_LONG_RUN - 1, 100, 10)]
    return [
        stalled(f"a sweep of four runs to {_LONG_RUN} iterations", sweeping),
        stalled("scrubbing those runs", np.max(moves, axis=0)),
    ]
