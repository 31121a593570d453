"""A histogram on which the user drags the range of a filter."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt, Signal

from stereoviz.gui.widgets.controls import tooltip
from stereoviz.gui.widgets.theme import Theme
from stereoviz.records import Array
from stereoviz.workspace.matching.filters import Limits
from stereoviz.workspace.matching.quantities import Quantity, format_short

_BINS = 48
_MIN_BAR_HEIGHT = 0.05
_EMPTY = "No correspondence has this quantity."
_TIP = "Drag across a range to show only the correspondences in it. Heights are square roots of the counts."


@dataclass(frozen=True)
class HistogramAxis:
    """Maps values to positions from 0 to 1. The end bins also count the few values beyond them."""

    quantity: Quantity
    start: float
    span: float

    @classmethod
    def of(cls, quantity: Quantity, values: Array | None) -> "HistogramAxis | None":
        if values is None or not np.isfinite(values).any():
            return None
        start, end = np.percentile(quantity.to_axis(values[np.isfinite(values)]), [0.5, 99.9])
        if not quantity.logarithmic and 0 < start < end / 10:
            start = 0.0
        return cls(quantity, start, max(end - start, 1e-9))

    def positions(self, values: Array) -> Array:
        return np.clip((self.quantity.to_axis(values) - self.start) / self.span, 0, 1)

    def values(self, positions: Array) -> Array:
        return self.quantity.from_axis(self.start + self.span * positions)

    def counts(self, values: Array) -> Array:
        bins = (self.positions(values[~np.isnan(values)]) * _BINS).astype(int)
        return np.bincount(np.minimum(bins, _BINS - 1), minlength=_BINS)


@dataclass(frozen=True, eq=False)
class Bars:
    """The counts before and after filtering, and the limits on this quantity."""

    axis: HistogramAxis
    total: Array
    passing: Array
    limits: Limits | None


class Histogram(pg.PlotWidget):
    """Drag to make a range, drag its edge to resize it or its middle to move it, and click outside to remove
    it.
    """

    limited = Signal(object)
    """The new limits, or None."""

    def __init__(self) -> None:
        super().__init__(viewBox=(box := _RangeBox(enableMenu=False)))
        self._bars: Bars | None = None
        self.setFixedHeight(58)
        self.setAccessibleName("Histogram")
        self.setToolTip(tooltip(_TIP))
        self.hideAxis("left")
        self.hideButtons()
        self.plotItem.setContentsMargins(14, 0, 14, 0)
        self.setMouseEnabled(False, False)
        self.setRange(xRange=(0, 1), yRange=(0, 1.05), padding=0)
        font = self.font()
        font.setPixelSize(11)
        self._axis = self.getAxis("bottom")
        self._axis.setStyle(tickFont=font, tickLength=0, tickTextOffset=1, hideOverlappingLabels=False)
        self._axis.setHeight(15)
        self._total, self._passing = (
            pg.BarGraphItem(x0=np.arange(_BINS) / _BINS, width=0.8 / _BINS, height=0, pen=pg.mkPen(None))
            for _ in range(2)
        )
        self._range, self._empty = pg.LinearRegionItem(bounds=(0, 1)), pg.TextItem(_EMPTY, anchor=(0.5, 0.5))
        self._empty.setFont(font)
        self._empty.setPos(0.5, 0.5)
        for item in (self._total, self._passing, self._range, self._empty):
            self.addItem(item)
        self._range.sigRegionChanged.connect(lambda: self._limit_to(*self._range.getRegion()))
        box.dragged.connect(self._limit_to)
        box.clicked.connect(self._clear_if_outside)
        self.show_bars(None)

    def show_bars(self, bars: Bars | None) -> None:
        self._bars = bars
        self._empty.setVisible(bars is None)
        self._range.setVisible(bars is not None and bars.limits is not None)
        for item in (self._total, self._passing):
            item.setVisible(bars is not None)
        if bars is None:
            self._axis.setTicks([[]])
            return
        for item, counts in ((self._total, bars.total), (self._passing, bars.passing)):
            heights = np.sqrt(counts / max(bars.total.max(), 1))
            item.setOpts(height=np.where(counts, np.maximum(heights, _MIN_BAR_HEIGHT), 0))
        ticks = np.linspace(0, 1, 3)
        self._axis.setTicks([list(zip(ticks, map(format_short, bars.axis.values(ticks)), strict=True))])
        if bars.limits is not None:
            with QSignalBlocker(self._range):
                self._range.setRegion(bars.axis.positions(np.array(bars.limits)).tolist())

    def set_theme(self, theme: Theme) -> None:
        self.setBackground(theme.panel)
        self._axis.setPen(theme.border)
        self._axis.setTextPen(theme.muted)
        self._empty.setColor(theme.muted)
        self._total.setOpts(brush=theme.border)
        self._passing.setOpts(brush=theme.accent)
        self._range.setBrush(f"{theme.accent}28")
        self._range.setHoverBrush(f"{theme.accent}40")
        for edge in self._range.lines:
            edge.setPen(theme.text)
            edge.setHoverPen(theme.text, width=3)

    def _limit_to(self, first: float, second: float) -> None:
        if self._bars is not None:
            ends = np.sort([first, second]).clip(0, 1)
            # A range that reaches an end of the axis includes everything beyond it.
            open_ended = (ends[0] < 1e-9, ends[1] > 1 - 1e-9)
            limits = np.where(open_ended, (-np.inf, np.inf), self._bars.axis.values(ends))
            self.limited.emit(None if all(open_ended) else tuple(limits.tolist()))

    def _clear_if_outside(self, position: float) -> None:
        low, high = self._range.getRegion()
        if self._range.isVisible() and not low <= position <= high:
            self.limited.emit(None)


class _RangeBox(pg.ViewBox):
    """Reports the drags and clicks that the range itself does not take."""

    dragged = Signal(float, float)
    clicked = Signal(float)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self.dragged.emit(self.mapToView(event.buttonDownPos()).x(), self.mapToView(event.pos()).x())

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self.clicked.emit(self.mapToView(event.pos()).x())
