"""Showing the window as it was left."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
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
    if workspace.state[Appearance].layout == INSPECT and preferences.layout in arrangement.layouts:
        # Set first, or the panels as they stand now would be kept as the Inspect layout.
        arrangement.layout = preferences.layout
        show_layout(workspace, preferences.layout)
    arrange = arrangement.restore if arrangement.kept or arrangement.layout != INSPECT else window.fit_panels
    arrange()
    if window.isMaximized():
        _OnceMaximised(window, arrange)
    window.stage.spheres.setFocus()
    return window


class _OnceMaximised(QObject):
    """The desktop maximises a window only after it is shown, and until then squeezes its panels."""

    def __init__(self, window: Window, arrange: Callable[[], None]) -> None:
        super().__init__(window)
        self._window, self._arrange = window, arrange
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._window.removeEventFilter(self)
            if self._window.isMaximized() and not self._window.arrangement.borrowed:
                QTimer.singleShot(0, self, self._arrange)
        return False


def preferences_of(window: Window) -> Preferences:
    """It ends presenting, whose panels and size are not the user's own."""
    window.workspace.update(Appearance, presenting=False)
    window.arrangement.keep()
    state, size = window.workspace.state, window.normalGeometry().size()
    return Preferences(
        theme=state[Appearance].theme,
        hints=state[Hints].wanted,
        # A window that was maximised from the start has no other size.
        size=(size.width(), size.height()) if size.isValid() else Preferences().size,
        maximised=window.isMaximized(),
        layout=state[Appearance].layout,
        docks=window.arrangement.kept,
    )
