"""File > Export the pairs: one item for each other tool's format."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from stereoviz.gui.controls import ask_for_files, ask_for_folder
from stereoviz.gui.window import Window
from stereoviz.workspace.opening import working_folder
from stereoviz.workspace.pair_saving import export_pairs, refuse_unless_saveable
from stereoviz.workspace.showing import unfiltered_pairs
from stereoviz.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stereoviz.api.export import ExportFormat

_ITEMS: "dict[ExportFormat, tuple[str, str]]" = {
    "csv": ("&CSV table", "A row for each pair of the set on show, with its pixels, depth and verdict."),
    "ply": ("&PLY point cloud", "The verified pairs as coloured 3D points, for MeshLab or CloudCompare."),
    "pto": ("&Hugin control points", "A .pto project with both photographs and the verified pairs."),
    "colmap": ("C&OLMAP model", "A folder with the cameras, their poses, and the verified pairs' points."),
}


def install(window: Window) -> None:
    file_menu, menu = window.menu("File"), QMenu("Export the pa&irs", window)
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
    export = partial(export_pairs, workspace, kind)
    if kind == "colmap":
        ask_for_folder(window, "Choose or create a folder for the COLMAP model", folder, export)
    else:
        start, only = folder / f"pairs.{kind}", f"{name} (*.{kind})"
        ask_for_files(
            window, "Export the pairs", start, only, lambda paths: export(paths[0]), save_suffix=kind
        )
