"""The live plots of the runs on show."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout

from stereoviz.gui.learning import figures
from stereoviz.gui.learning.turns import Turns
from stereoviz.gui.learning.view import View
from stereoviz.gui.panel import Panel, empty_hint, label
from stereoviz.gui.theme import LIGHT, Theme, theme_of
from stereoviz.io.exports.figures import Figure
from stereoviz.workspace.learning_cursor import move_cursor
from stereoviz.workspace.learning_state import learning_task
from stereoviz.workspace.state import Selector, State
from stereoviz.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stereoviz.gui.learning.chart import Chart

_BEGUN_HINT = "The curves begin with the first M step."
_OUT_OF_DATE = "Out of date: the images, masks or pose have changed since this run."
_ZOOM_TIP = " Scroll to zoom, drag to pan, and double-click to see all."


@dataclass(frozen=True)
class Subject:
    title: str
    draw: Callable[[View, Theme], Figure]
    hint: str
    tip: str
    usual_width: int = 320


SCALES = Subject(
    "Scales",
    figures.scales_figure,
    "Press Learn to watch the atoms' scales α and β adapt to this pair.",
    "α (solid) is an atom's sharpness across its ridge, and β (dotted) along it: the higher, the smaller "
    "the atom. Each colour is one atom of the dictionary or, side by side, one run.",
)
ENERGY = Subject(
    "Energy",
    figures.energy_figure,
    "The energy falls as the atoms learn. Press Step to take one E step or M step at a time.",
    "The energy has no unit, and lower is better. Held-out: the total on fixed patches that learning "
    "does not use. Total: on each iteration's own patches, so it jumps about. Its terms are fidelity "
    "(what the atoms leave unexplained), epipolar (how far partners are from their circles), "
    "coefficient (how unlike their strengths are) and sparsity (the number of atoms). A band is one standard "
    "deviation over the batch. Between runs with another ρ, compare only the fidelity.",
    370,
)
TRAILS = Subject(
    "Trails",
    figures.trails_figure,
    "Each atom leaves a trail in the (α, β) plane.",
    "Each atom's way from its grey start to the cursor. Small atoms lie at the top right, long ones low.",
)
RATIO = Subject(
    "β/α",
    figures.ratio_figure,
    "β/α tells round atoms from long ridges.",
    "At 1 an atom is round; the lower, the longer its ridge. Side by side, each run's geometric mean.",
)
USES = Subject(
    "Uses",
    figures.uses_figure,
    "How often MVMP chooses each atom.",
    "How often each atom was chosen, averaged over ten batches. An atom that is never chosen cannot learn.",
)


def exported(subject: Subject, select: Selector[View], state: State) -> Figure | None:
    if not (view := select(state)).runs:
        return None
    figure = subject.draw(view, LIGHT)
    # A page takes finer lines than a screen.
    plots = (
        replace(plot, series=tuple(replace(line, width=0.7 * line.width) for line in plot.series))
        for plot in figure.plots
    )
    caveat = _OUT_OF_DATE if any(kept.out_of_date for kept in view.runs) else ""
    return replace(figure, plots=tuple(plots), caveat=caveat)


class FigurePanel(Panel):
    """A key over a chart, or a hint. Each kind of figure keeps its own chart, and so its zoom."""

    def __init__(self, workspace: Workspace, title: str, tip: str) -> None:
        super().__init__(workspace)
        self.chart: Chart | None = None
        self._charts: dict[object, Chart] = {}
        self._title = title
        self._figure: Figure | None = None
        self._key = label(tip=tip + _ZOOM_TIP, wrap=True)
        self._key.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self._key.linkActivated.connect(lambda _: self.chart and self.chart.reset_zoom())
        self._key.hide()
        self.hint = empty_hint("")
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(4, 4, 2, 2)
        self._column.setSpacing(0)
        self._column.addWidget(self._key)
        self._column.addWidget(self.hint, 1)
        self.setMinimumSize(230, 130)

    def show_figure(self, figure: Figure | None, iterations: int = 0, cursor: int | None = None) -> None:
        self._figure = figure
        self.hint.setVisible(figure is None)
        self._key.setVisible(figure is not None)
        if figure is None:
            for chart in self._charts.values():
                chart.hide()
                chart.reset_zoom()
            return
        kind = tuple((plot.x_label, plot.y_label) for plot in figure.plots)
        self.chart = self._charts[kind] = self._charts.get(kind) or self._add_chart(figure)
        self.chart.show_plots(figure.plots, theme_of(self.workspace.state), iterations, cursor)
        for chart in self._charts.values():
            chart.setVisible(chart is self.chart)
        self._show_key()

    def _add_chart(self, figure: Figure) -> "Chart":
        # Loading pyqtgraph would delay the first spheres.
        from stereoviz.gui.learning.chart import Chart

        chart = Chart(figure.plots)
        chart.zoomed_changed.connect(self._show_key)
        chart.cursor_dragged.connect(partial(move_cursor, self.workspace))
        self._column.addWidget(chart, 1)
        return chart

    def _show_key(self) -> None:
        entries = [f"<b>{self._title}</b>"] if self._title else []
        for key in self._figure.keys if self._figure else ():
            text = f"···· {key.label}" if key.dashed else key.label
            entries.append(f'<span style="color:{key.colour}">{text.replace(" ", "&nbsp;")}</span>')
        if self.chart and self.chart.zoomed:
            entries.append('<a href="all">see&nbsp;all</a>')
        size = round(11 * theme_of(self.workspace.state).emphasis)
        self._key.setText(f'<span style="font-size:{size}px">{"&nbsp;&nbsp; ".join(entries)}</span>')


class PlotPanel(FigurePanel):
    def __init__(self, workspace: Workspace, subject: Subject, select: Selector[View], turns: Turns) -> None:
        super().__init__(workspace, subject.title if select(workspace.state).detailed else "", subject.tip)
        self._subject, self._select = subject, select
        self._drawn_for: object = None
        self.hint.setText(subject.hint)
        self.watch(
            lambda state: (select(state), theme_of(state), learning_task(state) is None),
            lambda _: turns.ask(self._redraw),
        )

    def sizeHint(self) -> QSize:
        return QSize(self._subject.usual_width, 160)

    def _redraw(self) -> None:
        state, subject = self.workspace.state, self._subject
        view, theme = self._select(state), theme_of(state)
        self.hint.setText(_BEGUN_HINT if learning_task(state) else subject.hint)
        # Only the trails change with the cursor; elsewhere it is a line over the same curves.
        drawn_for, self._drawn_for = (
            self._drawn_for,
            (view if subject is TRAILS else replace(view, cursor=None), theme),
        )
        if not view.runs:
            self.show_figure(None)
        else:
            figure = self._figure if drawn_for == self._drawn_for else subject.draw(view, theme)
            self.show_figure(figure, view.horizon, view.cursor)
