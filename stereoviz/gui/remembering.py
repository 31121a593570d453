"""Showing the window as it was left."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from stereoviz.gui.appearance import follow_system
from stereoviz.gui.features import new_window
from stereoviz.gui.window import Window
from stereoviz.workspace.appearance import INSPECT, Appearance, show_layout
from stereoviz.workspace.hints import Hints
from stereoviz.workspace.preferences import Preferences
from stereoviz.workspace.workspace import Workspace

_LEAST_SIZE = (640, 480)
_FRAME_HEIGHT = 40


def show_window(workspace: Workspace, preferences: Preferences) -> Window:
    follow_system(workspace, QGuiApplication.styleHints().colorScheme())
    workspace.update(Appearance, theme=preferences.theme)
    workspace.put(Hints(wanted=preferences.hints))
    window = new_window(workspace)
    room, arrangement = window.screen().availableGeometry(), window.arrangement
    limits = zip(preferences.size, _LEAST_SIZE, (room.width(), room.height()), strict=True)
    window.resize(*(min(max(side, least), most) for side, least, most in limits))
    # The title bar would push the status line off a small screen.
    if preferences.maximised or window.height() > room.height() - _FRAME_HEIGHT:
        window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()
    arrangement.kept = dict(preferences.docks)
    if arrangement.kept:
        arrangement.restore()
    else:
        window.fit_panels()
    if workspace.state[Appearance].layout == INSPECT and preferences.layout in arrangement.layouts:
        show_layout(workspace, preferences.layout)
    window.stage.spheres.setFocus()
    return window


def preferences_of(window: Window) -> Preferences:
    """It ends presenting, whose panels and size are not the user's own."""
    window.workspace.update(Appearance, presenting=False)
    window.arrangement.keep()
    state, size = window.workspace.state, window.normalGeometry().size()
    return Preferences(
        theme=state[Appearance].theme,
        hints=state[Hints].wanted,
        size=(size.width(), size.height()),
        maximised=window.isMaximized(),
        layout=state[Appearance].layout,
        docks=window.arrangement.kept,
    )
