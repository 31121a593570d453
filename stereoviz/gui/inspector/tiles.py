"""The inspector's square images, and grids of them."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from stereoviz.gui.canvas.scene import Colours
from stereoviz.gui.widgets.controls import label, qimage_from, tooltip
from stereoviz.records import Array
from stereoviz.workspace.inspector.close_ups import CLOSE_UP_SCALE
from stereoviz.workspace.inspector.inspection import Inspection

Overlays = Sequence[tuple[Array, QPen]]

_PHOTO_TIP = (
    "The photograph, rotated so that both views can be compared. The square is the patch and the ellipse "
    "is the atom. A dashed ellipse is MVMP's position, before refinement."
)


class ImageTile(QWidget):
    """A square image with a `tag` in its corner. Its overlays have coordinates from 0 to 1."""

    clicked = Signal()

    def __init__(self, tip: str = "", tag: str = "") -> None:
        super().__init__(toolTip=tooltip(tip))
        self.image, self.tag, self.marked = QImage(), tag, False
        self._outlines: Overlays = ()
        self._quarter_turns = 0
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_pixels(self, pixels: Array, quarter_turns: int, outlines: Overlays = ()) -> None:
        """`pixels` are grey or RGB bytes. They are shown rotated clockwise by `quarter_turns`."""
        self.image = qimage_from(pixels)
        self._quarter_turns, self._outlines = quarter_turns, outlines
        self.update()

    def show_patch(self, values: Array, limit: float, quarter_turns: int, outlines: Overlays = ()) -> None:
        """Show whitened values, given row by row. Zero is grey, and `limit` is white."""
        grey = (127.5 * (1 + values / limit)).clip(0, 255).astype(np.uint8)
        self.show_pixels(grey.reshape(round(len(grey) ** 0.5), -1), quarter_turns, outlines)

    def clear(self) -> None:
        self.image, self._outlines, self.marked = QImage(), (), False
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFixedHeight(self.width())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        frame, side = QPainterPath(), self.width()
        frame.addRoundedRect(QRectF(self.rect()), 4, 4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.image.width() > side / 2)
            painter.setClipPath(frame)
            painter.fillRect(self.rect(), self.palette().alternateBase())
            painter.translate(side / 2, side / 2)
            painter.rotate(90 * self._quarter_turns)
            painter.drawImage(QRectF(-side / 2, -side / 2, side, side), self.image)
            for points, pen in self._outlines:
                line = QPolygonF([QPointF(x, y) for x, y in (points - 0.5) * side])
                for stroke in (QPen(QColor(0, 0, 0, 90), pen.widthF() + 1.5), pen):
                    painter.setPen(stroke)
                    painter.drawPolyline(line)
            painter.resetTransform()
            if self.marked:
                painter.strokePath(frame, QPen(QColor(Colours.selection), 4))
            if self.tag:
                self._draw_tag(painter)

    def _draw_tag(self, painter: QPainter) -> None:
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(self.tag) + 10, 17)
        painter.fillRect(box, QColor(0, 0, 0, 150))
        painter.setPen(QColor("white"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self.tag)


class TileGrid(QWidget):
    """A left and a right row of tiles. `columns` are their captions and tips."""

    def __init__(self, columns: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self.tiles = [[ImageTile(tip) for _, tip in columns] for _ in range(2)]
        self.captions = [caption(*column) for column in columns]
        grid = tight_grid(self)
        for line, name in enumerate(("Left", "Right")):
            grid.addWidget(label(name[0], "caption", tip=name), 1 + line, 0)
        for column, heading in enumerate(self.captions):
            for line, widget in enumerate((heading, self.tiles[0][column], self.tiles[1][column])):
                grid.addWidget(widget, line, 1 + column)
            grid.setColumnStretch(1 + column, 1)

    def clear(self) -> None:
        for tile in (*self.tiles[0], *self.tiles[1]):
            tile.clear()


class CloseUpRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.tiles = ImageTile(_PHOTO_TIP, "Left"), ImageTile(_PHOTO_TIP, "Right")
        side_by_side(self, self.tiles)

    def show_inspection(self, inspection: Inspection) -> None:
        pens = QPen(QColor(Colours.selection), 1.8), QPen(QColor("white"), 1, Qt.PenStyle.DashLine)
        for tile, close_up in zip(self.tiles, inspection.close_ups or (None, None), strict=True):
            if close_up is None:
                tile.clear()
            else:
                atoms = list(zip(close_up.outlines, pens, strict=False))[::-1]
                tile.show_pixels(
                    close_up.photo, inspection.quarter_turns, [square(1 / CLOSE_UP_SCALE), *atoms]
                )


def square(width: float, centre: Array | float = 0.5) -> tuple[Array, QPen]:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
    return centre + corners * width / 2, QPen(QColor(255, 255, 255, 230), 1.2)


def caption(text: str = "", tip: str = "") -> QLabel:
    """A small centred label that never widens its panel."""
    widget = label(text, "caption", tip=tip)
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return widget


def tight_grid(owner: QWidget) -> QGridLayout:
    grid = QGridLayout(owner)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(3)
    return grid


def side_by_side(owner: QWidget, widgets: Sequence[QWidget]) -> None:
    grid = tight_grid(owner)
    for column, widget in enumerate(widgets):
        grid.addWidget(widget, 0, column)
        grid.setColumnStretch(column, 1)
