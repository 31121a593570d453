"""File > Open recent."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from stereoviz.api.inputs import PairFiles
from stereoviz.gui.panel import tooltip, watch
from stereoviz.gui.window import Window
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.opening import Opened, open_files
from stereoviz.workspace.recent import forget_recent, recent_entries, remember
from stereoviz.workspace.reopening import open_workspace
from stereoviz.workspace.saving import Saved, leave, saved_path
from stereoviz.workspace.state import State


def install(window: Window) -> None:
    menu = window.menu("File").addMenu("Open &recent")
    menu.setObjectName("Open recent")
    menu.setToolTipsVisible(True)
    # Filled as it opens, since other windows add to the list too.
    menu.aboutToShow.connect(partial(_fill, window, menu))
    watch(menu, window.workspace, _open_now, lambda source: remember(source) if source else None)


def _open_now(state: State) -> Path | PairFiles | None:
    if state[Saved].session == state[Opened].session:
        return saved_path(state)
    files = state[Opened].files
    return None if files is None or files.left in DEMO_FILES else files


def _fill(window: Window, menu: QMenu) -> None:
    menu.clear()
    entries = recent_entries()
    for entry in entries:
        if isinstance(entry, Path):
            paths, command = [entry], partial(open_workspace, path=entry)
        else:
            paths, command = entry.paths, partial(open_files, files=entry)
        name = f"{paths[0].parent.name}: {', '.join(path.name for path in paths)}"
        action = menu.addAction(name.replace("&", "&&").replace("\t", " "))
        action.setToolTip(tooltip(str(paths[0].parent)))
        action.triggered.connect(lambda _=False, command=command: leave(window.workspace, command))
    menu.addSeparator()
    clear = menu.addAction("Clear this list" if entries else "Nothing has been opened yet", forget_recent)
    clear.setEnabled(bool(entries))
