"""The window with the photographs alone, which shows while the features are still to be loaded."""

from typing import Any

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from stereoviz.gui.spheres.home import homes_of
from stereoviz.gui.spheres.scene import Colours, Home
from stereoviz.gui.theme import theme_of
from stereoviz.gui.window import Window
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.workspace.appearance import Appearance, follow_system
from stereoviz.workspace.opening import OPEN, Opened
from stereoviz.workspace.preferences import Preferences
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.workspace import Activity, Workspace

_MIN_SIZE = (640, 480)
_FRAME_HEIGHT = 40
# Of the menus and the toolbar, and of the status line.
_BARS_ABOVE, _BAR_BELOW = 52, 30
_PATIENCE_MS = 400


def bare_window(workspace: Workspace) -> Window:
    window = Window(workspace)
    window.stage.add_scene_part(_photographs)
    window.stage.add_scene_part(_colours)
    return window


def show_bare_window(workspace: Workspace, preferences: Preferences) -> Window:
    follow_system(workspace, QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light)
    workspace.update(Appearance, theme=preferences.theme)
    window = bare_window(workspace)
    room = window.screen().availableGeometry()
    limits = zip(preferences.size, _MIN_SIZE, (room.width(), room.height()), strict=True)
    window.resize(*(min(max(side, least), most) for side, least, most in limits))
    # The title bar would push the status line off a small screen.
    if preferences.maximised or window.height() > room.height() - _FRAME_HEIGHT:
        window.setWindowState(Qt.WindowState.WindowMaximized)
    # The spheres start about where the panels will leave them.
    side, bottom = window.arrangement.usual_sizes()
    window.stage.column.setContentsMargins(0, _BARS_ABOVE, side, bottom + _BAR_BELOW)
    workspace.collect()
    window.show()
    return window


def wait_for_photographs(window: Window) -> None:
    """Handle events until they are on screen, unless that keeps the user waiting for the rest."""
    loop = QEventLoop()

    def look() -> None:
        if window.workspace.state[Activity].task(OPEN) is None:
            loop.quit()

    window.stage.spheres.frame_shown.connect(look)
    QTimer.singleShot(_PATIENCE_MS, loop, loop.quit)
    loop.exec()
    window.stage.spheres.frame_shown.disconnect(look)


@derived(lambda state: state[Opened].unpainted)
def _homes(pair: StereoPair | None) -> tuple[Home, Home] | None:
    return homes_of(pair.left, pair.right) if pair else None


def _photographs(state: State) -> dict[str, Any]:
    pair = state[Opened].pair
    if pair is None:
        return {"empty_text": "Opening…"} if state[Activity].task(OPEN) else {}
    return {
        "left": pair.left.image,
        "right": pair.right.image,
        "pose": pair.pose,
        "homes": _homes(state),
        "left_label": _label("Left", pair.left),
        "right_label": _label("Right", pair.right),
    }


def _label(side: str, view: View) -> str:
    return f"{side} · {view.path.name}" if view.path else side


def _colours(state: State) -> dict[str, Any]:
    theme = theme_of(state)
    return {"colours": Colours(theme.stage, theme.text, theme.muted)}
