"""Letting the user's input in between a long step and the frame that shows it."""

import time
from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

_LONG_SECONDS = 0.01
_HOLD_MS = 3


class Pacing(QObject):
    """Qt paints before it looks for input again, so a step and its frame would make one stall."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._holding = QTimer(self, singleShot=True, interval=_HOLD_MS, timerType=Qt.TimerType.PreciseTimer)
        self._holding.timeout.connect(self._release)

    def run(self, step: Callable[[], object]) -> None:
        started = time.perf_counter()
        step()
        if time.perf_counter() - started > _LONG_SECONDS and not self._holding.isActive():
            self._window.installEventFilter(self)
            self._holding.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.UpdateRequest

    def _release(self) -> None:
        self._window.removeEventFilter(self)
        QCoreApplication.postEvent(self._window, QEvent(QEvent.Type.UpdateRequest))
