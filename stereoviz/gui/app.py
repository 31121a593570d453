"""Starting and ending the application."""

import locale
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QEvent, QLocale, Qt, QTimer
from PySide6.QtWidgets import QApplication

from stereoviz import parallel
from stereoviz.api.opening import PairFiles
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.gui.first_frame import show_bare_window, wait_for_photographs
from stereoviz.gui.garbage import collected_here
from stereoviz.scenes.demo import DEMO_FILES
from stereoviz.workspace.opening import open_files
from stereoviz.workspace.preferences import Preferences, read_preferences
from stereoviz.workspace.workspace import Workspace

_INTERRUPTED = 130
_GRACE_SECONDS = 2.0
# How long the window waits for its turn while a job runs Python, as numba's compiler does.
_SWITCH_SECONDS = 0.0005


def run_window(
    files: PairFiles | Path | None,
    *,
    dictionary: Dictionary | None = None,
    learn: bool = False,
    screenshot: Path | None = None,
    seed: int = 0,
) -> int:
    """Show the window until it is closed, and return the exit code. With no files it opens the demo;
    a path is that of a workspace or a data set.

    With `screenshot` it saves a picture once its work is done and closes; a job's error is then raised.
    """
    workspace = Workspace(seed)
    path = files if isinstance(files, Path) else None
    if not isinstance(files, Path):
        open_files(workspace, files or PairFiles(*DEMO_FILES))
        # The photographs are read while the window is built.
        workspace.collect()
    app = application()
    with running(app):
        preferences = read_preferences() if screenshot is None else Preferences(hints=False)
        window = show_bare_window(workspace, preferences)
        wait_for_photographs(window)

        from stereoviz.gui.sitting import Sitting

        was_closed = not window.isVisible()
        sitting = Sitting(window, preferences, path, dictionary, learn, screenshot)
        code = 0 if was_closed else app.exec()
        if not was_closed:
            sitting.remember()
        window.close_guards.clear()
        window.close()
        ended = workspace.close(_GRACE_SECONDS)
        try:
            sitting.finish(interrupted=code == _INTERRUPTED)
        finally:
            window.deleteLater()
            app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if not ended:
        _leave_now(code)
    parallel.shut_down()
    return code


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
    leaving.timeout.connect(lambda: app.exit(_INTERRUPTED))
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


def _leave_now(code: int) -> None:
    """A job that is compiling cannot be stopped, and Python would wait up to a minute for it."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)
