"""The widget that shows a `SphereScene` and moves smoothly between views of it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QAbstractAnimation, QEasingCurve, QPointF, QVariantAnimation, Signal
from PySide6.QtGui import QHideEvent, QImage, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from stereoviz.gui.spheres import lettering
from stereoviz.gui.spheres.canvas import Canvas
from stereoviz.gui.spheres.cloud_stage import Cloud, CloudStage, why_no_cloud
from stereoviz.gui.spheres.layout import Layout
from stereoviz.gui.spheres.lenses import Lens
from stereoviz.gui.spheres.navigation import Navigation
from stereoviz.gui.spheres.picture import Picture, Pointer
from stereoviz.gui.spheres.scene import Side, SphereScene
from stereoviz.gui.spheres.sphere_stage import SphereStage, morphed
from stereoviz.gui.spheres.thinning import Thinning
from stereoviz.records import Array
from stereoviz.workspace.state import same

Stage = SphereStage | CloudStage

_TURN_MS, _MORPH_MS = 380, 600


class SpheresSurface(QWidget):
    """Everything but the mouse and the keys, which `SpheresView` adds."""

    frame_shown = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setMinimumSize(240, 160)
        self.scene = SphereScene()
        self._canvas = Canvas(self, self._draw, self._repaint)
        self._canvas.widget.frameSwapped.connect(self.frame_shown)
        self._backdrop: Picture | None = None
        self._pointer = Pointer()
        self._home = np.array([0.0, 0.0, 1.0])
        self._navigation = self._turn_start = self._turn_goal = Navigation()
        self._batch = self._morph_start = self.scene.batch
        self._thinning: Thinning | None = None
        self._cloud: Cloud | None = None
        self._turning = self._animation(_TURN_MS, self._turn)
        self._morphing = self._animation(_MORPH_MS, self._morph)
        self._restage()

    def show_scene(self, scene: SphereScene) -> None:
        before, self.scene = self.scene, scene
        changed = {name for name, value in vars(scene).items() if not same(value, getattr(before, name))}
        if "marks" in changed:
            marks = scene.marks
            self._thinning = None if marks is None else Thinning.of(marks.left, marks.strength)
        if changed & {"marks", "left", "pose", "projection"}:
            self._cloud = Cloud.of(scene) if scene.projection == "3d" else None
        if changed & {"pose", "linked"}:
            self._go_to(self._turn_goal.following(before, scene), animate=not changed & {"left", "right"})
        if "homes" in changed:
            self._go_to(self._turn_goal.at_home(scene, self._home), animate=False)
        if "batch" in changed:
            self._start_morph()
        if changed:
            self._restage()

    def turn_to(self, left_ray: Array, right_ray: Array) -> None:
        self._go_to(self._turn_goal.facing(left_ray, right_ray))

    def reset_view(self, facing: Array | None = None) -> None:
        """Go back to the first view. Given a left ray, face it at once, and make that the first view."""
        if facing is not None:
            self._home = facing
        self._go_to(self._turn_goal.at_home(self.scene, self._home), animate=facing is None)

    @property
    def navigation(self) -> Navigation:
        """Where the views look or, during a turn, will look."""
        return self._turn_goal

    @navigation.setter
    def navigation(self, goal: Navigation) -> None:
        self._go_to(goal, animate=False)

    @property
    def settled(self) -> bool:
        """Nothing is moving, and the photographs are as sharp as they will be."""
        animations = self._turning, self._morphing
        return self._canvas.sharp and all(a.state() == QAbstractAnimation.State.Stopped for a in animations)

    def screen_position(self, side: Side, ray: Array) -> QPointF | None:
        """Where a ray is drawn, if in sight. In the 3D view, give a point in the left camera's axes."""
        if isinstance(self._stage, CloudStage):
            return QPointF(*self._stage.project(ray)[0])
        point = None if self._stage is None else self._stage.lenses[side].locate(ray)
        return None if point is None else QPointF(*point)

    def render_image(self, width: int, height: int) -> QImage:
        """The view at any size, with type and lines in proportion, and without the pointer or hints."""
        self._canvas.require_size(width, height)
        ratio = min(width / self.width(), height / self.height())
        layout = Layout.of(self.scene, width / ratio, height / ratio, ratio)
        stage = self._stage_in(layout)

        pictures = self._backdrop_of(layout, stage, hints=False), _highlights(stage, Pointer())
        return self._canvas.to_image(self.scene, layout, _lenses(stage), *pictures)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._canvas.widget.setGeometry(self.rect())
        self._restage()

    def showEvent(self, event: QShowEvent) -> None:
        self._restage()

    def hideEvent(self, event: QHideEvent) -> None:
        self._canvas.rest()

    def _go_to(self, goal: Navigation, animate: bool = True) -> None:
        self._turning.stop()
        self._turn_start, self._turn_goal = self._navigation, goal
        if animate and self.isVisible():
            self._turning.start()
        else:
            self._navigation = goal
            self._restage()

    def _turn(self, share: float) -> None:
        self._navigation = self._turn_start.towards(self._turn_goal, share) if share < 1 else self._turn_goal
        self._restage()

    def _start_morph(self) -> None:
        self._morphing.stop()
        start, goal = self._batch, self.scene.batch
        if start is not None and goal is not None and _same_centres(start.left.ray, goal.left.ray):
            self._morph_start = start
            self._morphing.start()
        else:
            self._batch = goal

    def _morph(self, share: float) -> None:
        if self._morph_start is not None and self.scene.batch is not None:
            self._batch = morphed(self._morph_start, self.scene.batch, share)
            self._restage()

    def _animation(self, milliseconds: int, step: Callable[[float], None]) -> QVariantAnimation:
        animation = QVariantAnimation(self)
        animation.setStartValue(0.0)
        animation.setEndValue(1.0)
        animation.setDuration(milliseconds)
        animation.setEasingCurve(QEasingCurve.Type.InOutSine)
        animation.valueChanged.connect(step)
        return animation

    def _restage(self) -> None:
        self._layout = Layout.of(self.scene, self.width(), self.height(), self.devicePixelRatioF())
        self._stage = self._stage_in(self._layout)
        self._canvas.show(self.scene, _lenses(self._stage))
        self._repaint()

    def _stage_in(self, layout: Layout) -> Stage | None:
        scene, navigation = replace(self.scene, batch=self._batch), self._navigation
        if scene.left is None and scene.right is None:
            return None
        if scene.projection != "3d":
            return SphereStage(scene, layout, navigation.lenses(scene, layout), self._thinning)
        if self._cloud is None or scene.pose is None:
            return None
        return CloudStage(scene, layout, self._cloud, scene.pose, navigation.orbit, navigation.shift)

    def _repaint(self) -> None:
        self._backdrop = None
        self._canvas.widget.update()

    def _draw(self) -> None:
        if self._layout.ratio != self.devicePixelRatioF():
            self._restage()
        if self._backdrop is None:
            self._backdrop = self._backdrop_of(self._layout, self._stage, hints=not self.scene.presenting)
        highlights = _highlights(self._stage, self._pointer)
        self._canvas.renderer.draw(self.scene, self._layout, self._backdrop, highlights)

    def _backdrop_of(self, layout: Layout, stage: Stage | None, hints: bool) -> Picture:
        scene = self.scene
        if stage is None:
            text = scene.empty_text if scene.left is None and scene.right is None else why_no_cloud(scene)
            return Picture(sprites=[lettering.message(text, layout, scene.colours, layout.whole)])
        backdrop = stage.backdrop()
        legend = scene.legend if isinstance(stage, SphereStage) else None
        backdrop.sprites += lettering.footer(scene, layout, legend, stage.hint if hints else "")
        return backdrop


def _highlights(stage: Stage | None, pointer: Pointer) -> Picture:
    return Picture() if stage is None else stage.highlights(pointer)


def _lenses(stage: Stage | None) -> dict[Side, Lens]:
    return stage.lenses if isinstance(stage, SphereStage) else {}


def _same_centres(first: Array, second: Array) -> bool:
    return first.shape == second.shape and np.allclose(first, second)
