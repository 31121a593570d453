"""Where both spheres and the 3D view face, and how dragging, zooming and linking change that."""

from dataclasses import dataclass, field, replace

import numpy as np

from stereoviz.geometry.rays import angle_between
from stereoviz.gui.spheres.cloud_stage import OVERVIEW
from stereoviz.gui.spheres.gaze import Gaze, unzoomed_scale
from stereoviz.gui.spheres.layout import Layout
from stereoviz.gui.spheres.lenses import Lens
from stereoviz.gui.spheres.scene import SIDES, Side, SphereScene
from stereoviz.records import Array

_ZOOM_CORRECTIONS = 3
_REJOINING_ANGLE = 0.5


@dataclass(frozen=True, eq=False)
class Navigation:
    left: Gaze = field(default_factory=Gaze)
    right: Gaze = field(default_factory=Gaze)
    orbit: Gaze = OVERVIEW
    shift: Array = field(default_factory=lambda: np.zeros(2))

    def lenses(self, scene: SphereScene, layout: Layout) -> dict[Side, Lens]:
        panes = zip(SIDES, (self.left, self.right), layout.panes, strict=True)
        return {side: gaze.lens(scene.projection, pane) for side, gaze, pane in panes}

    def following(self, before: SphereScene, scene: SphereScene) -> "Navigation":
        """After a change of pose or of linking."""
        base = _right_base(scene)
        if not scene.linked:
            return replace(self, right=self.right.rebased(base)) if before.linked else self
        return replace(self, right=replace(self.right if before.linked else self.left, base=base))

    def facing(self, left_ray: Array, right_ray: Array) -> "Navigation":
        return replace(self, left=self.left.facing(left_ray), right=self.right.facing(right_ray))

    def at_home(self, scene: SphereScene, left_ray: Array) -> "Navigation":
        if scene.homes is None:
            left = Gaze().facing(left_ray)
            return Navigation(left, replace(left, base=_right_base(scene)))
        left, right = (Gaze(base=home.axes).facing(home.ray).zoomed(home.zoom) for home in scene.homes)
        return Navigation(left, replace(left, base=_right_base(scene)) if scene.linked else right)

    def towards(self, goal: "Navigation", share: float) -> "Navigation":
        left, right = self.left.towards(goal.left, share), self.right.towards(goal.right, share)
        shift = self.shift + share * (goal.shift - self.shift)
        return Navigation(left, right, self.orbit.towards(goal.orbit, share), shift)

    def dragged(self, scene: SphereScene, layout: Layout, side: Side, drag: Array) -> "Navigation":
        if scene.projection == "3d":
            across, down = 0.6 * drag / unzoomed_scale("3d", layout.stage)
            return replace(self, orbit=self.orbit.rotated(across, -down))
        turn = getattr(self, side).turn_for(drag, scene.projection, layout.panes[SIDES.index(side)])
        return replace(self, **{name: getattr(self, name).rotated(*turn) for name in _moving(scene, side)})

    def realigned(self, scene: SphereScene, side: Side, since: "Navigation") -> "Navigation":
        """Turning to a pair parts linked spheres by its parallax; as one turns away, the other rejoins it."""
        if not scene.linked:
            return self
        leader, other = getattr(self, side), "right" if side == "left" else "left"
        turned = angle_between(leader.frame[:, 2], getattr(since, side).frame[:, 2])
        follower = getattr(self, other)
        share = 1 - np.exp(-turned / _REJOINING_ANGLE)
        return replace(self, **{other: follower.towards(replace(leader, base=follower.base), share)})

    def slid(self, layout: Layout, drag: Array) -> "Navigation":
        return replace(self, shift=self.shift + drag / (self.orbit.zoom * unzoomed_scale("3d", layout.stage)))

    def zoomed(
        self, scene: SphereScene, layout: Layout, side: Side, factor: float, about: Array | None
    ) -> "Navigation":
        """Zoom, keeping what is at the pixel `about` in its place."""
        if scene.projection == "3d":
            zoomed = replace(self, orbit=self.orbit.zoomed(factor))
            offset = np.zeros(2) if about is None else about - layout.stage.centre
            return zoomed.slid(layout, offset * (1 - zoomed.orbit.zoom / self.orbit.zoom))
        zoomed = replace(self, **{name: getattr(self, name).zoomed(factor) for name in _moving(scene, side)})
        if about is not None:
            ray, hit = self.lenses(scene, layout)[side].unproject(about)
            for _ in range(_ZOOM_CORRECTIONS if hit else 0):
                miss = zoomed._miss(scene, layout, side, ray, about)
                nearer = zoomed.dragged(scene, layout, side, miss)
                # Beyond a pole, turning moves the picture the other way.
                if np.hypot(*nearer._miss(scene, layout, side, ray, about)) < np.hypot(*miss):
                    zoomed = nearer
        return zoomed

    def _miss(self, scene: SphereScene, layout: Layout, side: Side, ray: Array, point: Array) -> Array:
        return point - self.lenses(scene, layout)[side].project(ray)[0]


def _right_base(scene: SphereScene) -> Array:
    left, right = (home.axes for home in scene.homes) if scene.homes else (np.eye(3), np.eye(3))
    return scene.pose.R @ left if scene.linked and scene.pose is not None else right


def _moving(scene: SphereScene, side: Side) -> tuple[Side, ...]:
    return SIDES if scene.linked else (side,)
