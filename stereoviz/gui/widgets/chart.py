"""Draws a figure's plots side by side with pyqtgraph, legibly even at a height of 150 pixels."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QFont, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from stereoviz.gui.widgets.theme import Theme
from stereoviz.io.exports.figures import PlotSpec, Series
from stereoviz.records import Array

_DECADES = 10.0 ** np.arange(-8, 5)
_LOG_TICKS = [np.log10(np.outer(_DECADES, steps).ravel()) for steps in ([1], [1, 2, 5], [1, 1.5, 2, 3, 5, 7])]
# Qt is very slow at long, wide, antialiased lines.
_MAX_ANTIALIASED_POINTS = 1500
_BAND_OPACITY = 0.16


class _Axis(pg.AxisItem):
    """An axis with few, short labels.

    pyqtgraph's own crowd a small plot, and write 2 as 2·10⁰ on a log axis.
    """

    def tickValues(self, low: float, high: float, pixels: float) -> list[tuple[float, list[float]]]:
        if self.logMode:
            for choice in _LOG_TICKS:
                if len(ticks := choice[(low <= choice) & (choice <= high)]) >= min(pixels // 50 + 1, 3) > 1:
                    return [(1, list(ticks))]
            low, high = 10**low, 10**high
        across = self.orientation == "bottom"
        wanted = (high - low) / max(pixels / (38 if across else 22), 1.5)
        steps = 10.0 ** np.floor(np.log10(max(wanted, 1e-9))) * np.array([1, 2, 5, 10])
        step = max(steps[steps >= min(wanted, steps[-1])][0], 1 if across and not self.logMode else 0)
        values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
        return [(step, list(np.log10(values) if self.logMode else values + 0.0))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{10**value if self.logMode else value:.5g}" for value in values]


class _Plot(pg.PlotItem):
    """`curves` holds its lines, and `dots`, `bands` and `cursor_line` the rest."""

    def __init__(self, plot: PlotSpec) -> None:
        axes = {side: _Axis(side, maxTickLength=3) for side in ("left", "bottom")}
        super().__init__(axisItems=axes, enableMenu=False)
        for axis, scale in zip(axes.values(), (plot.y_scale, plot.x_scale), strict=True):
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickTextOffset=2, hideOverlappingLabels=False)
            axis.logMode = scale == "log"
        axes["left"].setGrid(110)
        self.hideButtons()
        self.disableAutoRange()
        self.logs = plot.x_scale == "log", plot.y_scale == "log"
        self.dots, self.cursor_line = pg.ScatterPlotItem(), pg.InfiniteLine()
        self.bands: list[pg.PlotCurveItem] = []
        for item in (self.dots, self.cursor_line):
            item.setZValue(1)
            self.vb.addItem(item)

    def limit_zoom(self) -> None:
        """Zooming and panning stay within positive values."""
        low, high = zip(*((-9, 5) if log else (0, 1e12) for log in self.logs), strict=True)
        self.setLimits(xMin=low[0], xMax=high[0], yMin=low[1], yMax=high[1], minYRange=1e-3)
        self.setLimits(minXRange=1e-3 if self.logs[0] else 2)

    def draw(self, series: Sequence[Series], theme: Theme) -> None:
        lines = [each for each in series if each.width]
        while len(self.curves) < len(lines):
            self.addItem(pg.PlotCurveItem())
        while len(self.curves) > len(lines):
            self.removeItem(self.curves[-1])
        smooth = sum(len(line.x) for line in lines) <= _MAX_ANTIALIASED_POINTS
        for item, line in zip(self.curves, lines, strict=True):
            x, y = self.coordinates(line)
            if len(x) == 1 and not self.logs[0]:
                # A single point would not be drawn as a line.
                x, y = x + np.array([0, 1]), np.repeat(y, 2)
            colour = QColor(line.colour)
            colour.setAlphaF(min(line.width, 1))
            style = Qt.PenStyle.DotLine if line.dashed else Qt.PenStyle.SolidLine
            pen = pg.mkPen(colour, width=max(line.width * theme.emphasis, 1) if smooth else 1, style=style)
            item.setData(x, y, pen=pen, antialias=smooth, connect="finite")
        self._draw_bands([line for line in lines if line.spread is not None])
        dotted = [each for each in series if each.markers]
        x, y = np.concatenate([np.empty((2, 0)), *map(self.coordinates, dotted)], axis=1)
        brushes = [_brush(each.colour) for each in dotted for _ in each.x]
        self.dots.setData(x, y, brush=brushes or None, pen=_edge(theme.panel), size=8 * theme.emphasis)

    def coordinates(self, line: Series) -> Array:
        return np.array(
            [np.log10(v) if log else v for v, log in zip((line.x, line.y), self.logs, strict=True)]
        )

    def _draw_bands(self, lines: list[Series]) -> None:
        while len(self.bands) < len(lines):
            self.bands.append(pg.PlotCurveItem(pen=None, fillLevel="enclosed"))
            self.bands[-1].setZValue(-1)
            self.vb.addItem(self.bands[-1])
        for band, line in zip(self.bands, lines, strict=True):
            colour = QColor(line.colour)
            colour.setAlphaF(_BAND_OPACITY)
            edge = np.concatenate([line.y + line.spread, (line.y - line.spread)[::-1]])
            band.setData(np.concatenate([line.x, line.x[::-1]]), edge, brush=colour)


# pyqtgraph renders a symbol again for each brush and pen object that it has not seen.
_brush, _edge = cache(pg.mkBrush), cache(pg.mkPen)


class Chart(pg.GraphicsLayoutWidget):
    """The ranges follow the curves until the user zooms or pans; a double click restores that.

    The plots share their horizontal axis, and the vertical one if its label is the same.
    """

    zoomed_changed = Signal(bool)
    cursor_dragged = Signal(int)

    def __init__(self, plots: Sequence[PlotSpec], interactive: bool) -> None:
        super().__init__()
        self.zoomed = False
        self._theme: Theme | None = None
        self._labels = [(plot.x_label, plot.y_label) for plot in plots]
        self._shared = len({plot.y_label for plot in plots}) == 1
        self._iterations = 0
        self._interactive = interactive
        self._drawn: Sequence[PlotSpec] = ()
        self._ranges: list[tuple[tuple[float, float], tuple[float, float]]] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plots = [_Plot(plot) for plot in plots]
        for column, plot in enumerate(self.plots):
            self.addItem(plot, 0, column)
            plot.getAxis("left").setStyle(showValues=not (column and self._shared))
            plot.vb.sigRangeChangedManually.connect(partial(self._share_zoom, plot))
            plot.setMouseEnabled(interactive, interactive)
            if interactive:
                plot.limit_zoom()
            plot.cursor_line.hide()
            plot.cursor_line.setMovable(True)
            plot.cursor_line.sigDragged.connect(lambda mark: self.cursor_dragged.emit(round(mark.value())))

    def show_plots(
        self, plots: Sequence[PlotSpec], theme: Theme, iterations: int, cursor: int | None
    ) -> None:
        """With `iterations`, the horizontal axis spans that many, and a line marks the `cursor`."""
        self._iterations = iterations
        self._set_theme(theme)
        for item in self.plots:
            item.cursor_line.setVisible(iterations > 0 and cursor is not None)
            item.cursor_line.setValue(cursor or 0)
        if plots is self._drawn:
            return
        self._drawn = plots
        for item, plot in zip(self.plots, plots, strict=True):
            item.draw(plot.series, theme)
        points = [_extent(item, plot) for item, plot in zip(self.plots, plots, strict=True)]
        everything, logs = np.hstack(points), self.plots[0].logs
        across = (0.0, float(iterations)) if iterations else _span(everything[0], logs[0])
        ranges = [(across, _span((everything if self._shared else own)[1], logs[1])) for own in points]
        # New ranges cost as much as new curves.
        if ranges != self._ranges:
            self._ranges = ranges
            self._apply_ranges()

    def reset_zoom(self) -> None:
        self._set_zoomed(False)
        self._apply_ranges()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._interactive:
            super().wheelEvent(event)
        else:
            event.ignore()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_zoom()

    def _set_theme(self, theme: Theme) -> None:
        if theme == self._theme:
            return
        self._theme = theme
        self.setBackground(theme.panel)
        self.ci.setContentsMargins(0, 5, 12 * theme.emphasis, 0)
        self.ci.setSpacing(12 * theme.emphasis**2)
        font = QFont(self.font())
        font.setPixelSize(round(11 * theme.emphasis))
        for column, (plot, (across, up)) in enumerate(zip(self.plots, self._labels, strict=True)):
            left, bottom = plot.getAxis("left"), plot.getAxis("bottom")
            for axis in (left, bottom):
                axis.setPen(theme.border)
                axis.setTextPen(theme.muted)
                axis.setTickFont(font)
                axis.label.setFont(font)
            bottom.setLabel(across, color=theme.muted)
            bottom.setHeight(33 * theme.emphasis)
            bare = column and self._shared
            if up and not bare:
                # Large text leaves no room for the label's unit.
                left.setLabel(up.partition(" / ")[0] if theme.emphasis > 1 else up, color=theme.muted)
            left.setWidth((4 if bare else 44 if up else 24) * theme.emphasis)
            # The plots get equal widths, whatever their axes take.
            plot.vb.setPreferredWidth(1)
            plot.cursor_line.setPen(theme.text)
            plot.cursor_line.setHoverPen(theme.accent, width=3)

    def _apply_ranges(self) -> None:
        for plot, (across, up) in zip(self.plots, self._ranges, strict=False):
            if self._iterations:
                plot.setLimits(xMax=across[1])
            if not self.zoomed:
                plot.setRange(xRange=across, yRange=up, padding=0)

    def _share_zoom(self, plot: pg.PlotItem, _: object) -> None:
        # pyqtgraph's own links align ranges by their position on screen, which crops the narrower plot.
        across, up = plot.viewRange()
        for other in self.plots:
            other.setRange(xRange=across, yRange=up if self._shared else None, padding=0)
        self._set_zoomed(True)

    def _set_zoomed(self, zoomed: bool) -> None:
        self.zoomed = zoomed
        self.zoomed_changed.emit(zoomed)


def _extent(item: _Plot, plot: PlotSpec) -> Array:
    parts = [item.coordinates(line) for line in plot.series]
    for line in plot.series:
        if line.spread is not None:
            parts += [np.array([line.x, line.y + sign * line.spread]) for sign in (1, -1)]
    return np.hstack(parts)


def _span(values: Array, logarithmic: bool) -> tuple[float, float]:
    """The values' range, widened to round numbers so that it seldom changes."""
    low, high = np.nanmin(values), np.nanmax(values)
    if logarithmic:
        return float(np.floor(10 * low - 0.2) / 10), float(np.ceil(10 * high + 0.2) / 10)
    step = 2.0 ** np.floor(np.log2(max(high - low, 0.1) / 5))
    return float(step * np.floor(low / step)), float(step * np.floor(high / step + 1))
