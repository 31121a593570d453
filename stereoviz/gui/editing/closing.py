"""Closing the window loses no work, and no file that is on its way."""

from PySide6.QtCore import QTimer

from stereoviz.gui.panel import watch
from stereoviz.gui.window import Window
from stereoviz.workspace.saving import (
    Leaving,
    is_unsaved,
)
from stereoviz.workspace.workspace import Workspace
from stereoviz.workspace.writing import is_writing, writing_failed


class Closing:
    """Keeps the window open until its files are written, and until the user has answered for unsaved work."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._agreed = self._waiting = False
        window.close_guards.append(self._may_close)
        watch(window, window.workspace, is_writing, self._go_on)

    def _may_close(self) -> bool:
        workspace = self._window.workspace
        self._waiting = is_writing(workspace.state)
        if not self._waiting and not self._agreed and is_unsaved(workspace.state):
            workspace.put(Leaving(self._agree))
            return False
        return not self._waiting

    def _agree(self, _: Workspace) -> None:
        self._agreed = True
        self._close_soon()

    def _go_on(self, saving: bool) -> None:
        if self._waiting and not saving:
            self._waiting = False
            # Or the message would go with the window.
            if not writing_failed(self._window.workspace.state):
                self._close_soon()

    def _close_soon(self) -> None:
        # Not within the change of state that led here.
        QTimer.singleShot(0, self._window, self._window.close)
