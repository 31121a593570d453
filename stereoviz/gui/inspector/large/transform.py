"""Animates the transform Q: a grid is carried from the left atom to the right one."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from stereoviz.geometry.epipolar import parallax
from stereoviz.gui.inspector.atoms_page import depth_text
from stereoviz.gui.inspector.drawing import CIRCLE, SELECTED, draw_image, draw_overlays, draw_tag
from stereoviz.gui.inspector.large.animated_page import WIDTH, AnimatedPage, between, eased
from stereoviz.gui.widgets.controls import qimage_from
from stereoviz.matching.pairs import Pairs
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inspector.geometry import AtomPicture
from stereoviz.workspace.inspector.inspection import Inspection, inspection_target
from stereoviz.workspace.matching.quantities import dictionary_scales

_TITLE = "An atom correspondence is one feature, seen in both photographs"
_EXPLANATION = (
    "An atom (the ellipse) is a small ridge with a position, an orientation, a width and a length. Two atoms "
    "define the transform Q, which carries the grid from the left one to the right one."
)
_SECONDS = 3.5
_START, _ARRIVAL = 0.25, 0.9
_PHOTO, _GLOBE, _WAVEFORM, _TOP = 372, 200, 112, 36
_MIDDLE_GAP = 56
_GRID = QPen(QColor(255, 255, 255, 215), 0.6)
_HIDDEN_CIRCLE = QPen(CIRCLE.color(), 1.0, Qt.PenStyle.DashLine)
_RING = 0.035 * np.stack([np.cos(np.linspace(0, 2 * np.pi, 25)), np.sin(np.linspace(0, 2 * np.pi, 25))], -1)


class TransformAnimation(AnimatedPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, _TITLE, _EXPLANATION, _SECONDS)
        self._inspection = Inspection()
        self._correspondence: Pairs | None = None
        self._images: list[tuple[QImage, ...]] = []
        self.watch(lambda state: state[Inspection].atom_pictures, self._show)

    def caption_text(self) -> str:
        return "" if self._correspondence is None else describe_transform(self._correspondence)

    def draw(self, painter: QPainter) -> None:
        if self._correspondence is None:
            return
        pictures, boxes = self._inspection.atom_pictures, (_photo_box(0), _photo_box(1))
        for side, close_up in enumerate(filter(None, self._inspection.close_ups)):
            circle = [] if close_up.circle is None else [(close_up.circle, CIRCLE)]
            draw_image(painter, boxes[side], self._images[side][0], circle)
            draw_tag(painter, boxes[side], ("Left", "Right")[side], 17)
            self._draw_globe(painter, side, pictures[side])
            self._draw_waveform(painter, side, self._correspondence)
        self._draw_arrow(painter, *boxes)
        left, right = pictures
        painter.setClipRect(boxes[0].united(boxes[1]))
        draw_overlays(painter, boxes[1], [(right.ellipse, SELECTED)])
        for moved in (0.0, eased(self.position, _START, _ARRIVAL)):
            grid, ellipse = (
                start + moved * (end - start)
                for start, end in ((left.grid, right.grid), (left.ellipse, right.ellipse))
            )
            draw_overlays(painter, between(*boxes, moved), [(grid, _GRID), (ellipse, SELECTED)])

    def _draw_globe(self, painter: QPainter, side: int, picture: AtomPicture) -> None:
        box, globe, disc = (
            QRectF(side * (WIDTH - _GLOBE), _TOP, _GLOBE, _GLOBE),
            picture.globe,
            QPainterPath(),
        )
        disc.addEllipse(box)
        painter.save()
        painter.setClipPath(disc)
        painter.drawImage(box, self._images[side][1])
        painter.restore()
        # The outline hides the steps of the clipped edge.
        painter.strokePath(disc, QPen(QColor(self.theme.panel), 2))
        circle = zip(globe.circle or (), (QPen(CIRCLE.color(), 1.8), _HIDDEN_CIRCLE), strict=False)
        draw_overlays(painter, box, [*circle, (globe.point + _RING, SELECTED)])
        heading = QRectF(box.left(), 6, _GLOBE, _TOP - 10)
        self.text(painter, heading, f"{('Left', 'Right')[side]} sphere", 17, self.theme.text, bold=True)
        if globe.circle is not None:
            self.text(
                painter, heading.translated(0, _TOP + _GLOBE - 6), "epipolar circle", 15, self.theme.accent
            )

    def _draw_waveform(self, painter: QPainter, side: int, correspondence: Pairs) -> None:
        left = side * (WIDTH - _GLOBE) + (_GLOBE - _WAVEFORM) / 2
        box = QRectF(left, _TOP + _PHOTO - _WAVEFORM - 4, _WAVEFORM, _WAVEFORM)
        draw_image(painter, box, self._images[side][2])
        draw_tag(painter, box, "The atom", 13)
        alpha, beta = dictionary_scales(
            (correspondence.left, correspondence.right)[side], correspondence.origin.pitch
        )
        below = QRectF(box.left(), box.bottom(), _WAVEFORM, 28)
        self.text(painter, below, f"α = {alpha:.1f}, β = {beta:.1f}", 15, self.theme.muted)

    def _draw_arrow(self, painter: QPainter, left: QRectF, right: QRectF) -> None:
        start, end = (QPointF(box.center().x(), _TOP / 2) for box in (left, right))
        middle, arrow = (start + end) / 2, QPainterPath(start)
        arrow.lineTo(middle - QPointF(22, 0))
        arrow.moveTo(middle + QPointF(22, 0))
        arrow.lineTo(end)
        arrow.moveTo(end - QPointF(10, 6))
        arrow.lineTo(end)
        arrow.lineTo(end - QPointF(10, -6))
        painter.strokePath(arrow, QPen(QColor(self.theme.text), 2))
        self.text(
            painter, QRectF(middle, middle).adjusted(-20, -14, 20, 12), "Q", 22, self.theme.text, bold=True
        )

    def _show(self, pictures: tuple[AtomPicture, ...]) -> None:
        self._inspection, target = self.workspace.state[Inspection], inspection_target(self.workspace.state)
        self._correspondence = target.correspondence if target and pictures else None
        self._images = [
            tuple(map(qimage_from, (close_up.photo, picture.globe.photo, picture.waveform)))
            for close_up, picture in zip(filter(None, self._inspection.close_ups), pictures, strict=False)
        ]
        if pictures:
            self.play()
        else:
            self.seek(0)


def describe_transform(correspondence: Pairs) -> str:
    left, right, pose = correspondence.left, correspondence.right, correspondence.pose
    width, length = left.alpha / right.alpha, left.beta / right.beta
    shape = f"its width by {width:.2f} and its length by {length:.2f}"
    error = f"{np.degrees(correspondence.error):.3f}°"
    if pose.rotation_only:
        return f"Q rotates the atom, and scales {shape}. It lands {error} from where the pose puts it."
    shift = np.degrees(parallax(pose, left.ray, right.ray))
    text = f"Q moves the atom {shift:.1f}° along the epipolar circle, and scales {shape}."
    if correspondence.depth is not None and np.isfinite(correspondence.depth):
        text += f" That shift, the disparity, gives a depth of {depth_text(correspondence)}."
    return f"{text} The epipolar error is {error}."


def _photo_box(side: int) -> QRectF:
    return QRectF((WIDTH + _MIDDLE_GAP) / 2 - (1 - side) * (_PHOTO + _MIDDLE_GAP), _TOP, _PHOTO, _PHOTO)
