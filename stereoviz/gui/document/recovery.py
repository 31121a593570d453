"""Autosaves unsaved work to the user's folder, and offers it at the next launch after a crash.

Each window locks its own autosave, so that another window neither offers nor removes it.
"""

import secrets
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from stereoviz.errors import InputError
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.views.viewpoint import note_viewpoint
from stereoviz.gui.widgets.dialogs import Answers, ButtonRole, ask_question
from stereoviz.gui.widgets.panel import watch
from stereoviz.io.results.workspace import SUFFIX, read_archive
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.core.state import State
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import (
    AUTOSAVE,
    SavedFile,
    autosave,
    autosave_warning,
    is_unsaved,
    revision_of,
)
from stereoviz.workspace.editing.undo import current_step_number
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.learning.state import is_learning
from stereoviz.workspace.matching.state import is_matching
from stereoviz.workspace.shell.preferences import user_folder

DELAY_MS = 2000
# A run changes with every iteration, and writing it that often would slow learning.
_LEARNING_DELAY_MS = 30_000
_TEMPORARY_FILE_SECONDS = 3600


class Recovery(QObject):
    """Create it after the features are installed, and call `finish` once the workspace's jobs have ended."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._folder = window, user_folder() / "recovery"
        self.path = self._folder / f"{secrets.token_hex(8)}{SUFFIX}"
        self._locks: dict[Path, QLockFile] = {}
        self._closed = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._autosave)
        self.offer()
        watch(self, window.workspace, lambda state: state[SavedFile].recovered, self._adopt)
        watch(self, window.workspace, _unsaved_work, lambda _: self._schedule(DELAY_MS))
        watch(self, window.workspace, revision_of, lambda _: self._schedule(_LEARNING_DELAY_MS))
        window.close_guards.append(self._note_closing)

    def offer(self) -> None:
        """Offer the newest autosave that no running window has locked."""
        with suppress(OSError):
            # A name that starts with a dot is a temporary file, which a crash may have left behind.
            for temporary in self._folder.glob(f".*{SUFFIX}"):
                if temporary.stat().st_mtime < time.time() - _TEMPORARY_FILE_SECONDS:
                    _remove(temporary)
            copies = sorted((path.stat().st_mtime, path) for path in self._folder.glob(f"[!.]*{SUFFIX}"))
            for written, path in reversed(copies):
                if path not in self._locks and self._lock(path):
                    return self._ask_about(path, time.strftime("%d %B at %H:%M", time.localtime(written)))
        return None

    def finish(self) -> None:
        """After Ctrl-C the user was not asked about unsaved work, so its autosave is kept."""
        self._timer.stop()
        if self._closed or not is_unsaved(self._window.workspace.state):
            _remove(self.path)
        for lock in self._locks.values():
            lock.unlock()

    def _ask_about(self, path: Path, when: str) -> None:
        def discard() -> None:
            _remove(path)
            self.offer()

        recover = partial(open_workspace, self._window.workspace, path, is_autosave=True)
        answers: Answers = {
            "Recover": (ButtonRole.AcceptRole, recover),
            "Discard": (ButtonRole.DestructiveRole, discard),
            "Ask me next time": (ButtonRole.RejectRole, lambda: None),
        }
        text = (
            f"stereoviz ended with unsaved work{_images_named(path)}, last autosaved on {when}. Recover it?"
        )
        ask_question(self._window, "Unsaved work", text, answers)

    def _lock(self, path: Path) -> bool:
        if path not in self._locks:
            lock = QLockFile(str(path.with_suffix(".lock")))
            # However old, a lock is stale only once its process has gone.
            lock.setStaleLockTime(0)
            if lock.tryLock(0):
                self._locks[path] = lock
        return path in self._locks

    def _adopt(self, recovered: Path | None) -> None:
        """The recovered autosave becomes this window's own, so that there is never a moment without one."""
        if recovered is not None:
            _remove(self.path)
            self.path = recovered

    def _schedule(self, delay_ms: int) -> None:
        if not self._timer.isActive() or self._timer.remainingTime() > delay_ms:
            self._timer.start(delay_ms)

    def _autosave(self) -> None:
        workspace = self._window.workspace
        if not is_unsaved(workspace.state):
            workspace.cancel(AUTOSAVE)
            _remove(self.path)
            return
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
        if self._lock(self.path):
            note_viewpoint(self._window)
            autosave(workspace, self.path)
        else:
            workspace.post(Message(AUTOSAVE, autosave_warning(self._folder), "warning"))

    def _note_closing(self) -> bool:
        self._closed = True
        return True


def _unsaved_work(state: State) -> object:
    revision = current_step_number(state) if is_learning(state) else revision_of(state)
    return is_unsaved(state) and (revision, state[Inputs].document_id, is_matching(state))


def _images_named(copy: Path) -> str:
    with suppress(InputError, IndexError):
        return f" on {Path(*Path(read_archive(copy, arrays=False).files[0].path).parts[-2:])}"
    return ""


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
