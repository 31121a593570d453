"""The one throttle for slow redraws, which keeps the window responsive while jobs run."""

import time
from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

# Both leave time to paint the previous redraw; the first also leaves a running job its share of the
# processor.
_BUSY_GAP_MS, _IDLE_GAP_MS = 70, 5
_SLOW_STEP_MS = 10
_PAINT_DELAY_MS = 3


class RedrawQueue(QObject):
    """Runs redraws one at a time, with the event loop free between them.

    However often a redraw is requested, it waits in the queue only once.
    """

    def __init__(self, window: QWidget, is_busy: Callable[[], bool]) -> None:
        super().__init__(window)
        self._window, self._is_busy = window, is_busy
        self._due_ms: dict[Callable[[], object], float] = {}
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._run_next)
        self._paint_delay = QTimer(
            self, singleShot=True, interval=_PAINT_DELAY_MS, timerType=Qt.TimerType.PreciseTimer
        )
        self._paint_delay.timeout.connect(self._resume_painting)

    def __contains__(self, redraw: Callable[[], object]) -> bool:
        return redraw in self._due_ms

    @property
    def is_empty(self) -> bool:
        return not self._due_ms

    def request(self, redraw: Callable[[], object]) -> None:
        """Run a redraw after those that are already waiting."""
        if redraw not in self:
            gap = _BUSY_GAP_MS if self._is_busy() else _IDLE_GAP_MS
            self._due_ms[redraw] = max([_now_ms(), *self._due_ms.values()]) + gap
            self._schedule()

    def request_after(self, milliseconds: int, redraw: Callable[[], object]) -> None:
        """Run a redraw after a delay, which starts again with each request."""
        self._due_ms[redraw] = _now_ms() + milliseconds
        self._schedule()

    def run_now(self, step: Callable[[], object]) -> None:
        """After a slow step, painting waits a moment so that input is handled first.

        Qt would paint before it looks for input, and the step and its frame would make one long stall.
        """
        started = _now_ms()
        step()
        if _now_ms() - started > _SLOW_STEP_MS and not self._paint_delay.isActive():
            self._window.installEventFilter(self)
            self._paint_delay.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.UpdateRequest

    def _resume_painting(self) -> None:
        self._window.removeEventFilter(self)
        QCoreApplication.postEvent(self._window, QEvent(QEvent.Type.UpdateRequest))

    def _schedule(self) -> None:
        if self._due_ms:
            self._timer.start(max(round(min(self._due_ms.values()) - _now_ms()), 0))

    def _run_next(self) -> None:
        redraw = min(self._due_ms, key=self._due_ms.__getitem__)
        was_due, waiting = self._due_ms.pop(redraw), dict(self._due_ms)
        try:
            self.run_now(redraw)
        finally:
            # The others keep their gaps, however late this one started and however long it took.
            delay = max(_now_ms() - was_due, 0)
            self._due_ms |= {other: due + delay for other, due in waiting.items()}
            self._schedule()


def _now_ms() -> float:
    return 1000 * time.perf_counter()
