"""The view cameras of both spheres and of the 3D view, and how dragging, zooming and linking move them.

When the 3D view stands between the cameras, it looks where the left sphere does.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from stereoviz.geometry.epipolar import off_circle
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between
from stereoviz.gui.canvas.camera import ViewCamera, unzoomed_scale
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.projections import ScreenProjection
from stereoviz.gui.canvas.scene import SIDES, InitialView, SphereScene
from stereoviz.records import Array
from stereoviz.workspace.views.tools import SideName

_OVERVIEW = ViewCamera(lon=0.5, lat=-0.75, zoom=2.7)
_ZOOM_CORRECTIONS = 3
_REJOINING_ANGLE = 0.5
_CIRCLE_TILT = np.radians(22)


@dataclass(frozen=True, eq=False)
class Navigation:
    left: ViewCamera = field(default_factory=ViewCamera)
    right: ViewCamera = field(default_factory=ViewCamera)
    orbit: ViewCamera = _OVERVIEW
    shift: Array = field(default_factory=lambda: np.zeros(2))

    def projections(self, scene: SphereScene, layout: PaneLayout) -> dict[SideName, ScreenProjection]:
        panes = zip(SIDES, (self.left, self.right), layout.panes, strict=True)
        return {side: camera.projection(scene.view_mode, pane) for side, camera, pane in panes}

    def following(self, before: SphereScene, scene: SphereScene) -> "Navigation":
        """Adapt the right camera to a change of the pose or of the linking."""
        if _is_right_ordinary(scene):
            return self
        base = _right_base(scene)
        if not scene.linked:
            return replace(self, right=self.right.rebased(base)) if before.linked else self
        return replace(self, right=_aligned(self.right if before.linked else self.left, base))

    def facing(self, left_ray: Array, right_ray: Array) -> "Navigation":
        return replace(self, left=self.left.facing(left_ray), right=self.right.facing(right_ray))

    def showing_circle(self, pose: Pose, left_ray: Array, right_ray: Array) -> "Navigation":
        """Face two rays from outside their epipolar plane, in which a globe's circle looks like a line."""
        return self.facing(
            *off_circle(pose, left_ray, right_ray, self.left.base[:, 1], _CIRCLE_TILT / self.left.zoom)
        )

    def towards(self, goal: "Navigation", fraction: float) -> "Navigation":
        left, right = self.left.towards(goal.left, fraction), self.right.towards(goal.right, fraction)
        shift = self.shift + fraction * (goal.shift - self.shift)
        return Navigation(left, right, self.orbit.towards(goal.orbit, fraction), shift)

    def dragged(self, scene: SphereScene, layout: PaneLayout, side: SideName, drag: Array) -> "Navigation":
        if scene.view_mode == "3d" and not scene.overview:
            rotation = self.left.rotation_for(drag, "inside", layout.area)
            return replace(self, left=self.left.rotated(*rotation), right=self.right.rotated(*rotation))
        if scene.view_mode == "3d":
            across, down = 0.6 * drag / unzoomed_scale("3d", layout.area)
            return replace(self, orbit=self.orbit.rotated(across, -down))
        panes = dict(zip(SIDES, layout.panes, strict=True))
        cameras = {name: getattr(self, name) for name in _moving(scene, side)}
        if scene.view_mode == "flat":
            cameras = {name: camera.kept_in_bounds(panes[name]) for name, camera in cameras.items()}
        rotation = cameras[side].rotation_for(drag, scene.view_mode, panes[side])
        return replace(self, **{name: camera.rotated(*rotation) for name, camera in cameras.items()})

    def realigned(self, scene: SphereScene, side: SideName, since: "Navigation") -> "Navigation":
        """Bring linked spheres back together.

        Looking at a correspondence offsets them by its disparity. The offset decays as the user rotates away.
        """
        if not scene.linked or _is_right_ordinary(scene):
            return self
        leader, other = getattr(self, side), "right" if side == "left" else "left"
        rotated = angle_between(leader.frame[:, 2], getattr(since, side).frame[:, 2])
        follower = getattr(self, other)
        fraction = 1 - np.exp(-rotated / _REJOINING_ANGLE)
        return replace(self, **{other: follower.towards(replace(leader, base=follower.base), fraction)})

    def panned(self, layout: PaneLayout, drag: Array) -> "Navigation":
        return replace(self, shift=self.shift + drag / (self.orbit.zoom * unzoomed_scale("3d", layout.area)))

    def zoomed(
        self, scene: SphereScene, layout: PaneLayout, side: SideName, factor: float, about: Array | None
    ) -> "Navigation":
        """Zoom, keeping the point at the pixel `about` fixed."""
        if scene.view_mode == "3d" and not scene.overview:
            return replace(self, left=self.left.zoomed(factor), right=self.right.zoomed(factor))
        if scene.view_mode == "3d":
            zoomed = replace(self, orbit=self.orbit.zoomed(factor))
            offset = np.zeros(2) if about is None else about - layout.area.centre
            return zoomed.panned(layout, offset * (1 - zoomed.orbit.zoom / self.orbit.zoom))
        zoomed = replace(self, **{name: getattr(self, name).zoomed(factor) for name in _moving(scene, side)})
        if about is not None:
            ray, hit = self.projections(scene, layout)[side].unproject(about)
            for _ in range(_ZOOM_CORRECTIONS if hit else 0):
                error = zoomed._pixel_error(scene, layout, side, ray, about)
                nearer = zoomed.dragged(scene, layout, side, error)
                # Beyond a pole, rotating moves the image the other way.
                if np.hypot(*nearer._pixel_error(scene, layout, side, ray, about)) < np.hypot(*error):
                    zoomed = nearer
        return zoomed

    def _pixel_error(
        self, scene: SphereScene, layout: PaneLayout, side: SideName, ray: Array, point: Array
    ) -> Array:
        return point - self.projections(scene, layout)[side].project(ray)[0]


def initial_navigation(scene: SphereScene) -> Navigation:
    if scene.initial_views is None:
        return Navigation(ViewCamera(), ViewCamera(base=_right_base(scene)))
    left, right = map(_initial_camera, scene.initial_views)
    follows_left = scene.linked and not _is_right_ordinary(scene)
    return Navigation(left, _aligned(left, _right_base(scene)) if follows_left else right)


def _initial_camera(view: InitialView) -> ViewCamera:
    camera = ViewCamera(base=view.axes, bounds=view.bounds).facing(view.ray).zoomed(view.zoom)
    return replace(camera, fitted_zoom=camera.zoom) if view.bounds else camera


def _aligned(camera: ViewCamera, base: Array) -> ViewCamera:
    return ViewCamera(camera.lon, camera.lat, camera.zoom, base)


def _is_right_ordinary(scene: SphereScene) -> bool:
    """An ordinary photograph keeps its own axes. Rotating it by the pose would move it out of view."""
    return scene.initial_views is not None and scene.initial_views[1].bounds is not None


def _right_base(scene: SphereScene) -> Array:
    left, right = (
        (initial.axes for initial in scene.initial_views) if scene.initial_views else (np.eye(3), np.eye(3))
    )
    return scene.pose.R @ left if scene.linked and scene.pose is not None else right


def _moving(scene: SphereScene, side: SideName) -> tuple[SideName, ...]:
    return SIDES if scene.linked else (side,)
