"""Composes the 3D view: the triangulated points in the left camera's frame, and both cameras."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.gui.canvas import labels, shapes
from stereoviz.gui.canvas.camera import ViewCamera, unzoomed_scale
from stereoviz.gui.canvas.draw_list import DrawList, Pane, PickTargets, Pointer
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.projections import Box, GlobeProjection
from stereoviz.gui.canvas.scene import NO_ROW, SIDES, Marks, SphereScene
from stereoviz.gui.canvas.shapes import DOT_VERTEX, rgba
from stereoviz.records import Array
from stereoviz.workspace.views.tools import SideName

OVERVIEW = ViewCamera(lon=0.5, lat=-0.55, zoom=2.5)

# In units of the cloud's radius.
_EYE_DISTANCE = 4.0
_NEAR_PLANE = 0.2
_GRID_LINES = 9
_PICK_RADIUS = 9


@dataclass(frozen=True, eq=False)
class PointCloud:
    """The marks that have a depth. Most of them lie within `radius` of the cameras."""

    rows: Array
    points: Array
    colours: Array
    radius: float

    @classmethod
    def of(cls, scene: SphereScene) -> "PointCloud | None":
        marks, image = scene.marks, scene.left
        if marks is None or marks.depth is None or image is None or scene.epipolar_pose is None:
            return None
        rows = np.flatnonzero(np.isfinite(marks.depth) & (marks.depth > 0))
        if not len(rows):
            return None
        rays, depth = marks.left.ray[rows], marks.depth[rows]
        colours = image.colour_at(rays)
        # Rounded, so that the view stays still while correspondences arrive.
        radius = 2 ** (np.ceil(2 * np.log2(np.percentile(depth, 85))) / 2)
        return cls(rows, rays * depth[:, None], colours / 255, max(radius, scene.epipolar_pose.baseline))


@dataclass(frozen=True, eq=False)
class PointCloudComposer:
    """A point cloud seen from an eye that orbits the cameras.

    `shift` pans it, in units of the projection's scale.
    """

    scene: SphereScene
    layout: PaneLayout
    cloud: PointCloud
    pose: Pose
    camera: ViewCamera
    shift: Array

    hint = "Drag to orbit · drag with the right button to pan · scroll to zoom"

    def project(self, points: Array) -> tuple[Array, Array]:
        """Pixels, and distances from the eye in units of the cloud's radius."""
        seen = (points - self._cameras.mean(axis=0)) @ self._frame / self.cloud.radius
        distance = seen[..., 2] + _EYE_DISTANCE
        plane = seen[..., :2] * _EYE_DISTANCE / np.maximum(distance, _NEAR_PLANE)[..., None]
        return self.layout.area.centre + self._scale * (plane + self.shift), distance

    def ray_at(self, point: Array) -> tuple[SideName, Array] | None:
        return None

    def row_at(self, point: Array) -> int:
        return self._targets.nearest(point) if self.layout.area.holds(point) else NO_ROW

    def backdrop(self) -> DrawList:
        pixels, distance = self._projected
        order = np.flatnonzero(self._drawn & self.layout.area.holds(pixels))
        order = order[np.argsort(-distance[order])]
        dots = np.zeros(len(order), DOT_VERTEX)
        dots["a_position"], dots["a_colour"] = pixels[order], self.cloud.colours[order]
        size = (
            np.clip(300 / np.sqrt(len(pixels)), 2.5, 6)
            * (self.camera.zoom / OVERVIEW.zoom) ** 0.3
            * self.layout.emphasis
        )
        dots["a_diameter"] = size * np.minimum(_EYE_DISTANCE / distance[order], 2)
        step = float(f"{2 * self.cloud.radius / (_GRID_LINES - 1):.1g}")
        unit = str(self.pose.unit).removesuffix("s" if step == 1 else "")
        heading = f"{len(pixels):,} triangulated points · grid step {step:g} {unit}"
        title = labels.title(heading, self.layout.area, self.layout, self.scene.colours)
        return DrawList(dots=[dots], strokes=[self._grid(step)], sprites=[title])

    def highlights(self, pointer: Pointer) -> DrawList:
        scene, draw_list = self.scene, DrawList()
        if scene.marks is not None:
            if pointer.row not in (NO_ROW, scene.selected):
                self._add_correspondence(draw_list, scene.marks[[pointer.row]], scene.colours.text)
            if scene.has_selection:
                self._add_correspondence(draw_list, scene.marks[[scene.selected]], scene.colours.selection)
        self._add_cameras(draw_list)
        return draw_list

    @cached_property
    def _cameras(self) -> Array:
        return np.stack([np.zeros(3), self.pose.baseline * self.pose.left_epipole])

    @cached_property
    def _frame(self) -> Array:
        return self.camera.frame

    @property
    def _scale(self) -> float:
        return self.camera.zoom * unzoomed_scale("3d", self.layout.area)

    @cached_property
    def _projected(self) -> tuple[Array, Array]:
        return self.project(self.cloud.points)

    @cached_property
    def _targets(self) -> PickTargets:
        return PickTargets(
            self.cloud.rows[self._drawn], self._projected[0][self._drawn], np.array(_PICK_RADIUS)
        )

    @cached_property
    def _drawn(self) -> Array:
        front, scene = self._projected[1] > _NEAR_PLANE, self.scene
        return (
            front & (self.cloud.rows == scene.selected) if scene.isolated and scene.has_selection else front
        )

    def _grid(self, step: float) -> Array:
        """A horizontal grid through the left camera."""
        ticks = step * (np.arange(_GRID_LINES) - _GRID_LINES // 2)
        starts = np.stack(np.broadcast_arrays(ticks, 0, ticks[0]), axis=-1)
        starts, ends = (np.vstack([end, end[:, ::-1]]) for end in (starts, starts * (1, 1, -1)))
        colour = rgba(self.scene.colours.muted, 0.22)
        return shapes.segments(
            self.project(starts)[0], self.project(ends)[0], colour, self.layout.emphasis, 0
        )

    def _add_cameras(self, draw_list: DrawList) -> None:
        """Each camera is a small globe of its own photograph."""
        centres, distances = self.project(self._cameras)
        colour, emphasis = self.scene.colours.epipolar, self.layout.emphasis
        radius = max(0.3 * self.pose.baseline / self.cloud.radius * self._scale, 4 * emphasis)
        for index in np.argsort(-distances):
            side, centre = SIDES[index], centres[index]
            frame = self.pose.R @ self._frame if index else self._frame
            draw_list.panes.append(
                Pane(side, GlobeProjection(Box.around(centre, radius, radius), centre, radius, frame), 0.0)
            )
            draw_list.strokes.append(shapes.ring(centre, radius, rgba(colour), 1.5 * emphasis))
            if self.layout.area.holds(centre):
                below = (centre[1], index) > (centres[1 - index, 1], 1 - index)
                edge = centre + np.array([0, (radius - 6) * (1 if below else -1)])
                tag = labels.tag(f"{side} camera", edge, self.layout.area, self.layout, colour, below)
                draw_list.sprites.append(tag)

    def _add_correspondence(self, draw_list: DrawList, correspondence: Marks, colour: str) -> None:
        """Draw both rays, up to the point or out of the cloud, and the epipolar plane between them."""
        depth = np.inf if correspondence.depth is None else correspondence.depth[0]
        placed = 0 < depth < np.inf
        rays = np.stack([correspondence.left.ray[0], correspondence.right.ray[0] @ self.pose.R])
        lengths = np.linalg.norm(depth * rays[0] - self._cameras, axis=1) if placed else np.full(2, np.inf)
        # Stopping short of the eye keeps the rays in front of it.
        extent = 0.8 * _EYE_DISTANCE * self.cloud.radius
        starts = self.project(self._cameras)[0]
        ends = self.project(self._cameras + np.minimum(lengths, extent)[:, None] * rays)[0]
        plane, emphasis = rgba(self.scene.colours.epipolar, 0.3), self.layout.emphasis
        draw_list.strokes += [
            shapes.triangle(np.stack([*starts, ends[0]]), plane),
            shapes.triangle(np.stack([starts[1], *ends]), plane),
            shapes.segments(starts, ends, rgba(colour), 1.4 * emphasis, shadow=0.2),
        ]
        if lengths[0] <= extent:
            draw_list.strokes.append(shapes.ring(ends[0], 8 * emphasis, rgba(colour), 1.8 * emphasis))


def why_no_cloud(scene: SphereScene) -> str:
    if scene.pose is not None and scene.pose.rotation_only:
        return (
            "The pose is a pure rotation, so there is no depth to show. Open photographs taken from two "
            "places."
        )
    return "No correspondence has a depth yet. Points appear here as correspondences are verified."
