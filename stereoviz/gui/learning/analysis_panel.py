"""The Analysis panel: every plot of the runs under one iteration cursor, and their evaluation."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QSizePolicy,
    QSlider,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from stereoviz.gui.learning.evaluation import EvaluationPage
from stereoviz.gui.learning.gallery import Gallery
from stereoviz.gui.learning.plots import ENERGY, RATIO, SCALES, SCORE, TRAJECTORIES, USAGE, PlotPanel
from stereoviz.gui.learning.run_selection import compared_runs
from stereoviz.gui.widgets.controls import button, label, row, set_role, tooltip
from stereoviz.gui.widgets.panel import Panel
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.learning.trace import CONVERGENCE_RULE, trace_of
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning.cursor import last_iteration, move_cursor
from stereoviz.workspace.learning.state import LearningState, is_learning, learned_run

ANALYSIS_PLOTS = (SCALES, ENERGY, SCORE, TRAJECTORIES, RATIO, USAGE)


def _side_by_side(*panels: QWidget) -> QWidget:
    page = QWidget()
    page.setLayout(row(*panels, spacing=0, stretch=dict.fromkeys(range(len(panels)), 1)))
    for panel in panels:
        panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        panel.setMinimumWidth(1)
    return page


class AnalysisPanel(Panel):
    def __init__(self, workspace: Workspace, redraws: RedrawQueue, evaluate: QAction) -> None:
        super().__init__(workspace)
        self.plots = {
            each.title: PlotPanel(workspace, each, compared_runs, redraws) for each in ANALYSIS_PLOTS
        }
        self.gallery = Gallery(workspace, compared_runs, redraws)
        self.evaluation = EvaluationPage(workspace, redraws, evaluate)
        pages, tabs = QStackedWidget(), QTabBar(expanding=False, usesScrollButtons=False)
        panels = list(self.plots.values())
        # One row to a page, as two would leave the plots no height on a small screen.
        history, atoms = _side_by_side(*panels[:3]), _side_by_side(*panels[3:], self.gallery)
        for title, page in (("History", history), ("Atoms", atoms), ("Evaluate", self.evaluation)):
            tabs.addTab(title)
            pages.addWidget(page)
        tabs.currentChanged.connect(pages.setCurrentIndex)
        evaluate.triggered.connect(lambda: tabs.setCurrentIndex(pages.indexOf(self.evaluation)))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(self._strip(tabs))
        column.addWidget(pages, 1)
        self.setProperty("height_fraction", 0.38)
        self.watch(compared_runs, lambda _: redraws.request(self._show_strip))
        self.watch(lambda state: state[LearningState].cursor, lambda _: self._show_strip())

    def _strip(self, tabs: QTabBar) -> QHBoxLayout:
        workspace = self.workspace
        compare = QCheckBox("Side by side")
        compare.setToolTip(tooltip("Plot all ticked runs. Otherwise the chosen run is plotted atom by atom."))
        compare.setObjectName("Side by side")
        compare.clicked.connect(lambda on: workspace.update(LearningState, comparing=on))
        self.watch(lambda state: state[LearningState].comparing, compare.setChecked)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setToolTip(tooltip("Show an earlier iteration in every panel."))
        self.slider.setAccessibleName("Iteration")
        self.slider.valueChanged.connect(self._scrub)
        self._position, self.verdict = label(), label(tip=CONVERGENCE_RULE)
        for each, max_width in (
            (self._position, "Iteration 5000 of 5000"),
            (self.verdict, "Run 10 converged at 5000"),
        ):
            each.setFixedWidth(self.fontMetrics().horizontalAdvance(max_width) + 8)
        self._latest = button("Latest", partial(move_cursor, workspace, None), "Follow the latest iteration.")
        return row(
            tabs, compare, self.slider, self._position, self._latest, self.verdict, spacing=10, stretch={2: 1}
        )

    def _scrub(self, iteration: int) -> None:
        at_the_front = iteration == self.slider.maximum() and is_learning(self.workspace.state)
        move_cursor(self.workspace, None if at_the_front else iteration)

    def _show_strip(self) -> None:
        state = self.workspace.state
        last, cursor, entry = last_iteration(state), state[LearningState].cursor, learned_run(state)
        iteration = last if cursor is None else min(cursor, last)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(last)
            self.slider.setValue(iteration)
        self.slider.setEnabled(last > 0)
        self._latest.setEnabled(cursor is not None)
        self._position.setText(f"Iteration {iteration} of {last}" if last else "")
        converged = entry and trace_of(entry.run).converged_at
        words = f"converged at {converged}" if converged else "has not converged"
        self.verdict.setText(f"Run {entry.number} {words}" if entry else "")
        set_role(self.verdict, "good" if converged else "muted")
