"""Installs learning in the window."""

from functools import partial

from stereoviz.gui.canvas.panel import ScenePriority
from stereoviz.gui.learning.analysis_panel import ANALYSIS_PLOTS, AnalysisPanel
from stereoviz.gui.learning.batch import learning_scene
from stereoviz.gui.learning.evaluation import EVALUATION_PLOTS, exported_evaluation
from stereoviz.gui.learning.gallery import GALLERY, GalleryPanel, gallery_figure
from stereoviz.gui.learning.menu import LEARN_LAYOUT, add_controls, add_run_actions
from stereoviz.gui.learning.plots import ENERGY, SCALES, SCORE, PlotPanel, exported_plot
from stereoviz.gui.learning.run_selection import RunSelection, chosen_run_only, compared_runs
from stereoviz.gui.learning.runs_panel import RunsPanel
from stereoviz.gui.learning.spotlight import SpotlightStrip
from stereoviz.gui.learning.verdict import VerdictStrip
from stereoviz.gui.shell.window import BOTTOM, SIDE, MainWindow
from stereoviz.workspace.core.state import State
from stereoviz.workspace.shell.appearance import Appearance


def install(window: MainWindow) -> None:
    workspace, redraws = window.workspace, window.redraws
    add_controls(window)
    actions = add_run_actions(window)
    window.canvas.add_scene_part(learning_scene, ScenePriority.LEARNING)
    window.canvas.column.addWidget(SpotlightStrip(workspace, window.canvas.spheres))
    window.canvas.column.addWidget(VerdictStrip(workspace))
    for spec in (SCALES, ENERGY, SCORE):
        window.add_panel(spec.title, PlotPanel(workspace, spec, chosen_run_only, redraws), BOTTOM)
    window.add_panel(GALLERY, GalleryPanel(workspace, redraws, actions["Save…"]), BOTTOM)
    window.add_panel(
        "Analysis",
        AnalysisPanel(workspace, redraws, actions["Measure"]),
        BOTTOM,
        key="Lab",
        layouts=(LEARN_LAYOUT,),
    )
    window.add_panel("Runs", RunsPanel(workspace, redraws, actions), SIDE, layouts=(LEARN_LAYOUT,))
    for spec in ANALYSIS_PLOTS:
        window.add_figure(spec.title.replace("/", " over "), partial(exported_plot, spec, _plotted_runs))
    window.add_figure(GALLERY, gallery_figure)
    for title, (draw, _) in EVALUATION_PLOTS.items():
        window.add_figure(title, partial(exported_evaluation, draw))


def _plotted_runs(state: State) -> RunSelection:
    return compared_runs(state) if state[Appearance].layout == LEARN_LAYOUT else chosen_run_only(state)
