"""Panels redraw one at a time, so that the window answers between them."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from stereoviz.gui.window import Window
from stereoviz.workspace.learning_state import is_running

# Either is long enough for the last panel to be painted; the first also leaves learning its share.
_WHILE_LEARNING_MS, _AT_REST_MS = 70, 5


class Turns(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._workspace, self._pacing = window.workspace, window.pacing
        self.waiting: list[Callable[[], None]] = []
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._next)

    def ask(self, redraw: Callable[[], None]) -> None:
        if redraw not in self.waiting:
            self.waiting.append(redraw)
        self._plan()

    def _next(self) -> None:
        self._pacing.run(self.waiting.pop(0))
        self._plan()

    def _plan(self) -> None:
        if self.waiting and not self._timer.isActive():
            self._timer.start(_WHILE_LEARNING_MS if is_running(self._workspace.state) else _AT_REST_MS)
