"""File > Export the pairs: one item for each other tool's format."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QMenu

from stereoviz.gui.controls import ask_for_files
from stereoviz.gui.window import Window
from stereoviz.workspace.opening import working_folder
from stereoviz.workspace.pair_export import export_pairs
from stereoviz.workspace.pair_saving import refuse_unless_saveable
from stereoviz.workspace.showing import unfiltered_pairs
from stereoviz.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stereoviz.api.exporting import ExportFormat

_ITEMS: "dict[ExportFormat, tuple[str, str]]" = {
    "csv": ("&CSV table", "A row for each pair of the set on show, with its pixels, depth and verdict."),
    "ply": ("&PLY point cloud", "The verified pairs as coloured 3D points, for MeshLab or CloudCompare."),
    "pto": ("&Hugin control points", "A .pto project with both photographs and the verified pairs."),
    "colmap": ("C&OLMAP model", "A folder with the cameras, their poses, and the verified pairs' points."),
}


def install(window: Window) -> None:
    file_menu, menu = window.menu("File"), QMenu("Export &the pairs", window)
    menu.setToolTipsVisible(True)
    file_menu.addMenu(menu)
    for kind, (text, tip) in _ITEMS.items():
        action = window.add_action(
            "File", f"{text}…", partial(_ask, window, kind), tip=tip, enabled=unfiltered_pairs
        )
        file_menu.removeAction(action)
        menu.addAction(action)


def _ask(window: Window, kind: "ExportFormat", workspace: Workspace) -> None:
    if not refuse_unless_saveable(workspace):
        return
    folder, name = working_folder(workspace.state), _ITEMS[kind][0].replace("&", "")

    def chosen(paths: list[Path]) -> None:
        export_pairs(workspace, kind, paths[0])

    if kind != "colmap":
        start = folder / f"pairs.{kind}"
        ask_for_files(window, "Export the pairs", start, f"{name} (*.{kind})", chosen, save_suffix=kind)
        return
    dialog = QFileDialog(window, "Choose or create a folder for the COLMAP model", str(folder))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.finished.connect(dialog.deleteLater)
    dialog.fileSelected.connect(lambda name: chosen([Path(name)]))
    dialog.open()
