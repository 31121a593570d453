"""Starting and ending the application."""

import locale
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QLocale, Qt, QTimer
from PySide6.QtWidgets import QApplication

from stereoviz import parallel
from stereoviz.api.datasets import is_dataset
from stereoviz.api.opening import PairFiles
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.gui.editing.recovery import Recovery
from stereoviz.gui.garbage import collected_here
from stereoviz.gui.remembering import preferences_of, show_window
from stereoviz.gui.screenshot import Screenshot
from stereoviz.workspace.dataset import browse_dataset
from stereoviz.workspace.features import new_workspace
from stereoviz.workspace.learning import set_full_speed, start_learning
from stereoviz.workspace.matching import use_dictionary
from stereoviz.workspace.opening import open_demo, open_files
from stereoviz.workspace.preferences import Preferences, read_preferences, write_preferences
from stereoviz.workspace.reopening import open_workspace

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
    app = application()
    workspace = new_workspace(seed)
    if dictionary is not None and not _is_default(dictionary):
        use_dictionary(workspace, dictionary, "as given")
    if files is None:
        open_demo(workspace)
    elif isinstance(files, Path) and is_dataset(files):
        browse_dataset(workspace, files)
    elif isinstance(files, Path):
        open_workspace(workspace, files)
    else:
        open_files(workspace, files)
    if learn:
        set_full_speed(workspace, screenshot is not None)
        start_learning(workspace)
    # The photographs are read while the window is built.
    workspace.collect()
    with running(app):
        window = show_window(
            workspace, read_preferences() if screenshot is None else Preferences(hints=False)
        )
        taker = None if screenshot is None else Screenshot(window, screenshot)
        recovery = Recovery(window) if screenshot is None else None
        code = app.exec()
        if screenshot is None:
            write_preferences(preferences_of(window))
        window.close_guards.clear()
        window.close()
        ended = workspace.close(_GRACE_SECONDS)
        if recovery is not None:
            recovery.finish()
        window.deleteLater()
        app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if taker is not None and code != _INTERRUPTED:
        taker.require_saved()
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
    usual = signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, lambda: app.exit(_INTERRUPTED)))
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        with collected_here():
            yield
    finally:
        sys.setswitchinterval(switch_interval)
        signal.signal(signal.SIGINT, usual)


def _is_default(dictionary: Dictionary) -> bool:
    default = Dictionary.default()
    return all(np.array_equal(*values) for values in zip(astuple(dictionary), astuple(default), strict=True))


def _leave_now(code: int) -> None:
    """A job that is compiling cannot be stopped, and Python would wait up to a minute for it."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)
