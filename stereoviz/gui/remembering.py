"""Showing the window as it was left."""

from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer

from stereoviz.gui.features import install_features
from stereoviz.gui.first_frame import show_bare_window
from stereoviz.gui.window import Window
from stereoviz.workspace.appearance import INSPECT, Appearance, show_layout
from stereoviz.workspace.hints import Hints
from stereoviz.workspace.preferences import Preferences
from stereoviz.workspace.workspace import Workspace


def show_window(workspace: Workspace, preferences: Preferences) -> Window:
    return furnish(show_bare_window(workspace, preferences), preferences)


def furnish(window: Window, preferences: Preferences) -> Window:
    """Give a bare window its features, with the panels where they were left."""
    workspace, arrangement = window.workspace, window.arrangement
    window.stage.column.setContentsMargins(0, 0, 0, 0)
    install_features(window)
    workspace.put(Hints(wanted=preferences.hints))
    # Panels can be sized only once Qt has shown them.
    QCoreApplication.sendPostedEvents()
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
