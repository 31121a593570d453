"""Installs the Compress layout in the window."""

from functools import partial

from stereoviz.gui.canvas.panel import ScenePriority
from stereoviz.gui.coding.controls import CodingStrip
from stereoviz.gui.coding.curves import CURVES_TITLE, exported_curves
from stereoviz.gui.coding.panel import CodingPanel
from stereoviz.gui.coding.scene import coding_scene
from stereoviz.gui.export.dialog import ExportDialog
from stereoviz.gui.shell.window import SIDE, MainWindow
from stereoviz.workspace.coding.state import CODING_LAYOUT


def install(window: MainWindow) -> None:
    window.canvas.add_scene_part(coding_scene, ScenePriority.LAYOUT)
    window.canvas.column.addWidget(CodingStrip(window.workspace))
    panel = CodingPanel(window.workspace, partial(_export, window))
    window.add_panel("Coder", panel, SIDE, layouts=(CODING_LAYOUT,))
    window.add_figure(CURVES_TITLE, exported_curves)


def _export(window: MainWindow) -> None:
    dialog = ExportDialog(window)
    dialog.content.setCurrentText(CURVES_TITLE)
    dialog.open()
