"""Saving the workspace, and asking before unsaved work is lost."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from stereoviz.errors import InputError
from stereoviz.progress import Job, Progress
from stereoviz.workspace.document import Document, PoseRecord, Result, write_document_steps
from stereoviz.workspace.folders import OTHER_FOLDER
from stereoviz.workspace.history import present_number
from stereoviz.workspace.learning_state import Learning, LearningRecord
from stereoviz.workspace.matching import Matching, is_out_of_date
from stereoviz.workspace.messages import Message
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.posing import Posing
from stereoviz.workspace.state import State, same
from stereoviz.workspace.stored import view_of
from stereoviz.workspace.workspace import Workspace

SAVE = "save"
AUTOSAVE = "autosave"

Command: TypeAlias = Callable[[Workspace], object]

# A save that was replaced must not finish after the one that replaced it.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, eq=False)
class Saved:
    """The file of the open pair's `session`, and its `work_of` then; None if the file is behind anyway.

    `recovered` is the autosave that was opened, if one was.
    """

    session: int = 0
    path: Path | None = None
    work: tuple[object, ...] | None = None
    recovered: Path | None = None


@dataclass(frozen=True, eq=False)
class Leaving:
    """A command that would lose unsaved work, and waits for the user's answer."""

    command: Command | None = None


def can_save(state: State) -> bool:
    return state[Opened].files is not None


def saved_path(state: State) -> Path | None:
    return state[Saved].path if state[Saved].session == state[Opened].session else None


def work_of(state: State) -> tuple[object, ...]:
    """Changes whenever there is something new to save. Looking around does not count."""
    matching, runs = state[Matching], state[Learning].runs
    learned = tuple((kept.number, len(kept.run.steps)) for kept in runs if kept.run.steps)
    return present_number(state), replace(matching.settings, placement="guided"), matching.dictionary, learned


def is_unsaved(state: State) -> bool:
    """With no workspace file yet, only edits and changes of pose count: the rest is soon made again."""
    if not can_save(state):
        return False
    if state[Saved].session != state[Opened].session:
        return present_number(state) != 0
    return not same(state[Saved].work, work_of(state))


def leave(workspace: Workspace, command: Command) -> None:
    """Run a command that replaces what is open: at once, or when the user has answered."""
    if is_unsaved(workspace.state):
        workspace.put(Leaving(command))
    else:
        command(workspace)


def save_workspace(workspace: Workspace, path: Path, then: Command | None = None) -> None:
    """`then` runs only once the file is safely written."""
    path = path.absolute()
    saved = Saved(workspace.state[Opened].session, path, work_of(workspace.state))

    def done(_: Path) -> None:
        if saved.session == workspace.state[Opened].session:
            workspace.put(saved)
        workspace.say(Message(SAVE, f"Saved the workspace to {path}."))
        if then:
            then(workspace)

    job = partial(_write_steps, path, workspace.state, document_of(workspace.state, workspace.seed))
    workspace.start(SAVE, "Saving", job, on_done=done)


def autosave(workspace: Workspace, path: Path) -> None:
    """Write a copy, which leaves the work unsaved."""
    state = workspace.state
    own = saved_path(state)
    document = replace(document_of(state, workspace.seed), saved_as=None if own is None else str(own))
    workspace.start(AUTOSAVE, "Keeping a copy", partial(_copy_steps, path, state, document), quiet=True)


def no_copy_warning(folder: Path) -> str:
    return (
        f"No copy of your edits can be kept in {folder}, which is full or read-only, so a crash would lose "
        f"them. Save them yourself. {OTHER_FOLDER}"
    )


def document_of(state: State, seed: int) -> Document:
    opened, posing, matching, learning = state[Opened], state[Posing], state[Matching], state[Learning]
    assert opened.files is not None and opened.pair is not None, "only a pair from files can be saved"
    pose = PoseRecord(
        opened.pair.pose,
        opened.pair.baseline,
        posing.source,
        posing.support,
        posing.fit,
        posing.given,
        posing.given_source,
    )
    results = {
        placement: Result(match.pairs, match.dictionary, match.complete, is_out_of_date(state, match))
        for placement, match in matching.results.items()
    }
    return Document(
        opened.files,
        pose,
        matching.settings,
        matching.dictionary,
        matching.dictionary_name,
        seed,
        opened.swapped,
        results,
        opened.edits,
        LearningRecord(**{each.name: getattr(learning, each.name) for each in fields(LearningRecord)}),
    )


def _copy_steps(path: Path, state: State, document: Document) -> Job[Path]:
    try:
        yield from _write_steps(path, state, document)
    except InputError as error:
        # The user did not ask for this file, and does not know its name.
        if not isinstance(error.__cause__, OSError):
            raise
        yield Progress(1.0, "Keeping a copy", warning=no_copy_warning(path.parent))


def _write_steps(path: Path, state: State, document: Document) -> Job[Path]:
    with _ONE_AT_A_TIME:
        yield from write_document_steps(path, document, view_of(state), state[Opened].digests)
