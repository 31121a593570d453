"""Opening photographs by menu, dialog or drop."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent, QKeySequence

from stereoviz.gui.open_dialog import OpenDialog
from stereoviz.gui.panel import watch
from stereoviz.gui.window import Window
from stereoviz.workspace.dropping import drop_files
from stereoviz.workspace.opening import Opened, open_demo
from stereoviz.workspace.saving import is_unsaved, leave, saved_path
from stereoviz.workspace.state import State


def install(window: Window) -> None:
    dialog = OpenDialog(window.workspace, window)
    action = window.add_action(
        "File",
        "&Open…",
        lambda _: dialog.ask(),
        shortcut=QKeySequence.StandardKey.Open,
        icon="open",
        tip="Open two photographs of one place, or a workspace. You can also drop them here.",
    )
    window.toolbar.addAction(action)
    window.toolbar.addSeparator()
    window.add_action("File", "Open the &demo", partial(leave, command=open_demo))
    watch(window, window.workspace, _title, window.setWindowTitle)
    _Drops(window)


def install_quit(window: Window) -> None:
    window.menu("File").addSeparator()
    window.add_action("File", "&Quit", lambda _: window.close(), shortcut="Ctrl+Q")


class _Drops(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._workspace = window.workspace
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            # Never a move, after which the source would delete the files.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if event.type() == QEvent.Type.Drop:
                drop_files(self._workspace, paths)
        return bool(paths)


def _title(state: State) -> str:
    files = state[Opened].files
    if files is None:
        return "stereoviz"
    left, right = (files.right, files.left) if state[Opened].swapped else (files.left, files.right)
    saved = saved_path(state)
    name = saved.name if saved else f"{left.absolute().parent.name}: {left.name}, {right.name}"
    return f"{name}{' *' if is_unsaved(state) else ''} — stereoviz"
