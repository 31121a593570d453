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
    for title, plots in (
        ("Scales", ScalesPanel(window.workspace)),
        ("Energy", EnergyPanel(window.workspace)),
    ):
        window.add_panel(title, plots, BOTTOM)
        window.add_figure(title, plots.figure)
    window.add_panel("Dictionary", GalleryPanel(window.workspace, match, save), BOTTOM)
