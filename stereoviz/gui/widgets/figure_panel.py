"""The panel that shows a `Figure` on screen, and how a figure is adapted for export."""

import html
from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout

from stereoviz.gui.widgets.chart import Chart
from stereoviz.gui.widgets.controls import empty_hint, label
from stereoviz.gui.widgets.panel import Panel
from stereoviz.gui.widgets.theme import Theme, theme_of
from stereoviz.io.exports.figures import Figure, LegendEntry, Series
from stereoviz.workspace.core.workspace import Workspace

_ZOOM_TIP = " Scroll to zoom, drag to pan, and double-click to see all."
# The room that a plot needs with text of the usual size.
_WIDTH_NEEDED, _HEIGHT_NEEDED = 260, 140


class FigurePanel(Panel):
    """A legend above a chart, or a hint. Each kind of figure keeps its own chart, and so its zoom."""

    cursor_dragged = Signal(int)

    def __init__(self, workspace: Workspace, title: str, tip: str, *, interactive: bool = True) -> None:
        super().__init__(workspace)
        self.chart: Chart | None = None
        self._charts: dict[object, Chart] = {}
        self._title, self._interactive = title, interactive
        self._figure: Figure | None = None
        self._span: tuple[int, int | None] = 0, None
        self._legend = label(tip=tip + _ZOOM_TIP if interactive else tip, wrap=True)
        self._legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._legend.linkActivated.connect(lambda _: self.chart and self.chart.reset_zoom())
        self._legend.hide()
        self.hint = empty_hint("")
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(4, 4, 2, 2)
        self._column.setSpacing(0)
        self._column.addWidget(self._legend)
        self._column.addWidget(self.hint, 1)
        self.setMinimumSize(230, 130)

    def show_figure(self, figure: Figure | None, iterations: int = 0, cursor: int | None = None) -> None:
        self._figure, self._span = figure, (iterations, cursor)
        self.hint.setVisible(figure is None)
        self._legend.setVisible(figure is not None)
        if figure is None:
            for chart in self._charts.values():
                chart.hide()
                chart.reset_zoom()
            return
        self.prepare_chart(figure)
        self.chart = self._charts[_kind_of(figure)]
        self.chart.show_plots(figure.plots, self._fitted_theme(), iterations, cursor)
        for chart in self._charts.values():
            chart.setVisible(chart is self.chart)
        self._show_legend()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if theme_of(self.workspace.state).emphasis > 1:
            self.show_figure(self._figure, *self._span)

    def _fitted_theme(self) -> Theme:
        """Text is enlarged for an audience only as far as it leaves room for the curves."""
        theme, room = (
            theme_of(self.workspace.state),
            min(self.width() / _WIDTH_NEEDED, self.height() / _HEIGHT_NEEDED),
        )
        return replace(theme, emphasis=min(max(round(room, 1), 1.0), theme.emphasis))

    def prepare_chart(self, figure: Figure) -> bool:
        """Make a hidden chart for this kind of figure unless it has one. Return True if one was made."""
        if _kind_of(figure) in self._charts:
            return False
        self._charts[_kind_of(figure)] = self._add_chart(figure)
        return True

    def _add_chart(self, figure: Figure) -> Chart:
        chart = Chart(figure.plots, self._interactive)
        chart.zoomed_changed.connect(self._show_legend)
        chart.cursor_dragged.connect(self.cursor_dragged)
        chart.hide()
        self._column.addWidget(chart, 1)
        return chart

    def _show_legend(self) -> None:
        entries = [f"<b>{self._title}</b>"] if self._title else []
        for key in self._figure.keys if self._figure else ():
            text = f"···· {key.label}" if key.dashed else key.label
            entries.append(f'<span style="color:{key.colour}">{_unbroken(text)}</span>')
        titles = (plot.title for plot in (self._figure.plots if self._figure else ()) if plot.title)
        entries += [f"<i>{_unbroken(title)}</i>" for title in titles]
        if self.chart and self.chart.zoomed:
            entries.append('<a href="all">see&nbsp;all</a>')
        size = round(11 * self._fitted_theme().emphasis)
        self._legend.setText(f'<span style="font-size:{size}px">{"&nbsp;&nbsp; ".join(entries)}</span>')


def _unbroken(text: str) -> str:
    """As markup that stays on one line. A workspace file can supply the text."""
    return html.escape(text).replace(" ", "&nbsp;")


def _kind_of(figure: Figure) -> object:
    return tuple((plot.x_label, plot.y_label) for plot in figure.plots)


def legend_of(series: Iterable[Series]) -> tuple[LegendEntry, ...]:
    """On screen, only a figure's keys enter its legend."""
    return tuple(LegendEntry(line.label, line.colour, line.dashed) for line in series if line.label)


def for_print(figure: Figure, caveat: str) -> Figure:
    """Lines are thinner on a page than on a screen."""
    plots = (
        replace(plot, series=tuple(replace(line, width=0.7 * line.width) for line in plot.series))
        for plot in figure.plots
    )
    return replace(figure, plots=tuple(plots), caveat=caveat)
