"""Composes the 3D view: the cameras, with the surface and its atoms or with a supplied point cloud."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import dot, unit
from stereoviz.gui.canvas import labels, shapes
from stereoviz.gui.canvas.draw_list import DrawList, Pane, Pointer, Solid
from stereoviz.gui.canvas.ellipses import half_lengths
from stereoviz.gui.canvas.eye import Eye, Site
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.projections import Box, GlobeProjection
from stereoviz.gui.canvas.rulers import add_readout, add_rulers_in_3d
from stereoviz.gui.canvas.scene import NO_ROW, SIDES, Marks, SphereScene
from stereoviz.gui.canvas.shapes import rgba
from stereoviz.gui.canvas.thinning import Thinning
from stereoviz.records import Array
from stereoviz.workspace.views.models import CloudModel, SurfaceModel
from stereoviz.workspace.views.tools import SideName

# In pixels. Without a surface the atoms themselves must show the scene's shape, so they lie closer.
_SPACING, _SPACING_WITHOUT_SURFACE = 30, 9
_PICK_RADIUS, _CLOUD_PICK_RADIUS = 9, 4
_FEW_MARKS = 300
# An atom is hidden only if it lies this share of its range, and its own length, behind the surface.
_DEPTH_MARGIN = 0.06
# A ray without a point is drawn for this many radii of the scene.
_OPEN_RAY = 3.0
_MAX_NAMED_CAMERAS = 200


def site_of(scene: SphereScene) -> Site | None:
    """None if the 3D view has nothing to show."""
    model, scale, pose, marks = scene.model, scene.model_scale, scene.epipolar_pose, scene.marks
    if isinstance(model, CloudModel):
        return Site(scale * model.centre, scale * model.radius, model.axes, scale * model.camera_centres)
    if pose is None:
        return None
    axes = scene.initial_views[0].axes if scene.initial_views else np.eye(3)
    cameras = np.stack([np.zeros(3), pose.centre])
    if model is not None:
        return Site(scale * model.centre, scale * model.radius, axes, cameras)
    if marks is None or marks.depth is None or not (placed := _is_placed(marks.depth)).any():
        return None
    # Rounded, so that the view stays still while correspondences arrive.
    radius = 2 ** (np.ceil(2 * np.log2(np.percentile(marks.depth[placed], 85))) / 2)
    return Site(pose.centre / 2, max(radius, pose.baseline), axes, cameras)


@dataclass(frozen=True, eq=False)
class _DrawnAtoms:
    """Their `rows` in the marks, and their `pixels`. A surface hides them only if nearer than `hidden_at`."""

    rows: Array
    atoms: Atom
    pixels: Array
    hidden_at: Array


@dataclass(frozen=True, eq=False)
class Composer3D:
    """`immersion` is that of the `eye`. While the view is `moving`, a cloud is drawn with fewer points."""

    scene: SphereScene
    layout: PaneLayout
    site: Site
    eye: Eye
    thinning: Thinning | None
    immersion: float
    moving: bool

    @property
    def hint(self) -> str:
        if self.scene.overview:
            return "Drag to orbit · drag with the right button to pan · scroll to zoom"
        return "Drag to look around · scroll to zoom"

    @property
    def selection_faces_away(self) -> bool:
        """Whether the selected atom is on a surface that the eye sees from behind, and so does not draw."""
        marks, rows = self.scene.marks, np.array([self.scene.selected])
        if marks is None or marks.depth is None or not self.scene.has_selection or self.scene.model is None:
            return False
        point = marks.left.ray[rows] * np.nan_to_num(marks.depth[rows, None], posinf=0)
        return bool(dot(_normals(marks, rows), self.eye.position - point)[0] < 0)

    def ray_at(self, point: Array) -> tuple[SideName, Array] | None:
        """The left camera's ray to the surface under a pixel."""
        hit = self._surface_at(point)
        return None if hit is None else ("left", unit(hit))

    def cloud_row_at(self, point: Array) -> int | None:
        model, eye = self.scene.model, self.eye
        if not isinstance(model, CloudModel) or not self.layout.area.holds(point):
            return None
        tolerance = _CLOUD_PICK_RADIUS / eye.projection.scale
        return model.pick(eye.position / self.scene.model_scale, eye.ray_through(point), tolerance)

    def row_at(self, point: Array) -> int:
        if (drawn := self._drawn) is None or not self.layout.area.holds(point):
            return NO_ROW
        distances = np.hypot(*(drawn.pixels - point).T)
        near = distances <= np.maximum(half_lengths(drawn.atoms) * self.eye.projection.scale, _PICK_RADIUS)
        if near.any() and (hit := self._surface_at(point)) is not None:
            near &= drawn.hidden_at <= self.eye.project(hit)[1]
        return int(drawn.rows[near][np.argmin(distances[near])]) if near.any() else NO_ROW

    def backdrop(self) -> DrawList:
        scene, layout, solid = self.scene, self.layout, self._solid()
        draw_list = DrawList(
            solid=solid, sprites=[labels.title(self._title(), layout.area, layout, scene.colours)]
        )
        if scene.marks is not None and (drawn := self._drawn) is not None:
            pane = Pane("left", self.eye.projection, depth_tested=solid is not None)
            colour, depth = scene.marks.colour[drawn.rows], self.eye.depth_of(drawn.hidden_at)
            pane.add_atoms(drawn.atoms, colour, 1.4 * layout.emphasis, scene.waveforms, depth=depth)
            draw_list.panes.append(pane)
        return draw_list

    def highlights(self, pointer: Pointer) -> DrawList:
        scene, draw_list = self.scene, DrawList()
        if isinstance(scene.model, CloudModel):
            self._add_named_cameras(draw_list, scene.model)
        elif (pose := scene.epipolar_pose) is not None:
            if scene.marks is not None and pointer.row not in (NO_ROW, scene.selected):
                self._add_correspondence(
                    draw_list, pose, scene.marks[[pointer.row]], scene.colours.hover, 0.12
                )
            if scene.marks is not None and scene.has_selection:
                self._add_correspondence(
                    draw_list, pose, scene.marks[[scene.selected]], scene.colours.selection, 0.3
                )
            self._add_camera_globes(draw_list, pose)
        add_rulers_in_3d(draw_list, self.eye, scene, self.layout)
        if scene.readout and pointer.point is not None and (under := self.ray_at(pointer.point)):
            add_readout(draw_list, scene, self.layout, pointer.point, *under)
        return draw_list

    def _title(self) -> str:
        model = self.scene.model
        if isinstance(model, CloudModel):
            return f"{len(model.cloud.points):,} points from {len(model.cloud.cameras):,} cameras"
        return "The triangulated atoms" if model is None else "The surface that the left camera sees"

    def _solid(self) -> Solid | None:
        model, eye, scale = self.scene.model, self.eye, self.scene.model_scale
        seen = eye.projection, eye.position / scale, eye.near / scale
        if isinstance(model, SurfaceModel):
            return Solid(*seen, model.vertices, self._faces(model), model.texture)
        return Solid(*seen, model.few if self.moving else model.vertices) if model else None

    def _faces(self, model: SurfaceModel) -> Array:
        return model.all_faces if self.immersion == 1 else model.faces

    def _surface_at(self, point: Array) -> Array | None:
        model, scale = self.scene.model, self.scene.model_scale
        if not isinstance(model, SurfaceModel) or not self.layout.area.holds(point):
            return None
        hit = model.first_hit(self.eye.position / scale, self.eye.ray_through(point), self._faces(model))
        return None if hit is None else scale * hit

    @cached_property
    def _drawn(self) -> _DrawnAtoms | None:
        """The atoms that have a depth, face the eye and are in view, thinned to what the screen can hold."""
        scene, marks, eye = self.scene, self.scene.marks, self.eye
        if marks is None or marks.depth is None or self.thinning is None:
            return None
        rows = self.thinning.order
        if scene.isolated and scene.has_selection:
            rows = np.array([scene.selected])
        elif len(rows) > _FEW_MARKS:
            # From afar, the left camera's angles shrink by the ratio of the distances to a typical point.
            typical = 0.7 * self.site.radius
            scale = eye.projection.scale * typical / np.hypot(np.linalg.norm(eye.position), typical)
            spacing = _SPACING_WITHOUT_SURFACE if scene.model is None else _SPACING
            rows = self.thinning.rows(spacing * self.layout.emphasis / scale)
        rows = rows[_is_placed(marks.depth[rows])][::-1]
        points, normals = marks.left.ray[rows] * marks.depth[rows, None], _normals(marks, rows)
        pixels, distances = eye.project(points)
        kept = (distances > eye.near) & self.layout.area.holds(pixels, 3 * _PICK_RADIUS)
        if scene.model is not None:
            kept &= dot(normals, eye.position - points) > 0
        rows = rows[kept]
        atoms = eye.atoms_seen(marks.left[rows], points[kept], normals[kept])
        margins = marks.depth[rows] * (_DEPTH_MARGIN + 2 * half_lengths(marks.left)[rows])
        return _DrawnAtoms(rows, atoms, pixels[kept], distances[kept] - margins)

    def _add_camera_globes(self, draw_list: DrawList, pose: Pose) -> None:
        """Each camera is a small globe of its own photograph, until the eye comes to stand there."""
        centres, distances = self.eye.project(self.site.cameras)
        colour, emphasis, projection = self.scene.colours.epipolar, self.layout.emphasis, self.eye.projection
        for index in np.argsort(-distances):
            side, centre = SIDES[index], centres[index]
            if self.immersion > 0.9 or self.eye.locate(self.site.cameras[index]) is None:
                continue
            radius = max(0.3 * pose.baseline * projection.scale / distances[index], 4 * emphasis)
            frame = pose.R @ projection.frame if index else projection.frame
            globe = GlobeProjection(Box.around(centre, radius, radius), centre, radius, frame)
            draw_list.panes.append(Pane(side, globe, 0.0))
            draw_list.strokes.append(shapes.ring(centre, radius, rgba(colour), 1.5 * emphasis))
            below = (centre[1], index) > (centres[1 - index, 1], 1 - index)
            edge = centre + np.array([0, (radius - 6) * (1 if below else -1)])
            draw_list.sprites.append(
                labels.tag(side.capitalize(), edge, self.layout.area, self.layout, colour, below)
            )

    def _add_named_cameras(self, draw_list: DrawList, model: CloudModel) -> None:
        """A name that would cover another is left out, until zooming makes room for it."""
        colour, emphasis, layout = self.scene.colours.epipolar, self.layout.emphasis, self.layout
        pixels, distances = self.eye.project(self.site.cameras)
        seen = np.flatnonzero((distances > self.eye.near) & layout.area.holds(pixels))
        rings = pixels[seen, None] + 4.5 * emphasis * shapes.unit_circle(12)
        starts, ends = rings[:, :-1].reshape(-1, 2), rings[:, 1:].reshape(-1, 2)
        draw_list.strokes.append(shapes.segments(starts, ends, rgba(colour), 2 * emphasis))
        taken = np.empty((0, 2))
        for index in seen[:: len(seen) // _MAX_NAMED_CAMERAS + 1]:
            name = model.cloud.cameras[index].name
            size = np.array([7 * len(name) + 12, 20]) * emphasis
            if not (np.abs(taken - pixels[index]) < size).all(axis=1).any():
                taken = np.vstack([taken, pixels[index]])
                draw_list.sprites.append(labels.tag(name, pixels[index], layout.area, layout, colour))

    def _add_correspondence(
        self, draw_list: DrawList, pose: Pose, correspondence: Marks, colour: str, opacity: float
    ) -> None:
        """Draw both rays, up to the point or out of the scene, and the epipolar plane between them."""
        depth = np.inf if correspondence.depth is None else correspondence.depth[0]
        cameras, eye, emphasis = self.site.cameras, self.eye, self.layout.emphasis
        rays = np.stack([correspondence.left.ray[0], correspondence.right.ray[0] @ pose.R])
        lengths = np.full(2, _OPEN_RAY * self.site.radius)
        if placed := 0 < depth < np.inf:
            lengths = np.linalg.norm(depth * rays[0] - cameras, axis=1)
        ends = cameras + lengths[:, None] * rays
        corners = np.vstack([cameras, ends[::-1]])
        outline = np.stack(eye.segments(corners, np.roll(corners, -1, axis=0)), axis=1).reshape(-1, 2)
        plane = rgba(self.scene.colours.epipolar, opacity)
        draw_list.strokes += [shapes.triangle(outline[[0, k - 1, k]], plane) for k in range(2, len(outline))]
        draw_list.strokes.append(
            shapes.segments(*eye.segments(cameras, ends), rgba(colour), 1.4 * emphasis, 0.3)
        )
        if placed and (pixel := eye.locate(ends[0])) is not None:
            atom = eye.atoms_seen(correspondence.left, ends[:1], _normals(correspondence, np.arange(1)))
            pane = Pane("left", eye.projection)
            pane.add_atoms(atom, rgba(colour), 2 * emphasis, self.scene.waveforms, fill=0.2)
            radius = max(2 * half_lengths(atom)[0] * eye.projection.scale, 10 * emphasis)
            pane.strokes.append(shapes.ring(pixel, radius, rgba(colour), 1.6 * emphasis))
            draw_list.panes.append(pane)


def why_nothing_in_3d(scene: SphereScene) -> str:
    if scene.pose is not None and scene.pose.rotation_only:
        return "The pose is a pure rotation, so there is no depth. Open photographs taken from two places."
    return scene.caption or "Nothing has a depth yet."


def _is_placed(depth: Array) -> Array:
    return np.isfinite(depth) & (depth > 0)


def _normals(marks: Marks, rows: Array) -> Array:
    """Facing the left camera. An atom without a plane faces it squarely."""
    rays = marks.left.ray[rows]
    if marks.plane is None:
        return -rays
    return -unit(np.where((dot(marks.plane[rows], rays) > 0)[:, None], marks.plane[rows], rays))
