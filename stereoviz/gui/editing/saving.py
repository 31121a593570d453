"""The File menu's saving, and the questions that come before work is lost or when a file is missing."""

from functools import partial
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.gui.controls import ask_for_files
from stereoviz.gui.editing.closing import Closing
from stereoviz.gui.editing.question import Answers, Role, ask
from stereoviz.gui.editing.viewpoint import follow_viewpoint, note_viewpoint
from stereoviz.gui.open_dialog import WORKSPACE_FILTER
from stereoviz.gui.panel import watch
from stereoviz.gui.window import Window
from stereoviz.io.results.workspace import SUFFIX, is_workspace
from stereoviz.workspace.opening import working_folder
from stereoviz.workspace.pair_saving import refuse_unless_saveable, save_pairs
from stereoviz.workspace.reopening import Locating, locate
from stereoviz.workspace.saving import (
    SAVE,
    Command,
    Leaving,
    can_save,
    save_workspace,
    saved_path,
)
from stereoviz.workspace.showing import unfiltered_pairs


def install(window: Window) -> None:
    add = partial(window.add_action, "File")
    window.menu("File").addSeparator()
    add(
        "&Save the workspace",
        lambda _: _save(window),
        shortcut="Ctrl+S",
        tip="Keep the pose, pairs, edits, masks and runs in one file, to reopen later.",
        enabled=can_save,
    )
    add("Save the workspace &as…", lambda _: _save_as(window), shortcut="Ctrl+Shift+S", enabled=can_save)
    add(
        "Save &pairs…",
        lambda _: _save_pairs(window),
        tip="Write the set of pairs on show as JSON, with your edits.",
        enabled=unfiltered_pairs,
    )
    watch(window, window.workspace, lambda state: state[Leaving], partial(_ask_to_save, window))
    watch(window, window.workspace, lambda state: state[Locating], partial(_ask_where, window))
    follow_viewpoint(window)
    Closing(window)


def _save(window: Window, then: Command | None = None) -> None:
    if path := saved_path(window.workspace.state):
        _save_to(window, path, then)
    else:
        _save_as(window, then)


def _save_as(window: Window, then: Command | None = None) -> None:
    state = window.workspace.state
    folder = working_folder(state).absolute()
    start = saved_path(state) or folder / f"{folder.name or 'workspace'}{SUFFIX}"

    def chosen(paths: list[Path]) -> None:
        # A dialog adds no suffix to a name that has a dot already.
        path = paths[0] if is_workspace(paths[0]) else paths[0].with_name(paths[0].name + SUFFIX)
        if path != paths[0] and path.exists():
            window.workspace.refuse(
                SAVE, InputError(f"{path} exists. To replace it, choose it by that name.")
            )
        else:
            _save_to(window, path, then)

    ask_for_files(window, "Save the workspace", start, WORKSPACE_FILTER, chosen, save_suffix=SUFFIX[1:])


def _save_to(window: Window, path: Path, then: Command | None) -> None:
    note_viewpoint(window)
    save_workspace(window.workspace, path, then)


def _save_pairs(window: Window) -> None:
    workspace = window.workspace
    if refuse_unless_saveable(workspace):
        ask_for_files(
            window,
            "Save pairs",
            working_folder(workspace.state) / "pairs.json",
            "Pairs (*.json)",
            lambda paths: save_pairs(workspace, paths[0]),
            save_suffix="json",
        )


def _ask_to_save(window: Window, leaving: Leaving) -> None:
    if (command := leaving.command) is None:
        return
    path = saved_path(window.workspace.state)
    subject = f"{path.name} has changes that are not saved." if path else "Your edits are not saved."
    answers: Answers = {
        "Save" if path else "Save…": (Role.AcceptRole, partial(_save, window, command)),
        "Discard": (Role.DestructiveRole, partial(command, window.workspace)),
        "Cancel": (Role.RejectRole, lambda: None),
    }
    ask(window, "Unsaved changes", f"{subject} Save the workspace first?", answers)


def _ask_where(window: Window, locating: Locating) -> None:
    if locating.request is not None:
        wanted = Path(locating.wanted)
        ask_for_files(
            window,
            f"Where is {wanted.name}?",
            locating.request.path.parent,
            f"Files of that kind (*{wanted.suffix})",
            lambda paths: locate(window.workspace, locating, paths[0]),
        )
