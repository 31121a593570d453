"""The spheres under the mouse and the keys."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QNativeGestureEvent, QSinglePointEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from stereoviz.geometry.rays import angle_between, unit
from stereoviz.gui.spheres.navigation import Navigation
from stereoviz.gui.spheres.picture import Pointer
from stereoviz.gui.spheres.scene import NO_ROW, SIDES, Side, SphereScene
from stereoviz.gui.spheres.surface import SpheresSurface
from stereoviz.records import Array

_CLICK_SLACK = 4
_ZOOM_STEP = 1.25
_WHEEL_NOTCH = 120
_KEY_DRAG = 40
_DABS_PER_RADIUS = 3
_TURN_KEYS = {
    Qt.Key.Key_Left: (1, 0),
    Qt.Key.Key_Right: (-1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ZOOM_KEYS = {Qt.Key.Key_Plus: _ZOOM_STEP, Qt.Key.Key_Equal: _ZOOM_STEP, Qt.Key.Key_Minus: 1 / _ZOOM_STEP}


@dataclass
class _Press:
    button: Qt.MouseButton
    last: Array
    dragging: bool = False


class SpheresView(SpheresSurface):
    """Dragging or the arrow keys turn; the wheel, a pinch or + and − zoom; Home goes back."""

    picked = Signal(int)
    """The row of the marks that was clicked, or -1."""
    hovered = Signal(int)
    pointed = Signal(str, object)
    """Side and ray of a click with the point tool."""
    painted = Signal(str, object)
    """Side and rays (n, 3) of a finished stroke with the paint tool, a third of the brush's radius apart."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Spheres")
        self._press: _Press | None = None
        self._side: Side = "left"

    def show_scene(self, scene: SphereScene) -> None:
        before = self.scene
        super().show_scene(scene)
        if scene.marks is not before.marks or (scene.tool, scene.projection) != (
            before.tool,
            before.projection,
        ):
            self._hover(self._pointer.point)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._press is not None:
            return
        point = _point(event)
        self._press, self._side = _Press(event.button(), point), self._side_at(point)
        under = None if self._stage is None else self._stage.ray_at(point)
        if self.scene.tool == "paint" and event.button() == Qt.MouseButton.LeftButton and under is not None:
            self._point_at(Pointer(point, stroke=(under[0], under[1][None])))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, press = _point(event), self._press
        if press is not None and not event.buttons() & press.button and self._pointer.stroke is None:
            # A dialog or a menu took the release.
            press = self._press = None
        if press is None:
            self._side = self._side_at(point)
            self._hover(point)
        elif self._pointer.stroke is not None:
            self._extend_stroke(point, *self._pointer.stroke)
        elif press.dragging or np.hypot(*(point - press.last)) > _CLICK_SLACK:
            drag, press.last, press.dragging = point - press.last, point, True
            self._hover(None)
            if self.scene.projection == "3d" and press.button != Qt.MouseButton.LeftButton:
                self._go_to(self._steady.slid(self._layout, drag), animate=False)
            else:
                self._drag(drag)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, stroke, point = self._press, self._pointer.stroke, _point(event)
        if press is None or event.button() != press.button:
            return
        self._press = None
        self._point_at(replace(self._pointer, stroke=None))
        self._hover(point)
        if stroke is not None:
            self.painted.emit(*stroke)
        elif press.button == Qt.MouseButton.LeftButton and not press.dragging and self._stage is not None:
            if self._selecting:
                self.picked.emit(self._pointer.row)
            elif self.scene.tool == "point" and (under := self._stage.ray_at(point)) is not None:
                self.pointed.emit(*under)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click set the spheres turning, so a second pick would land on something else.
        if not self._selecting or self._steady is self._navigation:
            self.mousePressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom_at(_point(event), _ZOOM_STEP ** (event.angleDelta().y() / _WHEEL_NOTCH))

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self._zoom_at(_point(event), 1 + event.value())
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _TURN_KEYS:
            self._drag(_KEY_DRAG * np.array(_TURN_KEYS[key]))
        elif key in _ZOOM_KEYS:
            self._zoom(_ZOOM_KEYS[key], None)
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_0):
            self.reset_view()
        else:
            super().keyPressEvent(event)

    @property
    def _selecting(self) -> bool:
        return self.scene.tool == "select" or self.scene.projection == "3d"

    @property
    def _steady(self) -> Navigation:
        """The view on screen, but in the axes that a turn under way would end in."""
        now, goal = self._navigation, self._turn_goal
        return now if now is goal else replace(now, right=replace(now.right, base=goal.right.base))

    def _side_at(self, point: Array) -> Side:
        return SIDES[int(np.argmin([np.hypot(*(point - pane.centre)) for pane in self._layout.panes]))]

    def _drag(self, drag: Array) -> None:
        before = self._steady
        after = before.dragged(self.scene, self._layout, self._side, drag)
        self._go_to(after.realigned(self.scene, self._side, before), animate=False)

    def _zoom_at(self, point: Array, factor: float) -> None:
        self._side = self._side_at(point)
        self._zoom(factor, point)
        self._hover(point)

    def _zoom(self, factor: float, about: Array | None) -> None:
        self._go_to(self._steady.zoomed(self.scene, self._layout, self._side, factor, about), animate=False)

    def _go_to(self, goal: Navigation, animate: bool = True) -> None:
        super()._go_to(goal, animate)
        if animate:
            self._hover(None)

    def _hover(self, point: Array | None) -> None:
        stage = self._stage
        row = stage.row_at(point) if stage is not None and point is not None and self._selecting else NO_ROW
        self._point_at(replace(self._pointer, point=point, row=row))

    def _extend_stroke(self, point: Array, side: Side, rays: Array) -> None:
        under = None if self._stage is None else self._stage.ray_at(point)
        if under is not None and under[0] == side:
            angle = float(angle_between(rays[-1], under[1]))
            step = self.scene.brush_radius / _DABS_PER_RADIUS
            along = step * np.arange(1, int(angle / step) + 1)[:, None]
            rays = np.vstack([rays, unit(np.sin(angle - along) * rays[-1] + np.sin(along) * under[1])])
        self._point_at(Pointer(point, stroke=(side, rays)))

    def _point_at(self, pointer: Pointer) -> None:
        before, self._pointer = self._pointer, pointer
        if self._press is not None and self._press.dragging:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif not self._selecting:
            self.setCursor(Qt.CursorShape.CrossCursor)
        else:
            self.setCursor(
                Qt.CursorShape.ArrowCursor if pointer.row == NO_ROW else Qt.CursorShape.PointingHandCursor
            )
        if pointer.row != before.row or self._is_followed(pointer) or self._is_followed(before):
            self._canvas.widget.update()
        if pointer.row != before.row:
            self.hovered.emit(pointer.row)

    def _is_followed(self, pointer: Pointer) -> bool:
        """Whether something is drawn at the pointer, so that its every move needs a frame."""
        scene = self.scene
        if pointer.point is None or pointer.row != NO_ROW or self._stage is None:
            return False
        follows = scene.tool == "paint" or (scene.follow_pointer and scene.pose is not None)
        return pointer.stroke is not None or (follows and self._stage.ray_at(pointer.point) is not None)


def _point(event: QSinglePointEvent) -> Array:
    return np.array([event.position().x(), event.position().y()])
