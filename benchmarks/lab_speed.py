"""The lab with four runs of 500 iterations on show. It needs a display, and fails on a missed target.

xvfb-run -a -s "-screen 0 1280x720x24" python -m benchmarks.lab_speed
"""

from functools import partial

import numpy as np

from benchmarks.window_speed import STALL_MS, Finding, judge_window, longest_stall, settle, timed
from stereoviz.gui.learning.actions import LAYOUT
from stereoviz.gui.learning.turns import Turns
from stereoviz.gui.window import Window
from stereoviz.workspace import learning
from stereoviz.workspace.appearance import show_layout
from stereoviz.workspace.learning_cursor import move_cursor
from stereoviz.workspace.matching import change_settings
from stereoviz.workspace.opening import open_demo


def measure(window: Window) -> list[Finding]:
    workspace, turns = window.workspace, window.findChildren(Turns)[0]

    def drawn() -> bool:
        return not workspace.busy and not turns.waiting

    change_settings(workspace, rows=128)
    settle(window, partial(open_demo, workspace))
    show_layout(workspace, LAYOUT)
    stalls = {}
    for iterations in (480, 500):
        # Small batches only shorten the wait; the plots are the same.
        learning.change_learn_settings(workspace, iterations=iterations, patches=5, held_out=5, patch_size=6)
        stalls[f"sweeping to {iterations}"] = longest_stall(partial(learning.sweep, workspace), drawn)
    for comparing, name in ((True, "four runs"), (False, "one run")):
        longest_stall(partial(workspace.update, learning.Learning, comparing=comparing), drawn)
        moves = [longest_stall(partial(move_cursor, workspace, to), drawn) for to in range(499, 0, -100)]
        stalls[f"scrubbing {name}"] = np.max(moves, axis=0)
    return [timed(f"Longest stall while {name}", stall, STALL_MS) for name, stall in stalls.items()]


if __name__ == "__main__":
    judge_window("lab_speed", measure)
