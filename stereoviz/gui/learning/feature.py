"""Plugs learning into the window."""

from functools import partial

from stereoviz.gui.learning.actions import LAYOUT, add_run_actions
from stereoviz.gui.learning.batch import batch_fields
from stereoviz.gui.learning.controls import add_controls
from stereoviz.gui.learning.evaluation import CURVES, exported_curves
from stereoviz.gui.learning.gallery import GalleryPanel
from stereoviz.gui.learning.lab import LAB_PLOTS, Lab
from stereoviz.gui.learning.plots import ENERGY, SCALES, PlotPanel, exported
from stereoviz.gui.learning.runs import RunsPanel
from stereoviz.gui.learning.turns import Turns
from stereoviz.gui.learning.view import View, lab_view, single_view
from stereoviz.gui.window import BOTTOM, SIDE, Window
from stereoviz.workspace.appearance import Appearance
from stereoviz.workspace.state import State


def install(window: Window) -> None:
    workspace, turns = window.workspace, Turns(window)
    add_controls(window)
    actions = add_run_actions(window)
    window.stage.add_scene_part(batch_fields)
    for subject in (SCALES, ENERGY):
        window.add_panel(subject.title, PlotPanel(workspace, subject, single_view, turns), BOTTOM)
    window.add_panel("Dictionary", GalleryPanel(workspace, turns, actions["Match"], actions["Save…"]), BOTTOM)
    window.add_panel("Lab", Lab(workspace, turns, actions["Measure"]), BOTTOM, layouts=(LAYOUT,))
    window.add_panel("Runs", RunsPanel(workspace, turns, actions), SIDE, layouts=(LAYOUT,))
    for subject in LAB_PLOTS:
        window.add_figure(subject.title.replace("/", " over "), partial(exported, subject, _view_on_show))
    for title, (draw, _) in CURVES.items():
        window.add_figure(title, partial(exported_curves, draw))


def _view_on_show(state: State) -> View:
    return lab_view(state) if state[Appearance].layout == LAYOUT else single_view(state)
