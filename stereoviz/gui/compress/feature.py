"""Plugs the Compress layout into the window."""

from functools import partial

from stereoviz.gui.compress.controls import CompressStrip
from stereoviz.gui.compress.curves import TITLE, exported_curves
from stereoviz.gui.compress.panel import CompressPanel
from stereoviz.gui.compress.scene import compress_fields
from stereoviz.gui.export.dialog import ExportDialog
from stereoviz.gui.window import SIDE, Window
from stereoviz.workspace.compress import LAYOUT


def install(window: Window) -> None:
    """Install it after every feature that draws on the spheres, as it takes them over."""
    window.stage.add_scene_part(compress_fields)
    window.stage.column.addWidget(CompressStrip(window.workspace))
    panel = CompressPanel(window.workspace, partial(_export, window))
    window.add_panel("Coder", panel, SIDE, layouts=(LAYOUT,))
    window.add_figure(TITLE, exported_curves)


def _export(window: Window) -> None:
    dialog = ExportDialog(window)
    dialog.subject.setCurrentText(TITLE)
    dialog.open()
