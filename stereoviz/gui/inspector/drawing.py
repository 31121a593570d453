"""Paints the inspector's images and the outlines on them, at any size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QPen

from stereoviz.gui.canvas.scene import Colours
from stereoviz.records import Array
from stereoviz.workspace.inspector.close_ups import CloseUp
from stereoviz.workspace.inspector.patches import PatchView, epipolar_normals

if TYPE_CHECKING:
    from stereoviz.pursuit.explain import Candidate

# Outlines (..., points, 2), whose coordinates run from 0 to 1 across their image.
Overlays: TypeAlias = Sequence[tuple[Array, QPen]]

# The colours mean what they do on the spheres.
SELECTED = QPen(QColor(Colours.selection), 1.8)
CIRCLE = QPen(QColor(Colours.epipolar), 1.2)
PATCH = QPen(QColor(255, 255, 255, 230), 1.2)
NOT_CHOSEN = QPen(QColor("white"), 1, Qt.PenStyle.DashLine)

_RADIUS = 4
_SHADOW = QColor(0, 0, 0, 90)
# Lines have their pens' widths in an image of this size, and thicken in a larger one.
_USUAL_SIZE = 140


def draw_image(
    painter: QPainter, box: QRectF, image: QImage, overlays: Overlays = (), background: QBrush | None = None
) -> None:
    shape = QPainterPath()
    shape.addRoundedRect(box, _RADIUS, _RADIUS)
    painter.save()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.setClipPath(shape)
    if background is not None:
        painter.fillRect(box, background)
    painter.drawImage(box, image)
    draw_overlays(painter, box, overlays)
    painter.restore()


def draw_overlays(painter: QPainter, box: QRectF, overlays: Overlays) -> None:
    """Each has a dark edge, so that it shows on any image."""
    thickening = max(box.width() / _USUAL_SIZE, 1) ** 0.6
    for outlines, pen in overlays:
        path = QPainterPath()
        for first, *rest in outlines.reshape(-1, *outlines.shape[-2:]) * box.width() + (
            box.left(),
            box.top(),
        ):
            path.moveTo(QPointF(*first))
            for point in rest:
                path.lineTo(QPointF(*point))
        line = QPen(pen)
        line.setWidthF(pen.widthF() * thickening)
        if pen.style() == Qt.PenStyle.SolidLine:
            painter.strokePath(path, QPen(_SHADOW, line.widthF() + 1.5))
        painter.strokePath(path, line)


def draw_frame(painter: QPainter, box: QRectF, width: float) -> None:
    """Mark an image as that of the selected correspondence."""
    shape = QPainterPath()
    shape.addRoundedRect(box, _RADIUS, _RADIUS)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.strokePath(shape, QPen(SELECTED.color(), width))


def draw_tag(painter: QPainter, image: QRectF, text: str, size: int) -> None:
    """A label in the top left corner of an image."""
    set_font(painter, size)
    box = QRectF(image.left(), image.top(), painter.fontMetrics().horizontalAdvance(text) + size, 1.55 * size)
    painter.fillRect(box, QColor(0, 0, 0, 150))
    painter.setPen(QColor("white"))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def set_font(painter: QPainter, size: int, bold: bool = False) -> None:
    font = painter.font()
    font.setPixelSize(size)
    font.setBold(bold)
    painter.setFont(font)


def close_up_overlays(close_up: CloseUp) -> Overlays:
    atoms = list(zip(close_up.atoms, (SELECTED, NOT_CHOSEN), strict=False))[::-1]
    others = (close_up.circle, CIRCLE), (close_up.patch, PATCH)
    return [*((points, pen) for points, pen in others if points is not None), *atoms]


def candidate_overlays(views: Sequence[PatchView], candidate: Candidate, side: int, pen: QPen) -> Overlays:
    """One atom of a pair on its patch, and the epipolar circle of the left atom."""
    atoms, view = (views[0].in_camera(candidate.left), views[1].in_camera(candidate.right)), views[side]
    normal, ellipse = (
        epipolar_normals(view.pose, atoms[0].ray)[side],
        (view.viewport.ellipse(atoms[side]), pen),
    )
    return [ellipse] if normal is None else [(view.viewport.circle(normal), CIRCLE), ellipse]
