"""Make the manual's pictures in docs/images/ from the demo. It needs a display of 1440×900 or more."""

from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QAction

from stereoviz.gui.shell.app import application, running
from stereoviz.gui.shell.first_frame import show_bare_window
from stereoviz.gui.shell.session import complete_window
from stereoviz.gui.shell.window import MainWindow
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import open_demo
from stereoviz.workspace.learning.control import set_full_speed, start_learning
from stereoviz.workspace.learning.scoring import hide_verdict
from stereoviz.workspace.shell.preferences import Preferences

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
SHOTS = {
    "window": ("Select a clear example",),
    "depth": ("Depth",),
    "surface": ("Photograph", "3D"),
    "worst": ("Flat", "Show the ten worst"),
}


def wait(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def settle(window: MainWindow) -> None:
    wait(200)
    while window.workspace.busy or not window.canvas.spheres.settled:
        wait(200)
    wait(500)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    workspace = Workspace()
    with running(application()):
        preferences = Preferences(theme="dark", hints=False)
        window = show_bare_window(workspace, preferences)
        complete_window(window, preferences)
        open_demo(workspace)
        settle(window)
        set_full_speed(workspace, True)
        start_learning(workspace)
        settle(window)
        workspace.dismiss(lambda message: message.level == "notice")
        for name, menu_items in SHOTS.items():
            for item in menu_items:
                window.findChild(QAction, item).trigger()
            if name != "window":
                hide_verdict(workspace)
            settle(window)
            if not window.grab().save(str(IMAGES / f"{name}.jpg"), "JPG", 85):
                raise SystemExit(f"{name}.jpg could not be written.")
        window.close_guards.clear()
        window.close()


if __name__ == "__main__":
    main()
