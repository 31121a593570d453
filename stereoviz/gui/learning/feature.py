"""Plugs learning into the window."""

from stereoviz.gui.learning.batch import batch_fields
from stereoviz.gui.learning.controls import add_controls, add_result_actions
from stereoviz.gui.learning.gallery import GalleryPanel
from stereoviz.gui.learning.plots import EnergyPanel, ScalesPanel
from stereoviz.gui.window import BOTTOM, Window


def install(window: Window) -> None:
    add_controls(window)
    match, save = add_result_actions(window)
    window.stage.add_scene_part(batch_fields)
    window.add_panel("Scales", ScalesPanel(window.workspace), BOTTOM)
    window.add_panel("Energy", EnergyPanel(window.workspace), BOTTOM)
    window.add_panel("Dictionary", GalleryPanel(window.workspace, match, save), BOTTOM)
