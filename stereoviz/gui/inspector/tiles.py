"""The inspector's square images, and grids of them."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from stereoviz.gui.inspector.drawing import Overlays, close_up_overlays, draw_frame, draw_image, draw_tag
from stereoviz.gui.widgets.controls import label, qimage_from, tooltip
from stereoviz.records import Array
from stereoviz.workspace.inspector.inspection import Inspection
from stereoviz.workspace.inspector.patches import PatchView

_PHOTO_TIP = (
    "The photograph, rotated so that both views can be compared. The white outline is the patch, the ellipse "
    "is the atom, and the blue line is its epipolar circle. A dashed ellipse is MVMP's position, before "
    "refinement."
)
_PATCH_PIXELS = 128


class ImageTile(QWidget):
    """A square image with a `tag` in its corner."""

    clicked = Signal()

    def __init__(self, tip: str = "", tag: str = "") -> None:
        super().__init__(toolTip=tooltip(tip))
        self.image, self.tag, self.marked = QImage(), tag, False
        self._overlays: Overlays = ()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_pixels(self, pixels: Array, overlays: Overlays = ()) -> None:
        self.image, self._overlays = qimage_from(pixels), overlays
        self.update()

    def show_patch(self, view: PatchView, values: Array, limit: float, overlays: Overlays = ()) -> None:
        self.show_pixels(view.image(values, limit, _PATCH_PIXELS), overlays)

    def clear(self) -> None:
        self.image, self._overlays, self.marked = QImage(), (), False
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFixedHeight(self.width())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(0, 0, self.width(), self.width())
        with QPainter(self) as painter:
            draw_image(painter, box, self.image, self._overlays, self.palette().alternateBase())
            if self.marked:
                draw_frame(painter, box.adjusted(1, 1, -1, -1), 2)
            if self.tag:
                draw_tag(painter, box, self.tag, max(11, self.width() // 20))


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
        for tile, close_up in zip(self.tiles, inspection.close_ups or (None, None), strict=True):
            if close_up is None:
                tile.clear()
            else:
                tile.show_pixels(close_up.photo, close_up_overlays(close_up))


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
