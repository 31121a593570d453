"""Opening photographs by menu, dialog or drop, and showing them on the spheres."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent, QKeySequence

from stereoviz.gui.open_dialog import OpenDialog
from stereoviz.gui.panel import watch
from stereoviz.gui.spheres.home import homes_of
from stereoviz.gui.spheres.scene import Home
from stereoviz.gui.window import Window
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.workspace.dropping import drop_files
from stereoviz.workspace.opening import OPEN, Opened, open_demo
from stereoviz.workspace.saving import is_unsaved, leave, saved_path
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.workspace import Activity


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
    window.stage.add_scene_part(_photographs)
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


@derived(lambda state: state[Opened].unpainted)
def _homes(pair: StereoPair | None) -> tuple[Home, Home] | None:
    return homes_of(pair.left, pair.right) if pair else None


def _photographs(state: State) -> dict[str, Any]:
    pair = state[Opened].pair
    if pair is None:
        return {"empty_text": "Opening…"} if state[Activity].task(OPEN) else {}
    return {
        "left": pair.left.image,
        "right": pair.right.image,
        "homes": _homes(state),
        "left_label": _label("Left", pair.left),
        "right_label": _label("Right", pair.right),
    }


def _label(side: str, view: View) -> str:
    return f"{side} · {view.path.name}" if view.path else side


def _title(state: State) -> str:
    files = state[Opened].files
    if files is None:
        return "stereoviz"
    left, right = (files.right, files.left) if state[Opened].swapped else (files.left, files.right)
    saved = saved_path(state)
    name = saved.name if saved else f"{left.absolute().parent.name}: {left.name}, {right.name}"
    return f"{name}{' *' if is_unsaved(state) else ''} — stereoviz"
