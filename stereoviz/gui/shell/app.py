"""The Qt application, and how Python behaves while it runs."""

import gc
import locale
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QLocale, Qt, QTimer
from PySide6.QtWidgets import QApplication

INTERRUPTED = 130
# The longest that the window waits for the GIL while a job runs Python code, as numba's compiler does.
_SWITCH_SECONDS = 0.0002

_COLLECT_MS = 250
# A full collection is due after this many new objects, and counts as slow if it takes this long.
_MAX_NEW_OBJECTS, _SLOW_SECONDS = 30_000, 0.02
_MANY_MODULES = 100


def application() -> QApplication:
    if isinstance(app := QApplication.instance(), QApplication):
        return app
    if sys.platform == "linux" and os.environ.get("DISPLAY"):
        # Under Wayland, OpenGL widgets are more stable through XWayland.
        os.environ.setdefault("QT_QPA_PLATFORM", "xcb")
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    app = QApplication(["stereoviz"])
    # Numbers have decimal points everywhere: Qt has just taken on the user's locale.
    locale.setlocale(locale.LC_NUMERIC, "C")
    QLocale.setDefault(QLocale.c())
    return app


@contextmanager
def running(app: QApplication) -> Iterator[None]:
    """Ctrl-C ends the event loop, and garbage is collected on this thread only.

    A widget that is destroyed on another thread crashes Qt. pyqtgraph has such a collector, but importing it
    here would delay the first frame.
    """
    # It repeats, because the event loop may not have started yet.
    exiting = QTimer(interval=10)
    exiting.timeout.connect(lambda: app.exit(INTERRUPTED))
    previous_handler = signal.signal(signal.SIGINT, lambda *_: exiting.start())
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        with _collecting_on_main_thread():
            yield
    finally:
        sys.setswitchinterval(switch_interval)
        signal.signal(signal.SIGINT, previous_handler)
        exiting.stop()


@contextmanager
def _collecting_on_main_thread() -> Iterator[None]:
    collector, timer = _Collector(), QTimer(interval=_COLLECT_MS)
    timer.timeout.connect(lambda: collector.collect())
    gc.disable()
    timer.start()
    try:
        yield
    finally:
        timer.stop()
        gc.unfreeze()
        gc.enable()


class _Collector:
    """Keeps collections short by freezing long-lived objects, which reference counting can still free."""

    def __init__(self) -> None:
        self._modules = self._new_objects = 0

    def collect(self) -> None:
        # What a large import creates stays, and is too much to examine at once.
        if len(sys.modules) > self._modules + _MANY_MODULES:
            gc.freeze()
        self._modules, count = len(sys.modules), gc.get_count()[0]
        if count < gc.get_threshold()[0]:
            return
        self._new_objects += count
        if self._new_objects < _MAX_NEW_OBJECTS:
            gc.collect(1)
            return
        self._new_objects, started = 0, time.thread_time()
        gc.collect()
        if time.thread_time() - started > _SLOW_SECONDS:
            gc.freeze()
