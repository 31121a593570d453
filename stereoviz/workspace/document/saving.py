"""Saving the workspace, and asking before unsaved work is lost."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from stereoviz.errors import InputError
from stereoviz.progress import Job, Progress
from stereoviz.workspace.core.feature import Command, Installed
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.core.state import State, same
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.document.file import content_of, write_content_steps
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.shell.preferences import OTHER_FOLDER

SAVE = "save"
AUTOSAVE = "autosave"


# A save that was replaced must not finish after the one that replaced it.
_WRITE_LOCK = threading.Lock()


@dataclass(frozen=True, eq=False)
class SavedFile:
    """The workspace file of the document `document_id`.

    `revision` is the document's `revision_of` when it was saved, or None if the file is known to be out of
    date. `recovered` is the autosave that was opened, if any.
    """

    document_id: int = 0
    path: Path | None = None
    revision: tuple[object, ...] | None = None
    recovered: Path | None = None


@dataclass(frozen=True, eq=False)
class PendingDiscard:
    """A command that would lose unsaved work, and waits for the user's answer."""

    command: Command | None = None


def can_save(state: State) -> bool:
    return state[Inputs].files is not None


def saved_path(state: State) -> Path | None:
    return state[SavedFile].path if state[SavedFile].document_id == state[Inputs].document_id else None


def revision_of(state: State) -> tuple[object, ...]:
    """Changes whenever there is something new to save. Changes to the view do not count."""
    return tuple(part.revision(state) for part in state[Installed].document_parts)


def is_unsaved(state: State) -> bool:
    """Before the first save, only the user's own work counts, because the rest is soon computed again."""
    if not can_save(state):
        return False
    if state[SavedFile].document_id != state[Inputs].document_id:
        return any(part.has_user_work(state) for part in state[Installed].document_parts)
    return not same(state[SavedFile].revision, revision_of(state))


def confirm_discard(workspace: Workspace, command: Command) -> None:
    """Run a command that replaces what is open: at once or, if work is unsaved, when the user has agreed."""
    if is_unsaved(workspace.state):
        workspace.put(PendingDiscard(command))
    else:
        command(workspace)


def save_workspace(workspace: Workspace, path: Path, then: Command | None = None) -> None:
    """`then` runs only once the file is safely written."""
    path = path.absolute()
    saved = SavedFile(workspace.state[Inputs].document_id, path, revision_of(workspace.state))

    def done(_: Path) -> None:
        if saved.document_id == workspace.state[Inputs].document_id:
            workspace.put(saved)
        workspace.post(Message(SAVE, f"Saved the workspace to {path}."))
        if then:
            then(workspace)

    job = partial(
        _write_steps, path, content_of(workspace.state, workspace.seed), workspace.state[Inputs].digests
    )
    workspace.start(SAVE, "Saving", job, on_done=done)


def autosave(workspace: Workspace, path: Path) -> None:
    """Write a recovery copy. The work still counts as unsaved."""
    state = workspace.state
    content = content_of(state, workspace.seed, saved_as=saved_path(state))
    workspace.start(
        AUTOSAVE, "Autosaving", partial(_autosave_steps, path, content, state[Inputs].digests), quiet=True
    )


def autosave_warning(folder: Path) -> str:
    return (
        f"Your edits cannot be autosaved in {folder}, which is full or read-only, so a crash would lose "
        f"them. Save them yourself. {OTHER_FOLDER}"
    )


def _autosave_steps(path: Path, content: Mapping[str, Any], digests: Mapping[Path, str]) -> Job[Path]:
    try:
        yield from _write_steps(path, content, digests)
    except InputError as error:
        # The user did not ask for this file, and does not know its name.
        if not isinstance(error.__cause__, OSError):
            raise
        yield Progress(1.0, "Autosaving", warning=autosave_warning(path.parent))


def _write_steps(path: Path, content: Mapping[str, Any], digests: Mapping[Path, str]) -> Job[Path]:
    with _WRITE_LOCK:
        yield from write_content_steps(path, content, digests)
