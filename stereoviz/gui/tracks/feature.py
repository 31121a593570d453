"""Reconstructing, showing and exporting the whole scene, from the menus and the Data set panel."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton

from stereoviz.gui.dataset.feature import DataSetPanel
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.controls import SegmentedButtons, action_button, column_of, row, tooltip
from stereoviz.gui.widgets.dialogs import ask_for_folder, ask_where_to_save
from stereoviz.gui.widgets.panel import Panel
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import working_folder
from stereoviz.workspace.tracks.export import SceneFormat, export_scene
from stereoviz.workspace.tracks.reconstruct import can_reconstruct, is_reconstructing, reconstruct
from stereoviz.workspace.tracks.state import ReconstructionState, is_reconstructed, show_scene
from stereoviz.workspace.views.cloud_model import shows_cloud

_FORMATS: dict[SceneFormat, tuple[str, str]] = {
    "ply": ("&Point cloud of the scene", "The coloured points as PLY, for MeshLab or CloudCompare."),
    "pinhole": (
        "COLMAP project for &Gaussian splatting",
        "A folder with the photographs cut into pinhole images, and their COLMAP model.",
    ),
    "colmap": ("&COLMAP model of the photographs", "A folder with the cameras, their poses and the tracks."),
    "csv": ("&Tracks as CSV", "A row for each observation of each track."),
}


def install(window: MainWindow) -> None:
    """The Data set panel must have been added."""
    start = window.add_action(
        "File",
        "Reconstruct the w&hole scene",
        reconstruct,
        tip="Match every image pair of the data set, place its cameras, and fuse one point cloud.",
        enabled=can_reconstruct,
    )
    menu = window.add_submenu("File", "Export the whole sce&ne")
    for kind, (text, tip) in _FORMATS.items():
        ask = partial(_ask_to_export, window, kind)
        window.add_action(menu, f"{text}…", ask, tip=tip, enabled=_has_scene)
    for panel in window.findChildren(DataSetPanel):
        panel.add_controls(_SceneControls(window.workspace, start, menu))


def _has_scene(state: State) -> bool:
    return state[ReconstructionState].cloud is not None


def _ask_to_export(window: MainWindow, kind: SceneFormat, workspace: Workspace) -> None:
    folder, export = working_folder(workspace.state), partial(export_scene, workspace, kind)
    if kind in ("pinhole", "colmap"):
        ask_for_folder(window, "Choose or create a folder for the export", folder, export)
    else:
        name = "scene.ply" if kind == "ply" else "tracks.csv"
        ask_where_to_save(window, "Export the scene", folder / name, f"{kind.upper()} (*.{kind})", export)


class _SceneControls(Panel):
    def __init__(self, workspace: Workspace, start: QAction, formats: QMenu) -> None:
        super().__init__(workspace)
        self._start, self._export = (
            action_button(start, "Reconstruct"),
            QPushButton("Export", autoDefault=False),
        )
        # It is disabled by its own click, which would pass the focus to the toolbar.
        self._start.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._export.setObjectName("Export")
        self._export.setToolTip(tooltip("Write the whole scene for other tools."))
        self._export.setMenu(formats)
        options = (
            ("Image pair", "Show the two chosen views."),
            ("Whole scene", "Show all cameras in their point cloud, in the 3D view."),
        )
        self._switch = SegmentedButtons(options, lambda index: show_scene(workspace, bool(index)))
        column_of(self, self._switch).layout().addLayout(row(self._start, self._export))  # type: ignore[union-attr]
        self.watch(lambda state: (_has_scene(state), _start_text(state)), self._show)
        self.watch(lambda state: int(shows_cloud(state)), self._switch.show_choice)

    def _show(self, now: tuple[bool, str]) -> None:
        for widget in (self._switch, self._export):
            widget.setVisible(now[0])
        self._start.setText(now[1])


def _start_text(state: State) -> str:
    if is_reconstructing(state):
        return "Reconstructing…"
    return "Reconstruct again" if is_reconstructed(state) else "Reconstruct the whole scene"
