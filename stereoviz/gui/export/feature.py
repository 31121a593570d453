"""The File menu's items for saving correspondences and exporting them or a figure."""

from functools import partial
from typing import TYPE_CHECKING

from stereoviz.gui.export.dialog import ExportDialog
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.dialogs import ask_for_folder, ask_where_to_save
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.export.correspondences import (
    check_correspondences_saveable,
    export_correspondences,
    save_correspondences,
)
from stereoviz.workspace.inputs.images import Inputs, working_folder
from stereoviz.workspace.matching.display import unfiltered_correspondences

if TYPE_CHECKING:
    from stereoviz.api.export import ExportFormat

_FORMATS: "dict[ExportFormat, tuple[str, str]]" = {
    "csv": (
        "&CSV table",
        "A row for each correspondence of the displayed set, with its pixels, depth and verdict.",
    ),
    "ply": (
        "&PLY point cloud",
        "The verified correspondences as coloured 3D points, for MeshLab or CloudCompare.",
    ),
    "pto": (
        "&Hugin control points",
        "A .pto project with both photographs and the verified correspondences.",
    ),
    "colmap": (
        "C&OLMAP model",
        "A folder with the cameras, their poses, and the points of the verified correspondences.",
    ),
}


def install(window: MainWindow) -> None:
    window.add_action(
        "File",
        "Save &correspondences…",
        lambda _: _ask_to_save_json(window),
        tip="Write the displayed set of correspondences as JSON, with your edits.",
        enabled=unfiltered_correspondences,
    )
    _add_formats_menu(window)
    window.add_action(
        "File",
        "&Export a figure…",
        lambda _: ExportDialog(window).open(),
        shortcut="Ctrl+Shift+E",
        tip="Save this view as PNG, or the flat view or a plot as PDF, SVG or PNG.",
        enabled=lambda state: state[Inputs].image_pair,
    )


def _add_formats_menu(window: MainWindow) -> None:
    menu = window.add_submenu("File", "Export corres&pondences")
    for kind, (text, tip) in _FORMATS.items():
        ask = partial(_ask_to_export, window, kind)
        window.add_action(menu, f"{text}…", ask, tip=tip, enabled=unfiltered_correspondences)


def _ask_to_export(window: MainWindow, kind: "ExportFormat", workspace: Workspace) -> None:
    if not check_correspondences_saveable(workspace):
        return
    folder, name = working_folder(workspace.state), _FORMATS[kind][0].replace("&", "")
    export = partial(export_correspondences, workspace, kind)
    if kind == "colmap":
        ask_for_folder(window, "Choose or create a folder for the COLMAP model", folder, export)
    else:
        start, only = folder / f"pairs.{kind}", f"{name} (*.{kind})"
        ask_where_to_save(window, "Export correspondences", start, only, export)


def _ask_to_save_json(window: MainWindow) -> None:
    workspace = window.workspace
    if check_correspondences_saveable(workspace):
        ask_where_to_save(
            window,
            "Save correspondences",
            working_folder(workspace.state) / "pairs.json",
            "Correspondences (*.json)",
            partial(save_correspondences, workspace),
        )
