"""A histogram on which a range is dragged."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from stereoviz.gui.panel import tooltip
from stereoviz.gui.theme import DARK, Theme
from stereoviz.records import Array
from stereoviz.workspace.filters import Limits
from stereoviz.workspace.quantities import Quantity, brief

_BINS = 48
_MARGIN = 6
_GRIP = 5
_CLICK_SLACK = 3
_LABEL_HEIGHT = 14
_LOWER, _UPPER = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


@dataclass(frozen=True)
class Axis:
    """Places run from 0 to 1. The end bins also hold the few pairs beyond them."""

    quantity: Quantity
    start: float
    span: float

    @classmethod
    def of(cls, quantity: Quantity, values: Array | None) -> "Axis | None":
        if values is None or not np.isfinite(values).any():
            return None
        start, end = np.percentile(quantity.to_axis(values[np.isfinite(values)]), [0.5, 99.9])
        if not quantity.logarithmic and 0 < start < end / 10:
            start = 0.0
        return cls(quantity, start, max(end - start, 1e-9))

    def places(self, values: Array) -> Array:
        return np.clip((self.quantity.to_axis(values) - self.start) / self.span, 0, 1)

    def values(self, places: Array) -> Array:
        return self.quantity.from_axis(self.start + self.span * places)

    def counts(self, values: Array) -> Array:
        bins = (self.places(values[~np.isnan(values)]) * _BINS).astype(int)
        return np.bincount(np.minimum(bins, _BINS - 1), minlength=_BINS)


@dataclass(frozen=True, eq=False)
class Bars:
    """The counts before and after filtering, and the limits on this quantity."""

    axis: Axis
    every: Array
    kept: Array
    limits: Limits | None


@dataclass
class _Drag:
    """`ends` are the range's places at the press; those that are `moving` follow the pointer."""

    pressed: float
    ends: Array
    moving: Array
    begun: bool = False


class Histogram(QWidget):
    """Drag to make a range, by an edge to resize it, or within to move it. A click outside it ends it."""

    limited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._bars: Bars | None = None
        self._drag: _Drag | None = None
        self._theme = DARK
        self.setFixedHeight(58)
        self.setMouseTracking(True)
        self.setAccessibleName("Histogram")
        self.setToolTip(
            tooltip("Drag across a range to show only its pairs. Heights go by the root of the count.")
        )

    def show_bars(self, bars: Bars | None) -> None:
        self._bars = bars
        self.update()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._drag = self._drag_from(event.position().x())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x, drag = event.position().x(), self._drag
        if drag is None or self._bars is None:
            whole = self._drag_from(x).moving.all()
            self.setCursor(Qt.CursorShape.OpenHandCursor if whole else Qt.CursorShape.SizeHorCursor)
        elif drag.begun or abs(x - drag.pressed) > _CLICK_SLACK:
            drag.begun, shift = True, (x - drag.pressed) / self._plot.width()
            if drag.moving.all():
                shift = np.clip(shift, -drag.ends[0], 1 - drag.ends[1])
            ends = np.sort(drag.ends + shift * drag.moving).clip(0, 1)
            # A range that reaches an end takes in all beyond it.
            open_ended = (ends[0] < 1e-9, ends[1] > 1 - 1e-9)
            limits = np.where(open_ended, (-np.inf, np.inf), self._bars.axis.values(ends))
            self.limited.emit(None if all(open_ended) else tuple(limits.tolist()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if drag is not None and not drag.begun and drag.ends[0] == drag.ends[1]:
            self.limited.emit(None)

    def paintEvent(self, event: QPaintEvent) -> None:
        bars, theme, plot = self._bars, self._theme, self._plot
        with QPainter(self) as painter:
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            painter.setPen(QColor(theme.muted))
            if bars is None:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No pair here has this value.")
                return
            under = QRectF(plot.left(), plot.bottom() + 1, plot.width(), _LABEL_HEIGHT)
            ticks = bars.axis.values(np.linspace(0, 1, 3))
            for value, alignment in zip(ticks, (_LOWER, Qt.AlignmentFlag.AlignHCenter, _UPPER), strict=True):
                painter.drawText(under, alignment, brief(value))
            painter.fillRect(QRectF(plot.left(), plot.bottom(), plot.width(), 1), QColor(theme.border))
            self._draw_bars(painter, bars)
            if (ends := self._ends) is not None:
                left, right = plot.left() + plot.width() * ends
                wash = QColor(theme.accent)
                wash.setAlpha(40)
                painter.fillRect(QRectF(left, 0, right - left, plot.bottom()), wash)
                painter.setPen(QColor(theme.text))
                painter.drawLines([QLineF(x, 0, x, plot.bottom()) for x in (left, right)])

    def _draw_bars(self, painter: QPainter, bars: Bars) -> None:
        plot, width = self._plot, self._plot.width() / _BINS
        for counts, colour in ((bars.every, self._theme.border), (bars.kept, self._theme.accent)):
            heights = plot.height() * np.sqrt(counts / max(bars.every.max(), 1))
            for index in np.flatnonzero(counts):
                height = max(heights[index], 2)
                bar = QRectF(plot.left() + index * width, plot.bottom() - height, width - 1, height)
                painter.fillRect(bar, QColor(colour))

    @property
    def _plot(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_MARGIN, 2, -_MARGIN, -_LABEL_HEIGHT - 1)

    @property
    def _ends(self) -> Array | None:
        bars = self._bars
        return None if bars is None or bars.limits is None else bars.axis.places(np.array(bars.limits))

    def _drag_from(self, x: float) -> _Drag:
        place, ends = (x - self._plot.left()) / self._plot.width(), self._ends
        if ends is not None:
            gaps = np.abs(ends - place) * self._plot.width()
            if gaps.min() <= _GRIP:
                return _Drag(x, ends, np.arange(2) == np.argmin(gaps))
            if ends[0] < place < ends[1]:
                return _Drag(x, ends, np.ones(2, bool))
        return _Drag(x, np.full(2, place), np.array([False, True]))
