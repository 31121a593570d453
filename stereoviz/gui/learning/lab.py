"""The lab: every plot of the runs under one cursor, and their evaluation."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QHBoxLayout,
    QSizePolicy,
    QSlider,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from stereoviz.gui.controls import button, row
from stereoviz.gui.learning import plots
from stereoviz.gui.learning.evaluation import EvaluationPage
from stereoviz.gui.learning.gallery import Gallery
from stereoviz.gui.learning.turns import Turns
from stereoviz.gui.learning.view import lab_view
from stereoviz.gui.panel import Panel, label, set_role, tooltip
from stereoviz.learning.trace import CONVERGENCE_RULE, trace_of
from stereoviz.workspace.learning_cursor import last_iteration, move_cursor
from stereoviz.workspace.learning_results import learned_run
from stereoviz.workspace.learning_state import Learning, is_running
from stereoviz.workspace.workspace import Workspace

LAB_PLOTS = (plots.SCALES, plots.TRAILS, plots.RATIO, plots.ENERGY, plots.USES)


class Lab(Panel):
    def __init__(self, workspace: Workspace, turns: Turns, evaluate: QAction) -> None:
        super().__init__(workspace)
        self.plots = {each.title: plots.PlotPanel(workspace, each, lab_view, turns) for each in LAB_PLOTS}
        self.gallery = Gallery(workspace, lab_view, turns)
        self.evaluation = EvaluationPage(workspace, turns, evaluate)
        history, pages, tabs = QWidget(), QStackedWidget(), QTabBar(expanding=False, usesScrollButtons=False)
        grid = QGridLayout(history)
        grid.setContentsMargins(0, 0, 4, 0)
        grid.setSpacing(0)
        for index, panel in enumerate([*self.plots.values(), self.gallery]):
            panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            grid.addWidget(panel, *divmod(index, 3))
        for title, page in (("History", history), ("Evaluate", self.evaluation)):
            tabs.addTab(title)
            pages.addWidget(page)
        tabs.currentChanged.connect(pages.setCurrentIndex)
        evaluate.triggered.connect(lambda: tabs.setCurrentIndex(pages.indexOf(self.evaluation)))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(self._strip(tabs))
        column.addWidget(pages, 1)
        self.setProperty("height_share", 0.55)
        self.watch(lab_view, lambda _: turns.ask(self._show_strip))
        self.watch(lambda state: state[Learning].cursor, lambda _: self._show_strip())

    def _strip(self, tabs: QTabBar) -> QHBoxLayout:
        workspace = self.workspace
        compare = QCheckBox("Side by side")
        compare.setToolTip(tooltip("All ticked runs, or the chosen one atom by atom."))
        compare.setObjectName("Side by side")
        compare.clicked.connect(lambda on: workspace.update(Learning, comparing=on))
        self.watch(lambda state: state[Learning].comparing, compare.setChecked)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setToolTip(tooltip("Take every panel back to an iteration."))
        self.slider.setAccessibleName("Iteration")
        self.slider.valueChanged.connect(self._scrub)
        self._place, self.verdict = label(), label(tip=CONVERGENCE_RULE)
        for each, widest in (
            (self._place, "Iteration 5000 of 5000"),
            (self.verdict, "Run 10 converged at 5000"),
        ):
            each.setFixedWidth(self.fontMetrics().horizontalAdvance(widest) + 8)
        self._latest = button("Latest", partial(move_cursor, workspace, None), "Follow the latest iteration.")
        return row(
            tabs, compare, self.slider, self._place, self._latest, self.verdict, spacing=10, stretch={2: 1}
        )

    def _scrub(self, iteration: int) -> None:
        at_the_front = iteration == self.slider.maximum() and is_running(self.workspace.state)
        move_cursor(self.workspace, None if at_the_front else iteration)

    def _show_strip(self) -> None:
        state = self.workspace.state
        last, cursor, kept = last_iteration(state), state[Learning].cursor, learned_run(state)
        iteration = last if cursor is None else min(cursor, last)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(last)
            self.slider.setValue(iteration)
        self.slider.setEnabled(last > 0)
        self._latest.setEnabled(cursor is not None)
        self._place.setText(f"Iteration {iteration} of {last}" if last else "")
        converged = kept and trace_of(kept.run).converged_at
        words = f"converged at {converged}" if converged else "has not converged"
        self.verdict.setText(f"Run {kept.number} {words}" if kept else "")
        set_role(self.verdict, "good" if converged else "muted")
