"""The Analysis panel with four runs of 500 iterations. It needs a display, and fails on a missed target.

xvfb-run -a -s "-screen 0 1280x720x24" python -m benchmarks.lab_speed
"""

from functools import partial

import numpy as np

from benchmarks.window_speed import STALL_MS, Finding, longest_stall, run_benchmark, settle, timed
from stereoviz.gui.learning.menu import LEARN_LAYOUT
from stereoviz.gui.shell.window import MainWindow
from stereoviz.workspace import learning
from stereoviz.workspace.inputs.images import open_demo
from stereoviz.workspace.learning.control import change_learn_settings, sweep
from stereoviz.workspace.learning.cursor import move_cursor
from stereoviz.workspace.matching.state import change_match_settings
from stereoviz.workspace.shell.appearance import show_layout


def measure(window: MainWindow) -> list[Finding]:
    workspace, redraws = window.workspace, window.redraws

    def drawn() -> bool:
        return not workspace.busy and redraws.is_empty

    change_match_settings(workspace, rows=128)
    settle(window, partial(open_demo, workspace))
    show_layout(workspace, LEARN_LAYOUT)
    stalls = {}
    for iterations in (480, 500):
        # Small batches only shorten the wait; the plots are the same.
        change_learn_settings(workspace, iterations=iterations, patches=5, held_out=5, patch_size=6)
        stalls[f"sweeping to {iterations}"] = longest_stall(partial(sweep, workspace), drawn)
    for comparing, name in ((True, "four runs"), (False, "one run")):
        longest_stall(partial(workspace.update, learning.LearningState, comparing=comparing), drawn)
        moves = [longest_stall(partial(move_cursor, workspace, to), drawn) for to in range(499, 0, -100)]
        stalls[f"scrubbing {name}"] = np.max(moves, axis=0)
    return [timed(f"Longest stall while {name}", stall, STALL_MS) for name, stall in stalls.items()]


if __name__ == "__main__":
    run_benchmark("lab_speed", measure)
