"""The lens dialog's pictures: the photograph under a circle that can be dragged, and the sphere."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from stereoviz.gui.spheres.scene import Colours
from stereoviz.records import Array
from stereoviz.sphere.image_circle import Ring

_GRIP = 10


class Fitted(QWidget):
    """An RGB image, as large as fits."""

    def __init__(self, width: int, height: int) -> None:
        super().__init__()
        self.setMinimumSize(width, height)
        self.image = QImage()

    def show_pixels(self, colour: Array | None) -> None:
        self.image = QImage()
        if colour is not None:
            rows, columns = colour.shape[:2]
            self.image = QImage(
                colour.tobytes(), columns, rows, 3 * columns, QImage.Format.Format_RGB888
            ).copy()
        self.update()

    @property
    def box(self) -> QRectF:
        size = self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        return QRectF(QPointF(self.width() - size.width(), self.height() - size.height()) / 2, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            painter.fillRect(self.rect(), QColor(Colours.background))
            if not self.image.isNull():
                painter.drawImage(self.box, self.image)
                self._overlay(painter)

    def _overlay(self, painter: QPainter) -> None:
        """What is drawn over the image."""


class Circled(Fitted):
    """Dragging a circle's line changes its radius, and dragging elsewhere moves both circles."""

    dragged = Signal(object)

    def __init__(self, side: int) -> None:
        super().__init__(side, side)
        self.setMouseTracking(True)
        self.ring: Ring | None = None
        self.file_width = 1
        self._held: tuple[str, Array] | None = None

    def position(self, u: float, v: float) -> QPointF:
        """Where a pixel of the file is drawn."""
        return self.box.topLeft() + QPointF(u + 0.5, v + 0.5) * self._scale

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.ring:
            self._held = self._part_at(self.ring, event), self._pixel(event) - self.ring.centre

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        ring = self.ring
        if ring is None:
            self.unsetCursor()
        elif self._held is None:
            moves = self._part_at(ring, event) == "centre"
            self.setCursor(Qt.CursorShape.SizeAllCursor if moves else Qt.CursorShape.SizeFDiagCursor)
        elif self._held[0] == "centre":
            self.dragged.emit(replace(ring, centre=tuple(self._pixel(event) - self._held[1])))
        elif self._held[0] == "inner":
            self.dragged.emit(replace(ring, inner=min(self._radius(ring, event), ring.outer - 1)))
        else:
            self.dragged.emit(replace(ring, outer=max(self._radius(ring, event), ring.inner + 1)))

    @property
    def _scale(self) -> float:
        return max(self.box.width(), 1) / self.file_width

    def _pixel(self, event: QMouseEvent) -> Array:
        point = (event.position() - self.position(0, 0)) / self._scale
        return np.array([point.x(), point.y()])

    def _radius(self, ring: Ring, event: QMouseEvent) -> float:
        return float(np.hypot(*(self._pixel(event) - ring.centre)))

    def _part_at(self, ring: Ring, event: QMouseEvent) -> str:
        misses = {name: abs(self._radius(ring, event) - getattr(ring, name)) for name in ("outer", "inner")}
        return next((name for name, miss in misses.items() if miss * self._scale < _GRIP), "centre")

    def _overlay(self, painter: QPainter) -> None:
        if self.ring is None:
            return
        centre = self.position(*self.ring.centre)
        for radius, colour in ((self.ring.outer, Colours.selection), (self.ring.inner, Colours.epipolar)):
            for pen in (QPen(QColor(0, 0, 0, 160), 3.5), QPen(QColor(colour), 1.5)):
                painter.setPen(pen)
                painter.drawEllipse(centre, max(radius * self._scale, 2), max(radius * self._scale, 2))
