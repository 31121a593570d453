"""Closing the window loses no work, and no file that is on its way."""

from PySide6.QtCore import QTimer

from stereoviz.gui.panel import watch
from stereoviz.gui.window import Window
from stereoviz.workspace.messages import Messages
from stereoviz.workspace.pair_saving import SAVE_PAIRS
from stereoviz.workspace.saving import (
    SAVE,
    Leaving,
    is_unsaved,
)
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Activity, Workspace


class Closing:
    """Keeps the window open until a save has ended, and until the user has answered for unsaved work."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._agreed = self._waiting = False
        window.close_guards.append(self._may_close)
        watch(window, window.workspace, _is_saving, self._go_on)

    def _may_close(self) -> bool:
        workspace = self._window.workspace
        self._waiting = _is_saving(workspace.state)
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
            if not _has_failed(self._window.workspace.state):
                self._close_soon()

    def _close_soon(self) -> None:
        # Not within the change of state that led here.
        QTimer.singleShot(0, self._window, self._window.close)


def _is_saving(state: State) -> bool:
    return any(state[Activity].task(kind) for kind in (SAVE, SAVE_PAIRS))


def _has_failed(state: State) -> bool:
    return any(each.error and each.topic in (SAVE, SAVE_PAIRS) for each in state[Messages].items)
