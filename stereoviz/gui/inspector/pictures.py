"""One side of the selected pair: the photograph around it, then its patch, atom and residue."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from stereoviz.gui.panel import label, tooltip
from stereoviz.gui.spheres.scene import Colours
from stereoviz.records import Array
from stereoviz.workspace.inspection import SURROUNDINGS, SidePictures

_PHOTO_TIP = (
    "The photograph around the pair, turned so that both sides can be compared. The square is the patch "
    "and the ellipse the atom. A dashed ellipse is where MVMP put the atom, before it was refined."
)
_TILE_TIPS = {
    "patch": "The patch as MVMP sees it: grey, and whitened so that edges stand out.",
    "atom": "The atom that MVMP chose for this patch, times its coefficient.",
    "residue": "What is left of the patch once this atom, and those chosen before it, are taken away.",
}


class Tile(QWidget):
    """A square picture, with outlines given from 0 to 1 across it."""

    def __init__(self, tip: str) -> None:
        super().__init__(toolTip=tooltip(tip))
        self.image = QImage()
        self._outlines: list[tuple[Array, QPen]] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_picture(self, pixels: Array, outlines: list[tuple[Array, QPen]] | None = None) -> None:
        """`pixels` are bytes, grey or RGB."""
        pixels = np.ascontiguousarray(pixels)
        layout = QImage.Format.Format_RGB888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
        self.image = QImage(pixels.data, pixels.shape[1], len(pixels), pixels.strides[0], layout).copy()
        self._outlines = outlines or []
        self.update()

    def clear(self) -> None:
        self.image, self._outlines = QImage(), []
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFixedHeight(self.width())

    def paintEvent(self, event: QPaintEvent) -> None:
        frame = QPainterPath()
        frame.addRoundedRect(QRectF(self.rect()), 4, 4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(
                QPainter.RenderHint.SmoothPixmapTransform, self.image.width() > self.width() / 2
            )
            painter.setClipPath(frame)
            painter.drawImage(self.rect(), self.image)
            for points, pen in self._outlines:
                polygon = QPolygonF([QPointF(x, y) for x, y in points * self.width()])
                for stroke in (QPen(QColor(0, 0, 0, 90), pen.widthF() + 1.5), pen):
                    painter.setPen(stroke)
                    painter.drawPolygon(polygon)


class SideView(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.photo = Tile(_PHOTO_TIP)
        self.tiles = {name: Tile(tip) for name, tip in _TILE_TIPS.items()}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        grid.addWidget(label(title, "muted"), 0, 0, 1, 3)
        grid.addWidget(self.photo, 1, 0, 1, 3)
        for column, (name, tile) in enumerate(self.tiles.items()):
            caption = label(name, "caption", tip=_TILE_TIPS[name])
            caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
            caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(tile, 2, column)
            grid.addWidget(caption, 3, column)
            grid.setColumnStretch(column, 1)

    def show_side(self, side: SidePictures | None) -> None:
        if side is None:
            for tile in (self.photo, *self.tiles.values()):
                tile.clear()
            return
        square = 0.5 + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / (2 * SURROUNDINGS)
        outlines = [(square, QPen(QColor(255, 255, 255, 170), 1))]
        if not np.array_equal(side.outline, side.mvmp_outline):
            outlines.append((side.mvmp_outline, QPen(QColor("white"), 1, Qt.PenStyle.DashLine)))
        self.photo.show_picture(side.photo, [*outlines, (side.outline, QPen(QColor(Colours.selection), 1.8))])
        # One grey scale for all three, so that the patch is visibly the sum of the others.
        reach = np.abs(side.patch).max()
        for name, tile in self.tiles.items():
            tile.show_picture((127.5 * (1 + getattr(side, name) / reach)).clip(0, 255).astype(np.uint8))
