"""A session of the window, from the moment that its features are installed."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication

from stereoviz.api.datasets import is_dataset
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError
from stereoviz.gui.document.recovery import Recovery
from stereoviz.gui.export.figures import write_png
from stereoviz.gui.features import FEATURES as WINDOW_FEATURES
from stereoviz.gui.shell.banner import Banner
from stereoviz.gui.shell.help import add_help_menu
from stereoviz.gui.shell.menus import add_shell_menus
from stereoviz.gui.shell.presenting import add_presenting
from stereoviz.gui.shell.status import add_status_bar
from stereoviz.gui.shell.window import MainWindow
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.features import FEATURES as WORKSPACE_FEATURES
from stereoviz.workspace.learning.control import set_full_speed, start_learning
from stereoviz.workspace.matching.selection import select_clear_correspondence, selected_index
from stereoviz.workspace.matching.state import use_dictionary
from stereoviz.workspace.shell.appearance import INSPECT_LAYOUT, Appearance, show_layout
from stereoviz.workspace.shell.hints import FirstRunHints
from stereoviz.workspace.shell.preferences import Preferences, write_preferences
from stereoviz.workspace.tracks.opening import open_dataset_or_result

# Time for the jobs and redraws that selecting a correspondence starts.
_SETTLE_SECONDS = 0.5


class Session:
    """`path` is a workspace or a data set to open. With `screenshot`, nothing else is written."""

    def __init__(
        self,
        window: MainWindow,
        preferences: Preferences,
        path: Path | None,
        dictionary: Dictionary | None,
        learn: bool,
        screenshot: Path | None,
    ) -> None:
        self._window, workspace = window, window.workspace
        complete_window(window, preferences)
        if dictionary is not None:
            use_dictionary(workspace, dictionary, "as given")
        if path is not None:
            (open_dataset_or_result if is_dataset(path) else open_workspace)(workspace, path)
        if learn:
            set_full_speed(workspace, screenshot is not None)
            start_learning(workspace)
        self._screenshot = None if screenshot is None else Screenshot(window, screenshot)
        self._recovery = Recovery(window) if screenshot is None else None

    def save_preferences(self) -> None:
        """Call it before the window is destroyed."""
        if self._screenshot is None:
            write_preferences(preferences_of(self._window))

    def finish(self, interrupted: bool) -> None:
        """Call it once the jobs have ended. It raises any error that kept the screenshot from being saved."""
        if self._recovery is not None:
            self._recovery.finish()
        if self._screenshot is not None and not interrupted:
            self._screenshot.require_saved()


def complete_window(window: MainWindow, preferences: Preferences) -> None:
    """Install the features in a bare window and its workspace, and restore the stored layout."""
    workspace, dock_layouts = window.workspace, window.dock_layouts
    window.canvas.column.setContentsMargins(0, 0, 0, 0)
    _install_features(window)
    workspace.put(FirstRunHints(wanted=preferences.hints))
    # Panels can be sized only once Qt has shown them.
    QCoreApplication.sendPostedEvents()
    dock_layouts.saved = dict(preferences.docks)
    if workspace.state[Appearance].layout == INSPECT_LAYOUT and preferences.layout in dock_layouts.layouts:
        # Set first, or the current panels would be saved as the Inspect layout.
        dock_layouts.layout = preferences.layout
        show_layout(workspace, preferences.layout)
    arrange = (
        dock_layouts.restore
        if dock_layouts.saved or dock_layouts.layout != INSPECT_LAYOUT
        else window.dock_layouts.fit
    )
    arrange()
    if window.isMaximized():
        _OnceMaximised(window, arrange)
    window.canvas.spheres.setFocus()


def _install_features(window: MainWindow) -> None:
    window.workspace.install(WORKSPACE_FEATURES)
    add_status_bar(window)
    for install in WINDOW_FEATURES:
        install(window)
    window.dock_layouts.place_docks()
    add_shell_menus(window)
    add_presenting(window)
    add_help_menu(window)
    Banner(window.workspace, window.canvas)


class _OnceMaximised(QObject):
    """The desktop maximises a window only after it is shown, and until then squeezes its panels."""

    def __init__(self, window: MainWindow, arrange: Callable[[], None]) -> None:
        super().__init__(window)
        self._window, self._arrange = window, arrange
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._window.removeEventFilter(self)
            if self._window.isMaximized() and not self._window.dock_layouts.temporary:
                QTimer.singleShot(0, self, self._arrange)
        return False


def preferences_of(window: MainWindow) -> Preferences:
    """This ends presenting, whose panels and size are not the user's own."""
    window.workspace.update(Appearance, presenting=False)
    window.dock_layouts.save()
    state, size = window.workspace.state, window.normalGeometry().size()
    return Preferences(
        theme=state[Appearance].theme,
        hints=state[FirstRunHints].wanted,
        # A window that was maximised from the start has no other size.
        size=(size.width(), size.height()) if size.isValid() else Preferences().size,
        maximised=window.isMaximized(),
        layout=state[Appearance].layout,
        docks=window.dock_layouts.saved,
    )


class Screenshot(QObject):
    """Ends the application once the screenshot is saved, or a job has failed."""

    def __init__(self, window: MainWindow, path: Path) -> None:
        super().__init__(window)
        self._window, self._path = window, path
        self._idle_since: float | None = None
        self._error: Exception | None = InputError(
            f"The window was closed before {path} was saved. Leave it open until it closes by itself."
        )
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def require_saved(self) -> None:
        if self._error is not None:
            raise self._error

    def _poll(self) -> None:
        workspace = self._window.workspace
        if failure := next((each.error for each in workspace.state[Messages].items if each.error), None):
            self._end(failure)
        elif workspace.busy:
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = time.monotonic()
            if selected_index(workspace.state) is None:
                select_clear_correspondence(workspace)
        elif time.monotonic() - self._idle_since > _SETTLE_SECONDS and self._is_drawn():
            try:
                write_png(self._path, self._window.grab().toImage())
            except InputError as error:
                self._end(error)
            else:
                self._end(None)

    def _is_drawn(self) -> bool:
        return self._window.redraws.is_empty and self._window.canvas.spheres.settled

    def _end(self, error: Exception | None) -> None:
        self._error = error
        self._timer.stop()
        QApplication.exit(0)
