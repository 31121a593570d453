"""The widget that shows a `SphereScene` and animates its view cameras."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from PySide6.QtCore import QAbstractAnimation, QEasingCurve, QVariantAnimation, Signal
from PySide6.QtGui import QHideEvent, QImage, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from stereoviz.gui.canvas import labels
from stereoviz.gui.canvas.draw_list import DrawList, Pointer
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.navigation import Navigation, initial_navigation
from stereoviz.gui.canvas.point_cloud import PointCloud, PointCloudComposer, why_no_cloud
from stereoviz.gui.canvas.projections import ScreenProjection
from stereoviz.gui.canvas.scene import SphereScene
from stereoviz.gui.canvas.spheres import SphereComposer, morphed
from stereoviz.gui.canvas.surface import GLSurface
from stereoviz.gui.canvas.thinning import Thinning
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.records import Array
from stereoviz.workspace.core.state import same
from stereoviz.workspace.views.tools import SideName

Composer: TypeAlias = SphereComposer | PointCloudComposer

_MOVE_MS, _MORPH_MS = 380, 600


class SceneWidget(QWidget):
    """Everything but the mouse and the keyboard, which `SpheresView` adds."""

    frame_shown = Signal()

    def __init__(self, redraws: RedrawQueue) -> None:
        super().__init__()
        self.setMinimumSize(240, 160)
        self.scene = SphereScene()
        self._surface = GLSurface(self, redraws, self._draw, self._repaint)
        self._surface.widget.frameSwapped.connect(self.frame_shown)
        self._backdrop: DrawList | None = None
        self.pointer = Pointer()
        self._navigation = self._start = self._goal = Navigation()
        self._batch = self._morph_start = self.scene.batch
        self._thinning: Thinning | None = None
        self._cloud: PointCloud | None = None
        self._moving_camera = self._animation(_MOVE_MS, self._move_camera)
        self._morphing = self._animation(_MORPH_MS, self._morph)
        self._recompose()

    def show_scene(self, scene: SphereScene) -> None:
        before, self.scene = self.scene, scene
        changed = {name for name, value in vars(scene).items() if not same(value, getattr(before, name))}
        if "marks" in changed:
            marks = scene.marks
            self._thinning = None if marks is None else Thinning.of(marks.left, marks.strength)
        if changed & {"marks", "left", "pose", "view_mode"}:
            self._cloud = PointCloud.of(scene) if scene.view_mode == "3d" else None
        if changed & {"pose", "linked"}:
            self._go_to(self._goal.following(before, scene), animate=not changed & {"left", "right"})
        if "initial_views" in changed:
            self._go_to(initial_navigation(scene), animate=False)
        if "batch" in changed:
            self._start_morph()
        if changed:
            self._recompose()

    def look_at(self, left_ray: Array, right_ray: Array, zoom: float | None = None) -> None:
        goal, pose = self._goal, self.scene.epipolar_pose
        if zoom is not None:
            goal = replace(goal, left=replace(goal.left, zoom=zoom), right=replace(goal.right, zoom=zoom))
        if self.scene.view_mode == "globe" and pose is not None:
            self._go_to(goal.showing_circle(pose, left_ray, right_ray))
        else:
            self._go_to(goal.facing(left_ray, right_ray))

    def reset_view(self) -> None:
        self._go_to(initial_navigation(self.scene))

    @property
    def navigation(self) -> Navigation:
        """The view cameras or, during an animation, where they will end."""
        return self._goal

    @navigation.setter
    def navigation(self, goal: Navigation) -> None:
        self._go_to(goal, animate=False)

    @property
    def settled(self) -> bool:
        """Whether nothing is moving, and the textures are at their final resolution."""
        animations = self._moving_camera, self._morphing
        return self._surface.sharp and all(a.state() == QAbstractAnimation.State.Stopped for a in animations)

    def render_image(self, width: int, height: int) -> QImage:
        """Render the view at any size, with text and lines in proportion, and no pointer or hints."""
        self._surface.require_size(width, height)
        ratio = min(width / self.width(), height / self.height())
        layout = PaneLayout.of(self.scene, width / ratio, height / ratio, ratio)
        composer = self._composer_for(layout)

        draw_lists = self._backdrop_of(layout, composer, hints=False), _highlights(composer, Pointer())
        return self._surface.to_image(self.scene, layout, _projections(composer), *draw_lists)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._surface.widget.setGeometry(self.rect())
        self._recompose()

    def showEvent(self, event: QShowEvent) -> None:
        self._recompose()

    def hideEvent(self, event: QHideEvent) -> None:
        self._surface.join()

    def _go_to(self, goal: Navigation, animate: bool = True) -> None:
        self._moving_camera.stop()
        self._start, self._goal = self._navigation, goal
        if animate and self.isVisible():
            self._moving_camera.start()
        else:
            self._navigation = goal
            self._recompose()

    def _move_camera(self, fraction: float) -> None:
        self._navigation = self._start.towards(self._goal, fraction) if fraction < 1 else self._goal
        self._recompose()

    def _start_morph(self) -> None:
        self._morphing.stop()
        start, goal = self._batch, self.scene.batch
        if start is not None and goal is not None and _same_centres(start.left.ray, goal.left.ray):
            self._morph_start = start
            self._morphing.start()
        else:
            self._batch = goal

    def _morph(self, fraction: float) -> None:
        if self._morph_start is not None and self.scene.batch is not None:
            self._batch = morphed(self._morph_start, self.scene.batch, fraction)
            self._recompose()

    def _animation(self, milliseconds: int, step: Callable[[float], None]) -> QVariantAnimation:
        animation = QVariantAnimation(self)
        animation.setStartValue(0.0)
        animation.setEndValue(1.0)
        animation.setDuration(milliseconds)
        animation.setEasingCurve(QEasingCurve.Type.InOutSine)
        animation.valueChanged.connect(step)
        return animation

    def _recompose(self) -> None:
        self._layout = PaneLayout.of(self.scene, self.width(), self.height(), self.devicePixelRatioF())
        self.composer = self._composer_for(self._layout)
        self._surface.show(self.scene, _projections(self.composer))
        self._repaint()

    def _composer_for(self, layout: PaneLayout) -> Composer | None:
        scene, navigation = replace(self.scene, batch=self._batch), self._navigation
        if scene.left is None and scene.right is None:
            return None
        if scene.view_mode != "3d":
            return SphereComposer(scene, layout, navigation.projections(scene, layout), self._thinning)
        if self._cloud is None or scene.pose is None:
            return None
        return PointCloudComposer(scene, layout, self._cloud, scene.pose, navigation.orbit, navigation.shift)

    def _repaint(self) -> None:
        self._backdrop = None
        self._surface.widget.update()

    def _draw(self) -> None:
        if self._layout.ratio != self.devicePixelRatioF():
            self._recompose()
        if self._backdrop is None:
            self._backdrop = self._backdrop_of(self._layout, self.composer, hints=not self.scene.presenting)
        highlights = _highlights(self.composer, self.pointer)
        self._surface.renderer.draw(self.scene, self._layout, self._backdrop, highlights)

    def _backdrop_of(self, layout: PaneLayout, composer: Composer | None, hints: bool) -> DrawList:
        scene = self.scene
        if composer is None:
            text = scene.empty_text if scene.left is None and scene.right is None else why_no_cloud(scene)
            return DrawList(sprites=[labels.message(text, layout, scene.colours, layout.whole)])
        backdrop = composer.backdrop()
        legend = scene.legend if isinstance(composer, SphereComposer) else None
        backdrop.sprites += labels.footer(scene, layout, legend, composer.hint if hints else "")
        return backdrop


def _highlights(composer: Composer | None, pointer: Pointer) -> DrawList:
    return DrawList() if composer is None else composer.highlights(pointer)


def _projections(composer: Composer | None) -> dict[SideName, ScreenProjection]:
    return composer.projections if isinstance(composer, SphereComposer) else {}


def _same_centres(first: Array, second: Array) -> bool:
    return first.shape == second.shape and np.allclose(first, second)
