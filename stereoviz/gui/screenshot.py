"""Saving a picture of the window once all its work is done."""

import time
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from stereoviz.errors import InputError
from stereoviz.gui.export.subjects import write_png
from stereoviz.gui.window import Window
from stereoviz.workspace.messages import Messages
from stereoviz.workspace.selection import select_clear_pair, selected_index

# The plots redraw from timers of their own.
_SETTLE_SECONDS = 0.5


class Screenshot(QObject):
    """Ends the application once the picture is saved, or a job has failed."""

    def __init__(self, window: Window, path: Path) -> None:
        super().__init__(window)
        self._window, self._path = window, path
        self._idle_since: float | None = None
        self._error: Exception | None = InputError(
            f"The window was closed before {path} was saved. Leave it open until it closes by itself."
        )
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._look)
        self._timer.start()

    def require_saved(self) -> None:
        if self._error is not None:
            raise self._error

    def _look(self) -> None:
        workspace = self._window.workspace
        if failure := next((each.error for each in workspace.state[Messages].items if each.error), None):
            self._end(failure)
        elif workspace.busy:
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = time.monotonic()
            if selected_index(workspace.state) is None:
                select_clear_pair(workspace)
        elif time.monotonic() - self._idle_since > _SETTLE_SECONDS and self._window.stage.spheres.settled:
            try:
                write_png(self._path, self._window.grab().toImage())
            except InputError as error:
                self._end(error)
            else:
                self._end(None)

    def _end(self, error: Exception | None) -> None:
        self._error = error
        self._timer.stop()
        QApplication.exit(0)
