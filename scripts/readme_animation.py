"""Make the README's animation of a learning run on the demo. It needs a display of 1280×720 or more."""

from collections.abc import Callable

import numpy as np
from PySide6.QtGui import QImage
from screenshots import IMAGES, settle, wait

from stereoviz.gui.shell.app import application, running
from stereoviz.gui.shell.first_frame import show_bare_window
from stereoviz.gui.shell.session import complete_window
from stereoviz.gui.shell.window import MainWindow
from stereoviz.io.exports.animation import write_animation
from stereoviz.records import Array
from stereoviz.workspace.approximation.state import show_approximation
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.inputs.images import open_demo
from stereoviz.workspace.learning.control import pause_learning, start_learning
from stereoviz.workspace.learning.state import LEARN, displayed_run
from stereoviz.workspace.shell.preferences import Preferences

# The scales change most at first.
ITERATIONS = (1, 2, 3, 4, 5, 7, 10, 13, 16, 20, 25, 30, 35, 40, 45)
FRAME_MS, RESULT_FRAMES = 300, 7
MAX_BYTES = 3_000_000


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        wait(20)


def grab(window: MainWindow) -> Array:
    image = window.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].copy()


def frame_at(window: MainWindow, iteration: int) -> Array:
    """Learning pauses until the spheres and the scores have caught up, so a slow machine skips nothing."""
    workspace = window.workspace
    wait_until(lambda: len(displayed_run(workspace.state).steps) >= iteration)
    pause_learning(workspace)
    wait_until(
        lambda: (
            all(task.kind == LEARN for task in workspace.state[Activity].tasks) and window.redraws.is_empty
        )
    )
    wait(200)
    start_learning(workspace)
    return grab(window)


def record(window: MainWindow) -> list[Array]:
    workspace = window.workspace
    open_demo(workspace)
    settle(window)
    workspace.dismiss(lambda message: message.level == "notice")
    start_learning(workspace)
    frames = [frame_at(window, iteration) for iteration in ITERATIONS]
    settle(window)
    verdict = grab(window)
    show_approximation(workspace, "run")
    settle(window)
    return [*frames, *[grab(window)] * RESULT_FRAMES, verdict]


def main() -> None:
    with running(application()):
        preferences = Preferences(size=(1280, 720), theme="dark", hints=False)
        window = show_bare_window(Workspace(), preferences)
        complete_window(window, preferences)
        frames = record(window)
        window.close_guards.clear()
        window.close()
    path = IMAGES / "learning.gif"
    write_animation(path, frames, FRAME_MS)
    if (size := path.stat().st_size) > MAX_BYTES:
        raise SystemExit(f"{path.name} has {size:,} bytes, more than {MAX_BYTES:,}. Record fewer iterations.")


if __name__ == "__main__":
    main()
