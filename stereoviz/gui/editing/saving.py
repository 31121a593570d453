"""The File menu's saving, and the questions that come before work is lost or when a file is missing."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeAlias

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMessageBox, QWidget

from stereoviz.errors import InputError
from stereoviz.formats.workspace_file import SUFFIX, is_workspace
from stereoviz.gui.controls import ask_for_files
from stereoviz.gui.editing.viewpoint import follow_viewpoint, note_viewpoint
from stereoviz.gui.open_dialog import WORKSPACE_FILTER
from stereoviz.gui.panel import watch
from stereoviz.gui.window import Window
from stereoviz.workspace.messages import Messages
from stereoviz.workspace.opening import working_folder
from stereoviz.workspace.pair_saving import SAVE_PAIRS, refuse_unless_saveable, save_pairs
from stereoviz.workspace.reopening import Locating, locate
from stereoviz.workspace.saving import (
    SAVE,
    Command,
    Leaving,
    can_save,
    is_unsaved,
    save_workspace,
    saved_path,
)
from stereoviz.workspace.showing import unfiltered_pairs
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Activity, Workspace

Role = QMessageBox.ButtonRole
Answers: TypeAlias = Mapping[str, tuple[QMessageBox.ButtonRole, Callable[[], object]]]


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
    _Closing(window)


def ask(parent: QWidget, title: str, text: str, answers: Answers) -> None:
    """A question whose first answer is the default. It returns at once."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = {box.addButton(name, role): then for name, (role, then) in answers.items()}
    box.setDefaultButton(next(iter(buttons)))
    # Once the box has gone, as an answer may open another dialog or close the window.
    box.finished.connect(lambda: buttons.get(box.clickedButton(), lambda: None)())  # type: ignore[call-overload]
    box.open()


class _Closing:
    """Keeps the window open until a save has ended, and until the user has answered for unsaved work."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._agreed = self._waiting = False
        window.close_guards.append(self._may_close)
        watch(window, window.workspace, _is_saving, self._go_on)

    def _may_close(self) -> bool:
        workspace = self._window.workspace
        self._waiting = _is_saving(workspace.state)
        if not self._waiting and not self._agreed and is_unsaved(workspace.state):
            workspace.put(Leaving(self._agree))
            return False
        return not self._waiting

    def _agree(self, _: Workspace) -> None:
        self._agreed = True
        self._close_soon()

    def _go_on(self, saving: bool) -> None:
        if self._waiting and not saving:
            self._waiting = False
            # Or the message would go with the window.
            if not _has_failed(self._window.workspace.state):
                self._close_soon()

    def _close_soon(self) -> None:
        # Not within the change of state that led here.
        QTimer.singleShot(0, self._window, self._window.close)


def _is_saving(state: State) -> bool:
    return any(state[Activity].task(kind) for kind in (SAVE, SAVE_PAIRS))


def _has_failed(state: State) -> bool:
    return any(each.error and each.topic in (SAVE, SAVE_PAIRS) for each in state[Messages].items)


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
