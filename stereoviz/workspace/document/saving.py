"""Saving the workspace, and asking before unsaved work is lost."""

import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from os.path import lexists, realpath
from pathlib import Path
from typing import Any

from stereoviz.api.inputs import PairFiles
from stereoviz.errors import InputError
from stereoviz.io.results.workspace import read_fingerprint
from stereoviz.progress import Job, Progress
from stereoviz.workspace.core.feature import Command, DocumentPart, Installed
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.core.state import State, same
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.document.file import content_of, write_content_steps
from stereoviz.workspace.inputs.images import Inputs, open_files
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

    `fingerprints` are the versions of the file that this window has read or written, and so may replace. A
    save adds to them from its own thread, because it can be cancelled after it has replaced the file.
    """

    document_id: int = 0
    path: Path | None = None
    revision: tuple[object, ...] | None = None
    recovered: Path | None = None
    fingerprints: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class SaveConflict:
    """A save that found `path` changed by someone else, and waits for the user's answer."""

    path: Path | None = None
    then: Command | None = None


class _FileChangedError(InputError):
    pass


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
    return bool(_unsaved_parts(state))


def confirm_discard(workspace: Workspace, command: Command, *, only_opens_images: bool = False) -> None:
    """Run a command that replaces what is open: at once or, if it loses work, when the user has agreed."""
    if any(not (only_opens_images and part.survives_opening) for part in _unsaved_parts(workspace.state)):
        workspace.put(PendingDiscard(command))
    else:
        command(workspace)


def confirm_and_open(workspace: Workspace, files: PairFiles) -> None:
    confirm_discard(workspace, partial(open_files, files=files), only_opens_images=True)


def save_workspace(
    workspace: Workspace, path: Path, then: Command | None = None, *, overwrite: bool = False
) -> None:
    """`then` runs only once the file is safely written.

    Unless `overwrite`, the document's own file is not replaced if someone else has changed it.
    """
    path, state = path.absolute(), workspace.state
    own_file = saved_path(state)
    is_own = own_file is not None and realpath(own_file) == realpath(path)
    known = state[SavedFile].fingerprints if is_own else []
    saved = SavedFile(state[Inputs].document_id, path, revision_of(state))

    def before_replacing(fingerprint: str) -> None:
        if is_own and not overwrite and path.exists() and read_fingerprint(path) not in (*known, fingerprint):
            raise _FileChangedError
        known.append(fingerprint)

    def done(outcome: Path | SaveConflict) -> None:
        if isinstance(outcome, SaveConflict):
            text = f"The workspace was not saved, because another window or program has changed {path.name}."
            workspace.post(Message(SAVE, text, "warning", InputError(text)))
            workspace.put(replace(outcome, then=then))
            return
        if saved.document_id == workspace.state[Inputs].document_id:
            workspace.put(replace(saved, fingerprints=known[-1:]))
        workspace.post(Message(SAVE, f"Saved the workspace to {path}."))
        if then:
            then(workspace)

    content = content_of(state, workspace.seed)
    job = partial(_save_steps, path, content, state[Inputs].digests, before_replacing)
    workspace.start(SAVE, "Saving", job, on_done=done)


def unused_name(path: Path) -> Path:
    """The first of "room (2)", "room (3)" and so on that is free."""
    stem = re.sub(r" \(\d+\)$", "", path.stem)
    return next(each for number in count(2) if not lexists(each := path.with_stem(f"{stem} ({number})")))


def autosave(workspace: Workspace, path: Path) -> None:
    """Write a recovery copy. The work still counts as unsaved."""
    state = workspace.state
    content = content_of(state, workspace.seed)
    if own_file := saved_path(state):
        content |= {"saved_as": str(own_file), "saved_fingerprints": tuple(state[SavedFile].fingerprints)}
    workspace.start(
        AUTOSAVE, "Autosaving", partial(_autosave_steps, path, content, state[Inputs].digests), quiet=True
    )


def autosave_warning(folder: Path) -> str:
    return (
        f"Your work cannot be autosaved in {folder}, which is full or read-only, so a crash would lose "
        f"it. Save it yourself. {OTHER_FOLDER}"
    )


def _unsaved_parts(state: State) -> list[DocumentPart[Any]]:
    """Before the first save, only the user's own work counts, because the rest is soon computed again."""
    parts, saved = state[Installed].document_parts, state[SavedFile]
    if not can_save(state):
        return []
    revisions = dict(zip(parts, saved.revision or (), strict=False))

    def has_changed(part: DocumentPart[Any]) -> bool:
        return part not in revisions or not same(revisions[part], part.revision(state))

    if saved.document_id == state[Inputs].document_id:
        return list(filter(has_changed, parts))
    # Work that survives opening may have been saved with the previous document.
    return [
        part
        for part in parts
        if part.has_user_work(state) and (not part.survives_opening or has_changed(part))
    ]


def _save_steps(
    path: Path, content: Mapping[str, Any], digests: Mapping[Path, str], check: Callable[[str], None]
) -> Job[Any]:
    """The result is the path, or a `SaveConflict`."""
    try:
        with _WRITE_LOCK:
            yield from write_content_steps(path, content, digests, check)
    except _FileChangedError:
        yield Progress(1.0, "Saving", SaveConflict(path))


def _autosave_steps(path: Path, content: Mapping[str, Any], digests: Mapping[Path, str]) -> Job[Path]:
    try:
        with _WRITE_LOCK:
            yield from write_content_steps(path, content, digests)
    except InputError as error:
        # The user did not ask for this file, and does not know its name.
        if not isinstance(error.__cause__, OSError):
            raise
        yield Progress(1.0, "Autosaving", warning=autosave_warning(path.parent))
