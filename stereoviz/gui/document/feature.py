"""Saving and recent files in the File menu, and the questions about unsaved work and missing files."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu

from stereoviz.api.inputs import PairFiles
from stereoviz.errors import InputError
from stereoviz.gui.inputs.open_dialog import WORKSPACE_FILTER
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.views.viewpoint import note_viewpoint
from stereoviz.gui.widgets.controls import tooltip
from stereoviz.gui.widgets.dialogs import Answers, ButtonRole, ask_for_file, ask_question, ask_where_to_save
from stereoviz.gui.widgets.panel import watch
from stereoviz.io.results.workspace import SUFFIX, is_workspace
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.core.feature import Command
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.document.loading import MissingFile, locate, open_workspace
from stereoviz.workspace.document.recent import forget_recent, recent_entries, remember_recent
from stereoviz.workspace.document.saving import (
    SAVE,
    PendingDiscard,
    SaveConflict,
    SavedFile,
    can_save,
    confirm_and_open,
    confirm_discard,
    is_unsaved,
    save_workspace,
    saved_path,
    unused_name,
)
from stereoviz.workspace.export.writing import is_writing, writing_failed
from stereoviz.workspace.inputs.images import Inputs, working_folder


def install(window: MainWindow) -> None:
    _add_recent_menu(window)
    add = partial(window.add_action, "File")
    window.menu("File").addSeparator()
    add(
        "&Save the workspace",
        lambda _: _save(window),
        shortcut="Ctrl+S",
        tip="Save the pose, correspondences, edits, masks and runs in one file.",
        enabled=can_save,
    )
    add("Save the workspace &as…", lambda _: _save_as(window), shortcut="Ctrl+Shift+S", enabled=can_save)
    watch(window, window.workspace, lambda state: state[PendingDiscard], partial(_ask_to_save, window))
    watch(window, window.workspace, lambda state: state[MissingFile], partial(_ask_where, window))
    watch(window, window.workspace, lambda state: state[SaveConflict], partial(_ask_to_keep_both, window))
    watch(window, window.workspace, _title, window.setWindowTitle)
    CloseGuard(window)


def _save(window: MainWindow, then: Command | None = None) -> None:
    if path := saved_path(window.workspace.state):
        _save_to(window, path, then)
    else:
        _save_as(window, then)


def _save_as(window: MainWindow, then: Command | None = None) -> None:
    state = window.workspace.state
    folder = working_folder(state).absolute()
    start = saved_path(state) or folder / f"{folder.name or 'workspace'}{SUFFIX}"

    def chosen(typed: Path) -> None:
        # A dialog adds no suffix to a name that has a dot already.
        path = typed if is_workspace(typed) else typed.with_name(typed.name + SUFFIX)
        if path != typed and path.exists():
            window.workspace.post_error(
                SAVE, InputError(f"{path} exists. To replace it, choose it by that name.")
            )
        else:
            _save_to(window, path, then)

    ask_where_to_save(window, "Save the workspace", start, WORKSPACE_FILTER, chosen)


def _save_to(window: MainWindow, path: Path, then: Command | None) -> None:
    note_viewpoint(window)
    save_workspace(window.workspace, path, then)


def _ask_to_save(window: MainWindow, pending: PendingDiscard) -> None:
    if (command := pending.command) is None:
        return
    path = saved_path(window.workspace.state)
    situation = f"{path.name} has changes that are not saved." if path else "You have work that is not saved."
    answers: Answers = {
        "Save" if path else "Save…": (ButtonRole.AcceptRole, partial(_save, window, command)),
        "Discard": (ButtonRole.DestructiveRole, partial(command, window.workspace)),
        "Cancel": (ButtonRole.RejectRole, lambda: None),
    }
    ask_question(window, "Unsaved changes", f"{situation} Save the workspace first?", answers)


def _ask_to_keep_both(window: MainWindow, conflict: SaveConflict) -> None:
    if (path := conflict.path) is None:
        return
    save = partial(save_workspace, window.workspace, then=conflict.then)
    answers: Answers = {
        "Keep both": (ButtonRole.AcceptRole, lambda: save(unused_name(path))),
        "Replace it": (ButtonRole.DestructiveRole, partial(save, path, overwrite=True)),
        "Cancel": (ButtonRole.RejectRole, lambda: None),
    }
    text = (
        f"Another window or program has changed {path.name}, and replacing it would lose those changes. "
        f"To keep both, your work is saved beside it as {unused_name(path).name}."
    )
    ask_question(window, "The workspace file has changed", text, answers)


def _ask_where(window: MainWindow, missing: MissingFile) -> None:
    if missing.request is not None:
        wanted = Path(missing.wanted)
        ask_for_file(
            window,
            f"Where is {wanted.name}?",
            missing.request.path.parent,
            f"Files of that type (*{wanted.suffix})",
            partial(locate, window.workspace, missing),
        )


def _add_recent_menu(window: MainWindow) -> None:
    menu = window.menu("File").addMenu("Open &recent")
    menu.setObjectName("Open recent")
    menu.setToolTipsVisible(True)
    # Filled each time it opens, because other windows add to the list too.
    menu.aboutToShow.connect(partial(_fill_recent_menu, window, menu))
    watch(menu, window.workspace, _open_now, lambda source: remember_recent(source) if source else None)


def _open_now(state: State) -> Path | PairFiles | None:
    if state[SavedFile].document_id == state[Inputs].document_id:
        return saved_path(state)
    files = state[Inputs].files
    return None if files is None or files.left in DEMO_FILES else files


def _fill_recent_menu(window: MainWindow, menu: QMenu) -> None:
    menu.clear()
    entries = recent_entries()
    for entry in entries:
        if isinstance(entry, Path):
            paths, command = [entry], partial(confirm_discard, command=partial(open_workspace, path=entry))
        else:
            paths, command = entry.paths, partial(confirm_and_open, files=entry)
        name = f"{paths[0].parent.name}: {', '.join(path.name for path in paths)}"
        action = menu.addAction(name.replace("&", "&&").replace("\t", " "))
        action.setToolTip(tooltip(str(paths[0].parent)))
        action.triggered.connect(lambda _=False, command=command: command(window.workspace))
    menu.addSeparator()
    clear = menu.addAction("Clear this list" if entries else "Nothing has been opened yet", forget_recent)
    clear.setEnabled(bool(entries))


def _title(state: State) -> str:
    files = state[Inputs].files
    if files is None:
        return "stereoviz"
    left, right = (files.right, files.left) if state[Inputs].swapped else (files.left, files.right)
    saved = saved_path(state)
    name = saved.name if saved else f"{left.absolute().parent.name}: {left.name}, {right.name}"
    return f"{name}{' *' if is_unsaved(state) else ''} — stereoviz"


class CloseGuard:
    """Keeps the window open until its files are written, and the user has decided about unsaved work."""

    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._discard_confirmed = self._waiting = False
        window.close_guards.append(self._may_close)
        watch(window, window.workspace, is_writing, self._close_if_written)

    def _may_close(self) -> bool:
        workspace = self._window.workspace
        self._waiting = is_writing(workspace.state)
        if not self._waiting and not self._discard_confirmed and is_unsaved(workspace.state):
            workspace.put(PendingDiscard(self._confirm))
            return False
        return not self._waiting

    def _confirm(self, _: Workspace) -> None:
        self._discard_confirmed = True
        self._close_soon()

    def _close_if_written(self, saving: bool) -> None:
        if self._waiting and not saving:
            self._waiting = False
            # After a failure the window stays open, so that the message can be read.
            if not writing_failed(self._window.workspace.state):
                self._close_soon()

    def _close_soon(self) -> None:
        # Closing must wait until the change of state that led here has ended.
        QTimer.singleShot(0, self._window, self._window.close)
