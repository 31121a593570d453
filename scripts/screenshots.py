"""Make the manual's pictures in docs/images/ from the demo. It needs a display of 1440×900 or more."""

from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QAction

from stereoviz.gui.app import application, running
from stereoviz.gui.remembering import show_window
from stereoviz.gui.window import Window
from stereoviz.workspace.features import new_workspace
from stereoviz.workspace.learning import set_full_speed, start_learning
from stereoviz.workspace.opening import open_demo
from stereoviz.workspace.preferences import Preferences

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
SHOTS = {
    "window": ("Select a clear pair",),
    "points": ("3D",),
    "worst": ("Flat", "Show the ten worst"),
}


def wait(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def settle(window: Window) -> None:
    wait(200)
    while window.workspace.busy or not window.stage.spheres.settled:
        wait(200)
    wait(500)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    workspace = new_workspace()
    with running(application()):
        window = show_window(workspace, Preferences(theme="dark", hints=False))
        open_demo(workspace)
        set_full_speed(workspace, True)
        start_learning(workspace)
        settle(window)
        workspace.unsay(lambda message: message.level == "notice")
        for name, menu_items in SHOTS.items():
            for item in menu_items:
                window.findChild(QAction, item).trigger()
            settle(window)
            if not window.grab().save(str(IMAGES / f"{name}.jpg"), "JPG", 85):
                raise SystemExit(f"{name}.jpg could not be written.")
        window.close_guards.clear()
        window.close()


if __name__ == "__main__":
    main()
