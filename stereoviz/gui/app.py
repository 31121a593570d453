"""The Qt application, and how Python behaves while it runs."""

import locale
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QLocale, Qt, QTimer
from PySide6.QtWidgets import QApplication

from stereoviz.gui.garbage import collected_here

INTERRUPTED = 130
# How long the window waits for its turn while a job runs Python, as numba's compiler does.
_SWITCH_SECONDS = 0.0002


def application() -> QApplication:
    if isinstance(app := QApplication.instance(), QApplication):
        return app
    if sys.platform == "linux" and os.environ.get("DISPLAY"):
        # Under Wayland, OpenGL widgets are steadier through XWayland.
        os.environ.setdefault("QT_QPA_PLATFORM", "xcb")
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    app = QApplication(["stereoviz"])
    # Numbers have decimal points everywhere: Qt has just taken on the user's locale.
    locale.setlocale(locale.LC_NUMERIC, "C")
    QLocale.setDefault(QLocale.c())
    return app


@contextmanager
def running(app: QApplication) -> Iterator[None]:
    """Ctrl-C ends the event loop, and garbage is collected on this thread alone, as widgets must be."""
    # It repeats, as the loop that it is meant for may not have begun.
    leaving = QTimer(interval=10)
    leaving.timeout.connect(lambda: app.exit(INTERRUPTED))
    usual = signal.signal(signal.SIGINT, lambda *_: leaving.start())
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        with collected_here():
            yield
    finally:
        sys.setswitchinterval(switch_interval)
        signal.signal(signal.SIGINT, usual)
        leaving.stop()
