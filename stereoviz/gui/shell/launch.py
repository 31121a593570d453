"""The window from launch to exit. Imports are as late as possible, so that the spheres appear early."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stereoviz import parallel
from stereoviz.api.inputs import PairFiles
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import open_files
from stereoviz.workspace.shell.preferences import Preferences, read_preferences

_GRACE_SECONDS = 2.0


def run_window(
    files: PairFiles | Path | None,
    *,
    dictionary: Dictionary | None = None,
    learn: bool = False,
    screenshot: Path | None = None,
    seed: int = 0,
) -> int:
    """Show the window until it is closed, and return the exit code.

    With no `files` it opens the demo; a path is that of a workspace or a data set. With `screenshot` it saves
    an image of itself once its work is done, and closes. A job's error is then raised.
    """
    workspace = Workspace(seed)
    path = files if isinstance(files, Path) else None
    if not isinstance(files, Path):
        open_files(workspace, files or PairFiles(*DEMO_FILES))
        # The photographs are read while Qt and OpenGL load.
        workspace.collect()

    with _ctrl_c_deferred():
        from PySide6.QtCore import QEvent

        from stereoviz.gui.shell.app import INTERRUPTED, application, running

        app = application()
    with running(app):
        from stereoviz.gui.shell.first_frame import show_bare_window, wait_for_photographs

        preferences = read_preferences() if screenshot is None else Preferences(hints=False)
        window = show_bare_window(workspace, preferences)
        wait_for_photographs(window)

        from stereoviz.api.compiling import compiling_ahead
        from stereoviz.gui.shell.session import Session

        was_closed = not window.isVisible()
        with compiling_ahead(("surface", "depth"), ("alignment", "pursuit", "learning")):
            session = Session(window, preferences, path, dictionary, learn, screenshot)
            code = 0 if was_closed else app.exec()
        if not was_closed:
            session.save_preferences()
        window.close_guards.clear()
        window.close()
        ended = workspace.close(_GRACE_SECONDS)
        try:
            session.finish(interrupted=code == INTERRUPTED)
        finally:
            window.deleteLater()
            app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if not ended:
        _exit_now(code)
    parallel.shut_down()
    return code


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """PySide6 aborts the process if its own import is interrupted."""
    pressed: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed:
        signal.raise_signal(signal.SIGINT)


def _exit_now(code: int) -> None:
    """A job that is compiling cannot be stopped, and Python would wait up to a minute for it."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)
