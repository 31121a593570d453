"""Composes the globe, inside and flat views."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.epipolar import circle_normals
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import ray_from_plane, upright_frame
from stereoviz.gui.canvas import labels, shapes
from stereoviz.gui.canvas.divider import divider_ends, divider_labels, divider_strokes
from stereoviz.gui.canvas.draw_list import DrawList, Pane, PickTargets, Pointer
from stereoviz.gui.canvas.ellipses import LIMB_FADE, WAVEFORM_EXTENT, discs, ellipses, half_lengths
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.projections import ScreenProjection
from stereoviz.gui.canvas.rulers import add_readout, add_rulers_on_sphere
from stereoviz.gui.canvas.scene import NO_ROW, SIDES, BatchOverlay, Marks, SphereScene
from stereoviz.gui.canvas.shapes import rgba
from stereoviz.gui.canvas.thinning import Thinning
from stereoviz.records import Array
from stereoviz.workspace.views.tools import SideName

_SPACING = 19
_FEW_MARKS = 300
_LINES = 24
_LINE_GAP = 5
_MARKS_TO_A_LINE = 7
_PICK_RADIUS = 11
_FAN_CIRCLES = 12
_ARC_HEIGHT, _ARC_POINTS = 0.14, 161
_PATCH_OUTLINES = 400
_OPACITY_UNDER_BATCH = 0.45

# A highlighted atom shorter than this many pixels gets a ring, so that it can be found.
_RINGED_BELOW = 11


@dataclass(frozen=True, eq=False)
class SphereComposer:
    """A scene seen through the projections of both spheres."""

    scene: SphereScene
    layout: PaneLayout
    projections: dict[SideName, ScreenProjection]
    thinning: Thinning | None

    def ray_at(self, point: Array) -> tuple[SideName, Array] | None:
        for side, projection in self.projections.items():
            ray, hit = projection.unproject(point)
            if hit:
                return side, ray
        return None

    def row_at(self, point: Array) -> int:
        for side, targets in self._targets.items():
            if self.projections[side].box.holds(point):
                return targets.nearest(point)
        return NO_ROW

    def backdrop(self) -> DrawList:
        """Everything that does not change as the pointer moves."""
        scene, draw_list = self.scene, DrawList()
        for side, label in zip(SIDES, (scene.left_label, scene.right_label), strict=True):
            projection = self.projections[side]
            draw_list.sprites.append(labels.title(label, projection.box, self.layout, scene.colours))
            if getattr(scene, side) is None:
                draw_list.sprites.append(
                    labels.message("No photograph yet", self.layout, scene.colours, projection.box)
                )
                continue
            pane = Pane(side, projection, dimming=0.0 if scene.batch is None else scene.batch.dimming)
            draw_list.panes.append(pane)
            if scene.divider is not None:
                pane.divider = divider_ends(scene.divider, projection)[0, 0]
                draw_list.strokes.append(divider_strokes(scene.divider, projection, self.layout))
                draw_list.sprites += divider_labels(scene.divider, projection, self.layout)
            if scene.fan and scene.epipolar_pose is not None:
                self._add_fan(pane, scene.epipolar_pose)
            if scene.marks is not None:
                rows = self._targets[side].rows[::-1]
                colour = scene.marks.colour[rows] * (
                    1,
                    1,
                    1,
                    1 if scene.batch is None else _OPACITY_UNDER_BATCH,
                )
                pane.add_atoms(getattr(scene.marks, side)[rows], colour, self._line_width, scene.waveforms)
            if scene.batch is not None:
                self._add_batch(pane, scene.batch)
            for outline in (each for each in scene.outlines if each.side == side):
                colour = rgba(outline.colour, outline.opacity)
                pane.strokes.append(
                    shapes.curves(projection, outline.rays, colour, 1.2 * self.layout.emphasis)
                )
        if scene.marks is not None and scene.lines and scene.batch is None:
            draw_list.strokes.append(self._connecting_lines(scene.marks))
        if scene.batch is not None and scene.batch.lines:
            draw_list.strokes.append(self._batch_lines(scene.batch))
        return draw_list

    def highlights(self, pointer: Pointer) -> DrawList:
        under = None if pointer.point is None else self.ray_at(pointer.point)
        return Highlights(self.scene, self.layout, self.projections).compose(pointer, under)

    @property
    def hint(self) -> str:
        if self.scene.tool == "paint":
            return "Drag to paint · drag with the right button to rotate"
        more = self.scene.marks is not None and 1 < len(self.chosen) < len(self.scene.marks)
        return "Drag to rotate · scroll to zoom" + (" and see more" if more else "")

    @property
    def _line_width(self) -> float:
        return 1.6 * self.layout.emphasis

    @cached_property
    def chosen(self) -> Array:
        """The rows to draw.

        They are the same on both spheres, so that both atoms of a correspondence appear.
        """
        if self.thinning is None:
            return np.empty(0, np.intp)
        if self.scene.isolated and self.scene.has_selection:
            return np.array([self.scene.selected])
        if len(self.thinning.order) <= _FEW_MARKS:
            return self.thinning.order
        scale = max(projection.scale for projection in self.projections.values())
        rows = self.thinning.rows(_SPACING * self.layout.emphasis / scale)
        missing = self.scene.has_selection and self.scene.selected not in rows
        return np.append(rows, self.scene.selected) if missing else rows

    @cached_property
    def _targets(self) -> dict[SideName, PickTargets]:
        if self.scene.marks is None:
            return {}
        targets = {}
        for side, projection in self.projections.items():
            atoms: Atom = getattr(self.scene.marks, side)
            points, facing = projection.project(atoms.ray.take(self.chosen, axis=0))
            extent = np.maximum(half_lengths(atoms)[self.chosen] * projection.scale, _PICK_RADIUS)
            near = (facing > 1.2 * LIMB_FADE) & projection.box.holds(
                points, (WAVEFORM_EXTENT if self.scene.waveforms else 1) * extent
            )
            targets[side] = PickTargets(self.chosen[near], points[near], extent[near])
        return targets

    def _add_batch(self, pane: Pane, batch: BatchOverlay) -> None:
        frames = (batch.left_frames if pane.side == "left" else batch.right_frames)[:_PATCH_OUTLINES]
        corners = np.array([-1, 0, 1, 1, 1, 0, -1, -1, -1, 0, 1]) * batch.patch_width / 2
        outlines = ray_from_plane(corners[:-2], corners[2:]) @ np.swapaxes(frames, 1, 2)
        colour = rgba(self.scene.colours.hover, 0.6)
        pane.strokes.append(shapes.curves(pane.projection, outlines, colour, self.layout.emphasis))
        atoms = getattr(batch, pane.side)
        pane.add_atoms(atoms, batch.colour_on(pane.side), self._line_width, self.scene.waveforms)
        if len(frames) == 1:
            pane.spotlight = (*frames[0, :, 2], np.cos(0.8 * batch.patch_width))

    def _batch_lines(self, batch: BatchOverlay) -> Array:
        ends, clear = [], np.ones(len(batch.left), bool)
        for side, projection in self.projections.items():
            points, facing = projection.project(getattr(batch, side).ray)
            clear &= (facing > 2 * LIMB_FADE) & projection.box.holds(points)
            ends.append(points)
        colour = rgba(self.scene.colours.hover, 0.55)
        return shapes.segments(ends[0][clear], ends[1][clear], colour, self.layout.emphasis, shadow=0.15)

    def _add_fan(self, pane: Pane, pose: Pose) -> None:
        normals, colour = fan_normals(pose, pane.side), rgba(self.scene.colours.epipolar, 0.7)
        pane.strokes.append(shapes.great_circles(pane.projection, normals, colour, self.layout.emphasis))

    def _connecting_lines(self, marks: Marks) -> Array:
        """Lines for the most isolated correspondences that are clearly visible on both spheres."""
        rows = self._targets["left"].rows
        ends, clear = [], rows != self.scene.selected
        for side, projection in self.projections.items():
            points, facing = projection.project(getattr(marks, side).ray[rows])
            clear &= (facing > 0.5) & projection.box.holds(points)
            ends.append(points)
        joined = np.flatnonzero(clear)[: 2 * _LINES]
        # Of lines that would cross the gap between the spheres at the same point, only the first is kept.
        stacked = self.layout.panes[0].left == self.layout.panes[1].left
        crossing = (ends[0] + ends[1])[joined, 0 if stacked else 1] / 2
        crowded = np.triu(np.abs(crossing - crossing[:, None]) < _LINE_GAP, 1).any(axis=0)
        joined = joined[~crowded][: np.clip(len(rows) // _MARKS_TO_A_LINE, _LINES // 3, _LINES)]
        colour = marks.colour[rows[joined]] * (1, 1, 1, 0.25 if self.scene.has_selection else 0.7)
        return shapes.segments(ends[0][joined], ends[1][joined], colour, self.layout.emphasis, shadow=0.15)


def fan_normals(pose: Pose, side: SideName) -> Array:
    angles = shapes.unit_circle(4 * _FAN_CIRCLES)[1 : 2 * _FAN_CIRCLES : 2]
    normals = angles @ upright_frame(pose.left_epipole).T[:2]
    return normals if side == "left" else normals @ pose.R.T


def morphed(start: BatchOverlay, goal: BatchOverlay, fraction: float) -> BatchOverlay:
    """`goal`, with its atoms' scales interpolated from those of `start`."""

    def between(first: Atom, last: Atom) -> Atom:
        alpha = first.alpha * (last.alpha / first.alpha) ** fraction
        return replace(last, alpha=alpha, beta=first.beta * (last.beta / first.beta) ** fraction)

    return replace(goal, left=between(start.left, goal.left), right=between(start.right, goal.right))


class Highlights:
    """Composes what is drawn over the marks: the selection, labelled points, and what follows the pointer."""

    def __init__(
        self, scene: SphereScene, layout: PaneLayout, projections: dict[SideName, ScreenProjection]
    ) -> None:
        self._scene, self._layout, self._emphasis = scene, layout, layout.emphasis
        self._panes = {side: Pane(side, projection) for side, projection in projections.items()}
        self._draw_list = DrawList(panes=list(self._panes.values()))

    def compose(self, pointer: Pointer, under: tuple[SideName, Array] | None) -> DrawList:
        """`under` is the side and the ray under the pointer."""
        scene, colours = self._scene, self._scene.colours
        if scene.epipoles and scene.epipolar_pose is not None:
            self._add_epipoles(scene.epipolar_pose)
        if scene.marks is not None:
            if pointer.row not in (NO_ROW, scene.selected):
                self._add_correspondence(
                    scene.marks[[pointer.row]], colours.hover, rgba(colours.hover, 0.8), 1.0
                )
            if scene.has_selection:
                self._add_correspondence(
                    scene.marks[[scene.selected]], colours.selection, rgba(colours.epipolar), 1.8
                )
        for marker in scene.markers:
            self._add_point(marker.side, marker.ray, colours.hover, marker.label)
            if marker.with_circle:
                self._add_epipolar_locus(marker.side, marker.ray)
        if scene.tool == "paint":
            if pointer.stroke is not None:
                self._add_discs(*pointer.stroke, colours.selection, width=0, fill=0.12)
            if under is not None:
                self._add_discs(under[0], under[1][None], colours.hover, width=1.5, fill=0)
        elif under is not None and scene.follow_pointer and pointer.row == NO_ROW:
            self._add_epipolar_locus(*under)
        for pane in self._panes.values():
            add_rulers_on_sphere(self._draw_list, pane, scene, self._layout)
        if under is not None and pointer.point is not None:
            add_readout(self._draw_list, scene, self._layout, pointer.point, *under)
        return self._draw_list

    def _add_epipoles(self, pose: Pose) -> None:
        colour = self._scene.colours.epipolar
        self._add_point("left", pose.left_epipole, colour, "epipole: right camera")
        self._add_point("left", -pose.left_epipole, colour, "epipole")
        self._add_point("right", pose.right_epipole, colour, "epipole: left camera")
        self._add_point("right", -pose.right_epipole, colour, "epipole")

    def _add_point(self, side: SideName, ray: Array, colour: str, label: str = "") -> None:
        projection = self._panes[side].projection
        if (point := projection.locate(ray)) is None:
            return
        self._draw_list.strokes.append(
            shapes.crosshair(point, 6 * self._emphasis, rgba(colour), 1.5 * self._emphasis)
        )
        if label:
            self._draw_list.sprites.append(labels.tag(label, point, projection.box, self._layout, colour))

    def _add_correspondence(
        self, correspondence: Marks, colour: str, circle_colour: Array, circle_width: float
    ) -> None:
        pose, width, ends = self._scene.epipolar_pose, 1.6 * self._emphasis, []
        for index, pane in enumerate(self._draw_list.panes):
            atom = getattr(correspondence, pane.side)
            if pose is not None:
                self._add_circle(
                    pane, circle_normals(pose, correspondence.left.ray)[index], circle_colour, circle_width
                )
            pane.add_atoms(atom, rgba(colour), 1.5 * width, self._scene.waveforms, fill=0.2)
            if (point := pane.projection.locate(atom.ray[0])) is not None:
                radius = 0.0
                if half_lengths(atom)[0] * pane.projection.scale < _RINGED_BELOW:
                    radius = _RINGED_BELOW * (WAVEFORM_EXTENT if self._scene.waveforms else 1) + 3 * width
                    pane.strokes.append(shapes.ring(point, radius, rgba(colour), width))
                ends.append((point, radius))
        if len(ends) == 2:
            (start, first), (end, second) = ends
            arc = self._arc(start, end)
            arc = arc[(np.hypot(*(arc - start).T) >= first) & (np.hypot(*(arc - end).T) >= second)]
            self._draw_list.strokes.append(shapes.segments(arc[:-1], arc[1:], rgba(colour), width))

    def _arc(self, start: Array, end: Array) -> Array:
        """A straight line would often lie on the epipolar circles, so it bends away from their centres."""
        middle, aside = (start + end) / 2, (end - start)[::-1] * (_ARC_HEIGHT, -_ARC_HEIGHT)
        centres = np.mean([pane.projection.centre for pane in self._draw_list.panes], axis=0)
        if (middle - centres) @ aside < -np.hypot(*aside):
            aside = -aside
        area, along = self._layout.area, np.linspace(0, 1, _ARC_POINTS)[:, None]
        apex = np.clip(middle + aside, area[:2], area[2:])
        return start + along * (end - start) + 4 * along * (1 - along) * (apex - middle)

    def _add_circle(self, pane: Pane, normal: Array, colour: Array, width: float) -> None:
        # A ray at an epipole lies on every circle.
        if normal.any():
            projection, width = pane.projection, width * self._emphasis
            pane.strokes.append(shapes.great_circles(projection, normal, colour, width))
            if (
                self._scene.view_mode == "globe"
                and min(projection.box.width, projection.box.height) > projection.scale
            ):
                pane.strokes.append(
                    shapes.hidden_half(projection, normal, colour * (1, 1, 1, 0.7), 0.7 * width)
                )

    def _add_epipolar_locus(self, side: SideName, ray: Array) -> None:
        """Draw where a ray can appear on the other sphere: a circle or, with no translation, a point."""
        pose, colour = self._scene.pose, self._scene.colours.hover
        if pose is None:
            return
        pose, pane = (pose, self._panes["right"]) if side == "left" else (pose.inverse(), self._panes["left"])
        if pose.rotation_only:
            self._add_point(pane.side, pose.R @ ray, colour)
        else:
            self._add_circle(pane, circle_normals(pose, ray)[1], rgba(colour, 0.85), 1.2)

    def _add_discs(self, side: SideName, rays: Array, colour: str, width: float, fill: float) -> None:
        pane, dabs = self._panes[side], discs(rays, self._scene.brush_radius)
        pane.ellipses.append(ellipses(pane.projection, dabs, rgba(colour), width, fill, fading=False))
