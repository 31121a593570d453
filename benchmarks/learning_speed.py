"""The spheres rebuilt from atoms, in a run and a build-up.

It needs a display, and fails on a missed target.

xvfb-run -a -s "-screen 0 1280x720x24" python -m benchmarks.learning_speed
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.scenes.samples import sample_pairs
from benchmarks.window_speed import STALL_MS, Finding, longest_stall, run_benchmark, settle, timed
from stereoviz.gui.shell.window import MainWindow
from stereoviz.workspace.approximation.state import show_approximation, shown_rebuilt
from stereoviz.workspace.inputs.images import Inputs, open_demo, show_inputs
from stereoviz.workspace.learning.control import change_learn_settings, reset_learning, start_learning

MIN_REFRESHES_PER_SECOND = 2


def watch(window: MainWindow, what: str, begin: Callable[[], object]) -> list[Finding]:
    """The rate runs from the first image to the last."""
    workspace, arrivals = window.workspace, {}

    def done() -> bool:
        if rebuilt := shown_rebuilt(workspace.state):
            moment = rebuilt.request.iteration, rebuilt.request.step
            arrivals.setdefault(moment, (time.perf_counter(), time.process_time()))
        return not workspace.busy and window.redraws.is_empty

    stall = longest_stall(begin, done)
    wall, cpu = (len(arrivals) - 1) / np.ptp(list(arrivals.values()), axis=0)
    cells = f"{wall:.1f}/s | {cpu:.1f}/s (all threads) | {MIN_REFRESHES_PER_SECOND}/s or more"
    rate = f"| New images during {what} | {cells} |", wall >= MIN_REFRESHES_PER_SECOND
    return [rate, timed(f"Longest stall during {what}", stall, STALL_MS)]


def measure(window: MainWindow) -> list[Finding]:
    workspace, plaza = window.workspace, sample_pairs(("plaza",)).get("plaza")
    settle(
        window, lambda: show_inputs(workspace, Inputs(image_pair=plaza)) if plaza else open_demo(workspace)
    )
    # A short run loads the kernels.
    change_learn_settings(workspace, iterations=2)
    first = settle(window, partial(start_learning, workspace))
    reset_learning(workspace)
    change_learn_settings(workspace, iterations=50)
    return [
        timed("Longest stall when learning first starts", first, STALL_MS),
        *watch(window, "a run", partial(start_learning, workspace)),
        *watch(window, "a build-up", partial(show_approximation, workspace, "build-up")),
    ]


if __name__ == "__main__":
    run_benchmark("learning_speed", measure)
