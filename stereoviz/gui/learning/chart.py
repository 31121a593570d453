"""Curves against the iteration, in two plots side by side, drawn to be read at 150 pixels high."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont, QMouseEvent
from PySide6.QtWidgets import QSizePolicy

from stereoviz.gui.learning.curve import Curve
from stereoviz.gui.theme import Theme

_DECADES = 10.0 ** np.arange(-1, 5)
_LOG_TICKS = [np.log10(np.outer(_DECADES, steps).ravel()) for steps in ([1, 2, 5], [1, 1.5, 2, 3, 5, 7])]
_SMOOTH_UP_TO = 400


class _Axis(pg.AxisItem):
    """Few and short labels; pyqtgraph's own crowd a small plot, and write 2 as 2·10⁰ on a log axis."""

    def tickValues(self, low: float, high: float, pixels: float) -> list[tuple[float, list[float]]]:
        if self.logMode:
            for choice in _LOG_TICKS:
                if len(ticks := choice[(low <= choice) & (choice <= high)]) >= 3:
                    return [(1, list(ticks))]
            low, high = 10**low, 10**high
        wanted = (high - low) / max(pixels / (38 if self.orientation == "bottom" else 22), 1.5)
        steps = 10.0 ** np.floor(np.log10(max(wanted, 1e-9))) * np.array([1, 2, 5, 10])
        step = max(steps[steps >= min(wanted, steps[-1])][0], 1 if self.orientation == "bottom" else 0)
        values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
        return [(step, list(np.log10(values) if self.logMode else values + 0.0))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{10**value if self.logMode else value:.5g}" for value in values]


class Chart(pg.GraphicsLayoutWidget):
    """The ranges follow the curves until the user zooms or pans; a double click brings that back.

    With `logarithmic`, the two plots also share their vertical axis; without, the second starts at zero.
    """

    zoomed_changed = Signal(bool)

    def __init__(self, quantity: str, titles: tuple[str, str], logarithmic: bool) -> None:
        super().__init__()
        self.zoomed = False
        self._theme: Theme | None = None
        self._quantity, self._titles, self._logarithmic = quantity, titles, logarithmic
        self._ranges: list[tuple[tuple[float, float], tuple[float, float]]] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.ci.setContentsMargins(0, 5, 9, 0)
        self.ci.setSpacing(8)
        self.plots = [self._add_plot(column) for column in range(2)]
        for plot, other in (self.plots, self.plots[::-1]):
            plot.vb.sigRangeChangedManually.connect(partial(self._zoom_alike, plot, other))
        if logarithmic:
            self.plots[1].getAxis("left").setStyle(showValues=False)

    def set_theme(self, theme: Theme) -> None:
        if theme is self._theme:
            return
        self._theme = theme
        self.setBackground(theme.panel)
        font = QFont(self.font())
        font.setPixelSize(round(11 * theme.emphasis))
        widths = (36, 4) if self._logarithmic else (44, 24)
        for plot, title, width in zip(self.plots, self._titles, widths, strict=True):
            plot.getAxis("left").setWidth(width * theme.emphasis)
            plot.getAxis("bottom").setHeight(33 * theme.emphasis)
            for axis in (plot.getAxis("left"), plot.getAxis("bottom")):
                axis.setPen(theme.border)
                axis.setTextPen(theme.muted)
                axis.setTickFont(font)
                axis.label.setFont(font)
            plot.getAxis("bottom").setLabel(title, color=theme.muted)
        self.plots[0].getAxis("left").setLabel(self._quantity, color=theme.muted)

    def show_curves(self, sides: Sequence[Sequence[Curve]], iterations: int) -> None:
        for plot, curves in zip(self.plots, sides, strict=True):
            while len(plot.curves) < len(curves):
                plot.addItem(pg.PlotCurveItem())
            while len(plot.curves) > len(curves):
                plot.removeItem(plot.curves[-1])
            for item, curve in zip(plot.curves, curves, strict=True):
                self._draw(item, curve)
        everything = [curve for curves in sides for curve in curves]
        spans = [self._span(everything if self._logarithmic else curves) for curves in sides]
        if not self._logarithmic:
            spans[1] = (0.0, spans[1][1])
        ranges = [((0.0, float(iterations)), span) for span in spans]
        # New ranges cost as much as new curves.
        if ranges != self._ranges:
            self._ranges = ranges
            self._apply_ranges()

    def reset_zoom(self) -> None:
        self._set_zoomed(False)
        self._apply_ranges()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_zoom()

    def _add_plot(self, column: int) -> pg.PlotItem:
        axes = {side: _Axis(side, maxTickLength=3) for side in ("left", "bottom")}
        plot = self.addPlot(0, column, axisItems=axes, enableMenu=False)
        for axis in axes.values():
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickTextOffset=2, hideOverlappingLabels=False)
        axes["left"].logMode = self._logarithmic
        axes["left"].setGrid(110)
        plot.hideButtons()
        plot.disableAutoRange()
        plot.setLimits(
            xMin=0, minXRange=2, yMin=-1 if self._logarithmic else 0, yMax=5 if self._logarithmic else 1e12
        )
        return plot

    def _draw(self, item: pg.PlotCurveItem, curve: Curve) -> None:
        x = curve.first + np.arange(len(curve.values), dtype=float)
        y = np.log10(curve.values) if self._logarithmic else curve.values
        if len(x) == 1:
            # One point makes no line.
            x, y = x + np.array([0, 1]), np.repeat(y, 2)
        # Qt is very slow at long, wide, smoothed lines.
        short = len(x) <= _SMOOTH_UP_TO
        style = Qt.PenStyle.DotLine if curve.dashed else Qt.PenStyle.SolidLine
        width = curve.width * (self._theme.emphasis if self._theme else 1)
        pen = pg.mkPen(curve.colour, width=width if short else 1, style=style)
        item.setData(x, y, pen=pen, antialias=short)

    def _span(self, curves: Sequence[Curve]) -> tuple[float, float]:
        """The curves' range, widened to round numbers so that it seldom changes."""
        values = np.concatenate([np.empty(0), *(curve.values for curve in curves)])
        if not len(values):
            return 0.0, 1.0
        if self._logarithmic:
            return float(np.floor(10 * np.log10(values.min()) - 0.2) / 10), float(
                np.ceil(10 * np.log10(values.max()) + 0.2) / 10
            )
        step = 2.0 ** np.floor(np.log2(max(np.ptp(values), 1) / 5))
        return float(step * np.floor(values.min() / step)), float(step * np.floor(values.max() / step + 1))

    def _apply_ranges(self) -> None:
        for plot, (across, up) in zip(self.plots, self._ranges, strict=False):
            plot.setLimits(xMax=across[1])
            if not self.zoomed:
                plot.setRange(xRange=across, yRange=up, padding=0)

    def _zoom_alike(self, plot: pg.PlotItem, other: pg.PlotItem, _: object) -> None:
        # pyqtgraph's own links align ranges by their place on screen, which cuts the narrower plot short.
        across, up = plot.viewRange()
        other.setRange(xRange=across, yRange=up if self._logarithmic else None, padding=0)
        self._set_zoomed(True)

    def _set_zoomed(self, zoomed: bool) -> None:
        self.zoomed = zoomed
        self.zoomed_changed.emit(zoomed)
