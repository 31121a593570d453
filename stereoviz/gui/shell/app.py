"""The Qt application, and how Python behaves while it runs."""

import gc
import locale
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QLocale, Qt, QTimer
from PySide6.QtWidgets import QApplication

INTERRUPTED = 130
# The longest that the window waits for the GIL while a job runs Python code, as numba's compiler does.
_SWITCH_SECONDS = 0.0002

_COLLECT_MS = 250
# A collection takes up to a microsecond for each object that it examines.
_MAX_EXAMINED = 30_000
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
    modules = 0

    def collect() -> None:
        nonlocal modules
        # What a large import creates stays, and is too much to examine at once.
        if len(sys.modules) > modules + _MANY_MODULES:
            gc.freeze()
        modules = len(sys.modules)
        _collect_what_is_due()

    timer = QTimer(interval=_COLLECT_MS)
    timer.timeout.connect(collect)
    gc.disable()
    timer.start()
    try:
        yield
    finally:
        timer.stop()
        gc.unfreeze()
        gc.enable()


def _collect_what_is_due() -> None:
    """When many objects have survived, later collections skip them. Reference counting still frees them."""
    counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
    if due := [generation for generation, (count, limit) in enumerate(counts) if count > limit]:
        crowded = len(gc.get_objects()) > _MAX_EXAMINED
        gc.collect(2 if crowded else due[-1])
        if crowded and len(gc.get_objects()) > _MAX_EXAMINED // 2:
            gc.freeze()
