"""Opening photographs by menu, dialog or drop."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent, QKeySequence

from stereoviz.gui.inputs.lens_dialog import add_lens_dialog
from stereoviz.gui.inputs.open_dialog import OpenDialog
from stereoviz.gui.shell.window import MainWindow
from stereoviz.workspace.document.saving import confirm_discard
from stereoviz.workspace.inputs.drop import drop_files
from stereoviz.workspace.inputs.images import open_demo


def install(window: MainWindow) -> None:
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
    window.add_action(
        "File", "Open the &demo", partial(confirm_discard, command=open_demo, only_opens_images=True)
    )
    add_lens_dialog(window)
    _Drops(window)


class _Drops(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._workspace = window.workspace
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            # Always a copy: after a move, the source would delete the files.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if event.type() == QEvent.Type.Drop:
                drop_files(self._workspace, paths)
        return bool(paths)
