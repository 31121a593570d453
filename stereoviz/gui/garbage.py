"""Collecting garbage on the main thread alone: a widget that is destroyed on another crashes Qt.

pyqtgraph has such a collector, but importing it would delay the first frame by a fifth of a second.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QTimer

_INTERVAL_MS = 1000


@contextmanager
def collected_here() -> Iterator[None]:
    timer = QTimer(interval=_INTERVAL_MS)
    timer.timeout.connect(_collect_what_is_due)
    gc.disable()
    timer.start()
    try:
        yield
    finally:
        timer.stop()
        gc.enable()


def _collect_what_is_due() -> None:
    counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
    if due := [generation for generation, (count, limit) in enumerate(counts) if count > limit]:
        gc.collect(due[-1])
