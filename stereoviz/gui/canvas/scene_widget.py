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
from stereoviz.gui.canvas.eye import Eye, Site
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.navigation import Navigation, initial_navigation
from stereoviz.gui.canvas.opengl.surface import GLSurface
from stereoviz.gui.canvas.projections import ScreenProjection
from stereoviz.gui.canvas.scene import Marks, SphereScene
from stereoviz.gui.canvas.scene_3d import Composer3D, site_of, why_nothing_in_3d
from stereoviz.gui.canvas.spheres import SphereComposer, morphed
from stereoviz.gui.canvas.thinning import Thinning
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.records import Array
from stereoviz.workspace.core.state import same
from stereoviz.workspace.views.models import CloudModel
from stereoviz.workspace.views.tools import SideName

Composer: TypeAlias = SphereComposer | Composer3D

_MOVE_MS, _MORPH_MS, _FLIGHT_MS = 380, 600, 700
_REST_MS = 200
# The orbit faces a selection from this far aside, so that its rays do not point at the eye.
_ASIDE = 0.6


class SceneWidget(QWidget):
    """Everything but the mouse and the keyboard, which `SpheresView` adds."""

    frame_shown = Signal()

    def __init__(self, redraws: RedrawQueue) -> None:
        super().__init__()
        self.setMinimumSize(240, 160)
        self.scene = SphereScene()
        self._surface = GLSurface(self, redraws, self._draw, self._repaint)
        self._surface.widget.frameSwapped.connect(self.frame_shown)
        self._titles_covered = False
        self._backdrop: DrawList | None = None
        self.pointer = Pointer()
        self._navigation = self._start = self._goal = Navigation()
        self._batch = self._morph_start = self.scene.batch
        self._thinning: Thinning | None = None
        self._thinned: tuple[Marks, Thinning] | None = None
        self._site: Site | None = None
        self._immersion = self._flight_start = 0.0
        self._redraws = redraws
        self._flying = self._animation(_FLIGHT_MS, self._fly)
        self._moving_camera = self._animation(_MOVE_MS, self._move_camera)
        self._morphing = self._animation(_MORPH_MS, self._morph)
        self._recompose()

    def show_scene(self, scene: SphereScene) -> None:
        before, self.scene = self.scene, scene
        changed = {name for name, value in vars(scene).items() if not same(value, getattr(before, name))}
        if "marks" in changed:
            self._thinning = None if scene.marks is None else self._thinning_of(scene.marks)
        if changed & {"marks", "model", "model_scale", "initial_views", "pose", "view_mode"}:
            self._site = site_of(scene) if scene.view_mode == "3d" else None
        if "overview" in changed:
            self._start_flight(animate="view_mode" not in changed)
        if changed & {"glide", "model"}:
            self._note_motion()
        if changed & {"pose", "linked"}:
            self._go_to(self._goal.following(before, scene), animate=not changed & {"left", "right"})
        if "initial_views" in changed:
            self._go_to(initial_navigation(scene), animate=False)
        if "batch" in changed:
            self._start_morph()
        if changed:
            self._recompose()

    def set_titles_covered(self, covered: bool) -> None:
        if covered != self._titles_covered:
            self._titles_covered = covered
            self._recompose()

    def look_at(self, left_ray: Array, right_ray: Array, zoom: float | None = None) -> None:
        goal, pose = self._goal, self.scene.epipolar_pose
        if zoom is not None:
            goal = replace(goal, left=replace(goal.left, zoom=zoom), right=replace(goal.right, zoom=zoom))
        if self.scene.view_mode == "globe" and pose is not None and zoom is None:
            goal = goal.showing_circle(pose, left_ray, right_ray)
        else:
            goal = goal.facing(left_ray, right_ray)
        composer = self.composer
        if isinstance(composer, Composer3D) and self.scene.overview and composer.selection_faces_away:
            goal = replace(goal, orbit=replace(goal.orbit, lon=goal.left.lon + _ASIDE))
        self._go_to(goal)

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
        animations = self._moving_camera, self._morphing, self._flying
        sharp = self._surface.sharp and self._come_to_rest not in self._redraws
        return sharp and all(a.state() == QAbstractAnimation.State.Stopped for a in animations)

    def render_image(self, width: int, height: int) -> QImage:
        """Render the view at any size, with text and lines in proportion, and no pointer or hints."""
        self._surface.require_size(width, height)
        ratio = min(width / self.width(), height / self.height())
        layout = PaneLayout.of(self.scene, width / ratio, height / ratio, ratio)
        composer = self._composer_for(layout, moving=False)

        draw_lists = self._backdrop_of(layout, composer, hints=False), _highlights(composer, Pointer())
        return self._surface.to_image(self.scene, layout, _projections(composer), *draw_lists)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._surface.resize(self.rect())
        self._recompose()

    def showEvent(self, event: QShowEvent) -> None:
        self._recompose()

    def hideEvent(self, event: QHideEvent) -> None:
        self._surface.join()

    def _thinning_of(self, marks: Marks) -> Thinning:
        """The last one is kept, because the same marks return after learning or measuring."""
        if self._thinned is None or self._thinned[0] is not marks:
            self._thinned = marks, Thinning.of(marks.left, marks.strength)
        return self._thinned[1]

    def _go_to(self, goal: Navigation, animate: bool = True) -> None:
        self._moving_camera.stop()
        self._start, self._goal = self._navigation, goal
        if animate and self.isVisible():
            self._moving_camera.start()
        else:
            self._navigation = goal
            self._note_motion()
            self._recompose()

    def _move_camera(self, fraction: float) -> None:
        self._navigation = self._start.towards(self._goal, fraction) if fraction < 1 else self._goal
        self._note_motion()
        self._recompose()

    def _start_flight(self, animate: bool) -> None:
        self._flying.stop()
        self._flight_start = self._immersion
        if animate and self.isVisible():
            self._flying.start()
        else:
            self._fly(1.0)

    def _fly(self, fraction: float) -> None:
        self._immersion = (1 - fraction) * self._flight_start + fraction * (not self.scene.overview)
        self._note_motion()
        self._recompose()

    def _note_motion(self) -> None:
        if isinstance(self.scene.model, CloudModel):
            self._redraws.request_after(_REST_MS, self._come_to_rest)

    def _come_to_rest(self) -> None:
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
        layout = PaneLayout.of(self.scene, self.width(), self.height(), self.devicePixelRatioF())
        self._layout = replace(layout, titles_covered=self._titles_covered)
        self.composer = self._composer_for(self._layout, moving=self._come_to_rest in self._redraws)
        self._surface.show(self.scene, _projections(self.composer))
        self._repaint()

    def _composer_for(self, layout: PaneLayout, moving: bool) -> Composer | None:
        scene, navigation = replace(self.scene, batch=self._batch), self._navigation
        if self._site is not None:
            eye = Eye.of(self._site, navigation, layout.area, scene.glide, self._immersion)
            return Composer3D(scene, layout, self._site, eye, self._thinning, self._immersion, moving)
        if scene.view_mode == "3d" or (scene.left is None and scene.right is None):
            return None
        return SphereComposer(scene, layout, navigation.projections(scene, layout), self._thinning)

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
            text = (
                scene.empty_text if scene.left is None and scene.right is None else why_nothing_in_3d(scene)
            )
            return DrawList(sprites=[labels.message(text, layout, scene.colours, layout.whole)])
        backdrop = composer.backdrop()
        backdrop.sprites += labels.footer(scene, layout, scene.legend, composer.hint if hints else "")
        return backdrop


def _highlights(composer: Composer | None, pointer: Pointer) -> DrawList:
    return DrawList() if composer is None else composer.highlights(pointer)


def _projections(composer: Composer | None) -> dict[SideName, ScreenProjection]:
    return composer.projections if isinstance(composer, SphereComposer) else {}


def _same_centres(first: Array, second: Array) -> bool:
    return first.shape == second.shape and np.allclose(first, second)
