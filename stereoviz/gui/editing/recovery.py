"""A copy of unsaved work in the user's folder, which the next launch offers if this one never closes.

Each window holds a lock on its own copy, so that another window neither offers nor removes it.
"""

import secrets
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from stereoviz.errors import InputError
from stereoviz.gui.editing.question import Answers, Role, ask
from stereoviz.gui.editing.viewpoint import note_viewpoint
from stereoviz.gui.panel import watch
from stereoviz.gui.window import Window
from stereoviz.io.results.workspace import SUFFIX, read_archive
from stereoviz.workspace.folders import user_folder
from stereoviz.workspace.matching import is_matching
from stereoviz.workspace.messages import Message
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.reopening import open_workspace
from stereoviz.workspace.saving import AUTOSAVE, Saved, autosave, is_unsaved, no_copy_warning, work_of
from stereoviz.workspace.state import State

DELAY_MS = 2000
_DRAFT_SECONDS = 3600


class Recovery(QObject):
    """Make it after every other feature, and call `finish` once the workspace's jobs have ended."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._folder = window, user_folder() / "recovery"
        self.path = self._folder / f"{secrets.token_hex(8)}{SUFFIX}"
        self._locks: dict[Path, QLockFile] = {}
        self._closed = False
        self._timer = QTimer(self, interval=DELAY_MS, singleShot=True)
        self._timer.timeout.connect(self._keep)
        self.offer()
        watch(self, window.workspace, lambda state: state[Saved].recovered, self._adopt)
        watch(self, window.workspace, _unsaved_work, self._schedule)
        window.close_guards.append(self._note_closing)

    def offer(self) -> None:
        """Ask about the newest copy that no running window holds."""
        with suppress(OSError):
            # A name that starts with a dot is the draft of a copy, which a crash may have left.
            for draft in self._folder.glob(f".*{SUFFIX}"):
                if draft.stat().st_mtime < time.time() - _DRAFT_SECONDS:
                    _remove(draft)
            copies = sorted((path.stat().st_mtime, path) for path in self._folder.glob(f"[!.]*{SUFFIX}"))
            for written, path in reversed(copies):
                if path not in self._locks and self._hold(path):
                    return self._ask_about(path, time.strftime("%d %B at %H:%M", time.localtime(written)))
        return None

    def finish(self) -> None:
        """After Ctrl-C, nobody was asked about unsaved work, so its copy stays."""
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
            "Recover": (Role.AcceptRole, recover),
            "Discard": (Role.DestructiveRole, discard),
            "Ask me next time": (Role.RejectRole, lambda: None),
        }
        text = f"stereoviz ended with unsaved work{_subject(path)}, last kept on {when}. Recover it?"
        ask(self._window, "Unsaved work", text, answers)

    def _hold(self, path: Path) -> bool:
        if path not in self._locks:
            lock = QLockFile(str(path.with_suffix(".lock")))
            # However old, a lock is stale only once its process has gone.
            lock.setStaleLockTime(0)
            if lock.tryLock(0):
                self._locks[path] = lock
        return path in self._locks

    def _adopt(self, recovered: Path | None) -> None:
        """The recovered copy becomes this window's own, so there is no moment without one."""
        if recovered is not None:
            _remove(self.path)
            self.path = recovered

    def _schedule(self, _: object) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _keep(self) -> None:
        workspace = self._window.workspace
        if not is_unsaved(workspace.state):
            workspace.cancel(AUTOSAVE)
            _remove(self.path)
            return
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
        if self._hold(self.path):
            note_viewpoint(self._window)
            autosave(workspace, self.path)
        else:
            workspace.say(Message(AUTOSAVE, no_copy_warning(self._folder), "warning"))

    def _note_closing(self) -> bool:
        self._closed = True
        return True


def _unsaved_work(state: State) -> object:
    return is_unsaved(state) and (work_of(state), state[Opened].session, is_matching(state))


def _subject(copy: Path) -> str:
    with suppress(InputError, IndexError):
        return f" on {Path(*Path(read_archive(copy, arrays=False).files[0].path).parts[-2:])}"
    return ""


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
