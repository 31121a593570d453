"""Mouse and keyboard control of the spheres."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QNativeGestureEvent, QSinglePointEvent, QWheelEvent

from stereoviz.geometry.rays import angle_between, unit
from stereoviz.gui.canvas.divider import divider_position, is_on_divider
from stereoviz.gui.canvas.draw_list import Pointer
from stereoviz.gui.canvas.navigation import Navigation
from stereoviz.gui.canvas.projections import ScreenProjection
from stereoviz.gui.canvas.scene import NO_ROW, SIDES, SphereScene
from stereoviz.gui.canvas.scene_3d import Composer3D
from stereoviz.gui.canvas.scene_widget import SceneWidget
from stereoviz.gui.canvas.spheres import SphereComposer
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.records import Array
from stereoviz.workspace.views.tools import SideName

_DRAG_THRESHOLD = 4
_ZOOM_STEP = 1.25
_WHEEL_NOTCH = 120
_KEY_DRAG = 40
_KEY_DIVIDER_STEP = 0.05
_DABS_PER_RADIUS = 3
_ROTATE_KEYS = {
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
    divided: ScreenProjection | None = None
    """The sphere whose divider is held."""


class SpheresView(SceneWidget):
    """Dragging or the arrow keys rotate. The wheel, a pinch or + and − zoom. Home resets the view."""

    picked = Signal(int)
    """The row of the marks that was clicked, or -1."""
    pointed = Signal(str, object)
    """Side and ray of a click with the point tool or the measuring tool."""
    cloud_pointed = Signal(int)
    """The row of the point cloud that was clicked with the measuring tool."""
    painted = Signal(str, object)
    """Side and rays (n, 3) of a finished stroke with the paint tool, a third of the brush's radius apart."""
    divider_moved = Signal(float)
    """The position to which the divider was dragged, or moved by Shift and an arrow key."""

    def __init__(self, redraws: RedrawQueue) -> None:
        super().__init__(redraws)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Spheres")
        self._press: _Press | None = None
        self._side: SideName = "left"

    def show_scene(self, scene: SphereScene) -> None:
        before = self.scene
        super().show_scene(scene)
        if scene.marks is not before.marks or (scene.tool, scene.view_mode) != (
            before.tool,
            before.view_mode,
        ):
            self._hover(self.pointer.point)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._press is not None:
            return
        point = _point(event)
        self._press, self._side = (
            _Press(event.button(), point, divided=self._divided_at(point)),
            self._side_at(point),
        )
        under = None if self.composer is None else self.composer.ray_at(point)
        if (
            self.scene.tool == "paint"
            and not self._selecting
            and event.button() == Qt.MouseButton.LeftButton
            and under is not None
        ):
            self._point_at(Pointer(point, stroke=(under[0], under[1][None])))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, press = _point(event), self._press
        if press is not None and not event.buttons() & press.button and self.pointer.stroke is None:
            # A dialog or a menu took the release.
            press = self._press = None
        if press is None:
            self._side = self._side_at(point)
            self._hover(point)
        elif press.divided is not None:
            self.divider_moved.emit(divider_position(press.divided, point))
        elif self.pointer.stroke is not None:
            self._extend_stroke(point, *self.pointer.stroke)
        elif press.dragging or np.hypot(*(point - press.last)) > _DRAG_THRESHOLD:
            drag, press.last, press.dragging = point - press.last, point, True
            self._hover(None)
            if (
                self.scene.view_mode == "3d"
                and self.scene.overview
                and press.button != Qt.MouseButton.LeftButton
            ):
                self._go_to(self._current.panned(self._layout, drag), animate=False)
            else:
                self._drag(drag)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, stroke, point = self._press, self.pointer.stroke, _point(event)
        if press is None or event.button() != press.button:
            return
        self._press = None
        self._point_at(replace(self.pointer, stroke=None))
        self._hover(point)
        if stroke is not None:
            self.painted.emit(*stroke)
        elif press.button == Qt.MouseButton.LeftButton and not press.dragging and self.composer is not None:
            if self._selecting:
                self.picked.emit(self.pointer.row)
            elif self.scene.tool != "paint" and (under := self.composer.ray_at(point)) is not None:
                self.pointed.emit(*under)
            elif (
                isinstance(self.composer, Composer3D)
                and (row := self.composer.cloud_row_at(point)) is not None
            ):
                self.cloud_pointed.emit(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click started an animation, so a second pick would hit something else.
        if not self._selecting or self._current is self._navigation:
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
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if shifted and key in _ROTATE_KEYS and self.scene.divider is not None:
            position = self.scene.divider.position - _KEY_DIVIDER_STEP * _ROTATE_KEYS[key][0]
            self.divider_moved.emit(min(max(position, 0.0), 1.0))
        elif key in _ROTATE_KEYS:
            self._drag(_KEY_DRAG * np.array(_ROTATE_KEYS[key]))
        elif key in _ZOOM_KEYS:
            self._zoom(_ZOOM_KEYS[key], None)
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_0):
            self.reset_view()
        else:
            super().keyPressEvent(event)

    @property
    def _selecting(self) -> bool:
        return self.scene.tool == "select" or (self.scene.view_mode == "3d" and self.scene.tool != "measure")

    @property
    def _current(self) -> Navigation:
        """The cameras on screen, but in the axes in which a running animation will end."""
        now, goal = self._navigation, self._goal
        return now if now is goal else replace(now, right=replace(now.right, base=goal.right.base))

    def _side_at(self, point: Array) -> SideName:
        return SIDES[int(np.argmin([np.hypot(*(point - pane.centre)) for pane in self._layout.panes]))]

    def _divided_at(self, point: Array | None) -> ScreenProjection | None:
        """The sphere whose divider is under the point."""
        divider = self.scene.divider
        if point is None or divider is None or not isinstance(self.composer, SphereComposer):
            return None
        projections = self.composer.projections.values()
        return next((each for each in projections if is_on_divider(divider, each, point)), None)

    def _drag(self, drag: Array) -> None:
        before = self._current
        after = before.dragged(self.scene, self._layout, self._side, drag)
        self._go_to(after.realigned(self.scene, self._side, before), animate=False)

    def _zoom_at(self, point: Array, factor: float) -> None:
        self._side = self._side_at(point)
        self._zoom(factor, point)
        self._hover(point)

    def _zoom(self, factor: float, about: Array | None) -> None:
        self._go_to(self._current.zoomed(self.scene, self._layout, self._side, factor, about), animate=False)

    def _go_to(self, goal: Navigation, animate: bool = True) -> None:
        super()._go_to(goal, animate)
        if animate:
            self._hover(None)

    def _hover(self, point: Array | None) -> None:
        composer = self.composer
        row = (
            composer.row_at(point)
            if composer is not None and point is not None and self._selecting
            else NO_ROW
        )
        self._point_at(replace(self.pointer, point=point, row=row))

    def _extend_stroke(self, point: Array, side: SideName, rays: Array) -> None:
        under = None if self.composer is None else self.composer.ray_at(point)
        if under is not None and under[0] == side:
            angle = float(angle_between(rays[-1], under[1]))
            step = self.scene.brush_radius / _DABS_PER_RADIUS
            along = step * np.arange(1, int(angle / step) + 1)[:, None]
            rays = np.vstack([rays, unit(np.sin(angle - along) * rays[-1] + np.sin(along) * under[1])])
        self._point_at(Pointer(point, stroke=(side, rays)))

    def _point_at(self, pointer: Pointer) -> None:
        before, self.pointer = self.pointer, pointer
        if self._press is not None and self._press.dragging:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif self._divided_at(pointer.point) is not None:
            self.setCursor(Qt.CursorShape.SplitHCursor)
        elif not self._selecting:
            self.setCursor(Qt.CursorShape.CrossCursor)
        else:
            self.setCursor(
                Qt.CursorShape.ArrowCursor if pointer.row == NO_ROW else Qt.CursorShape.PointingHandCursor
            )
        if pointer.row != before.row or self._is_followed(pointer) or self._is_followed(before):
            self._surface.widget.update()

    def _is_followed(self, pointer: Pointer) -> bool:
        """Whether something is drawn at the pointer, so that every move needs a new frame."""
        scene = self.scene
        if pointer.point is not None and scene.readout is not None:
            return True
        if pointer.point is None or pointer.row != NO_ROW or not isinstance(self.composer, SphereComposer):
            return False
        follows = scene.tool == "paint" or (scene.follow_pointer and scene.pose is not None)
        return pointer.stroke is not None or (follows and self.composer.ray_at(pointer.point) is not None)


def _point(event: QSinglePointEvent) -> Array:
    return np.array([event.position().x(), event.position().y()])
