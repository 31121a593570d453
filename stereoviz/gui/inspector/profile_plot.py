"""The NCC along the epipolar circle, with the places that matter marked on it."""

from itertools import groupby

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from stereoviz.gui.panel import tooltip
from stereoviz.gui.theme import DARK, Theme
from stereoviz.workspace.inspection import Inspection

_TIP = (
    "How alike the patch is to each place on its epipolar circle in the other photograph (NCC; 1 is alike). "
    "Parallax 0° is infinitely far, and more is nearer. One high peak is a sure match. The dotted line is "
    "the least that the search accepts; gaps are flat or masked."
)
_CENTRED = Qt.AlignmentFlag.AlignCenter
_LEGEND_HEIGHT = 16


class ProfilePlot(QWidget):
    def __init__(self) -> None:
        super().__init__(toolTip=tooltip(_TIP))
        self.setFixedHeight(142)
        self.marks: dict[str, tuple[float, float]] = {}
        """Each marked place's parallax in degrees, and its NCC."""
        self._curve = np.empty((0, 2))
        self._least = np.nan
        self._theme = DARK

    def show_inspection(self, inspection: Inspection, theme: Theme) -> None:
        self._theme, self._curve, self.marks = theme, np.empty((0, 2)), {}
        if (profile := inspection.profile) is not None:
            x, y = np.degrees(profile.parallax), profile.ncc
            self._curve = np.column_stack([x, y])
            self._least = next(check.limit for check in profile.checks if check.name == "best")
            for name, place in zip(("MVMP", "refined"), np.degrees(inspection.places), strict=False):
                self.marks[name] = place, np.interp(place, x, y)
            if profile.partner is not None and not inspection.places:
                self.marks["best"] = tuple(self._curve[np.nanargmax(y)])
            if profile.runner_up is not None:
                self.marks["runner-up"] = tuple(self._curve[profile.runner_up])
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self._curve):
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            self._draw_axes(painter)
            painter.setPen(QPen(QColor(self._theme.accent), 1.5))
            for known, run in groupby(self._curve, lambda point: np.isfinite(point[1])):
                if known:
                    painter.drawPolyline(QPolygonF([self._at(*point) for point in run]))
            self._draw_marks(painter)

    @property
    def _box(self) -> QRectF:
        return QRectF(self.rect()).adjusted(20, _LEGEND_HEIGHT + 8, -8, -30)

    @property
    def _span(self) -> tuple[float, float]:
        places = [*self._curve[[0, -1], 0], *(place for place, _ in self.marks.values())]
        return min(places), max(places)

    def _at(self, parallax: float, ncc: float) -> QPointF:
        box, (low, high) = self._box, self._span
        across = (parallax - low) / max(high - low, 1e-9)
        return QPointF(box.left() + across * box.width(), box.top() + (1 - ncc) / 2 * box.height())

    def _draw_axes(self, painter: QPainter) -> None:
        box, (low, high), muted = self._box, self._span, QColor(self._theme.muted)
        for ncc, text in ((-1, "−1"), (0, "0"), (1, "1")):
            painter.setPen(QColor(self._theme.border))
            painter.drawLine(self._at(low, ncc), self._at(high, ncc))
            painter.setPen(muted)
            painter.drawText(QRectF(0, self._at(low, ncc).y() - 8, 18, 16), _CENTRED, text)
        step = next(step for step in (1, 2, 5, 10, 20, 50) if (high - low) / step < 7)
        for degrees in range(0, int(high) + 1, step):
            painter.drawText(
                QRectF(self._at(degrees, 0).x() - 20, box.bottom() + 1, 40, 14), _CENTRED, f"{degrees}°"
            )
        below = QRectF(box.left(), box.bottom() + 15, box.width(), 15)
        painter.drawText(below, _CENTRED, "parallax (far → near)")
        painter.drawText(QRectF(0, 0, 30, _LEGEND_HEIGHT), Qt.AlignmentFlag.AlignVCenter, "NCC")
        painter.setPen(QPen(muted, 1, Qt.PenStyle.DotLine))
        painter.drawLine(self._at(low, self._least), self._at(high, self._least))

    def _draw_marks(self, painter: QPainter) -> None:
        legend_x = 44.0
        for name, (place, ncc) in self.marks.items():
            if name == "MVMP":
                painter.setPen(QPen(QColor(self._theme.text), 1, Qt.PenStyle.DashLine))
                painter.drawLine(self._at(place, -1), self._at(place, 1))
                painter.drawLine(QPointF(legend_x, 2), QPointF(legend_x, _LEGEND_HEIGHT - 2))
            else:
                colour = QColor(self._theme.series[3 if name == "runner-up" else 1])
                painter.setPen(QPen(colour, 1.8))
                painter.setBrush(Qt.BrushStyle.NoBrush if name == "runner-up" else colour)
                for centre in (self._at(place, np.nan_to_num(ncc)), QPointF(legend_x, _LEGEND_HEIGHT / 2)):
                    painter.drawEllipse(centre, 3.2, 3.2)
            painter.setPen(QColor(self._theme.muted))
            painter.drawText(QRectF(legend_x + 8, 0, 90, _LEGEND_HEIGHT), Qt.AlignmentFlag.AlignVCenter, name)
            legend_x += painter.fontMetrics().horizontalAdvance(name) + 26
