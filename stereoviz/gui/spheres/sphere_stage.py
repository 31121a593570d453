"""Composes the globe, inside and flat views."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.epipolar import circle_normals
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import ray_from_plane, upright_frame
from stereoviz.gui.spheres import lettering, shapes
from stereoviz.gui.spheres.layout import Layout
from stereoviz.gui.spheres.lenses import Lens
from stereoviz.gui.spheres.picture import Pane, Picture, Pointer, Targets
from stereoviz.gui.spheres.scene import NO_ROW, SIDES, Batch, Marks, Side, SphereScene
from stereoviz.gui.spheres.shapes import rgba
from stereoviz.gui.spheres.thinning import Thinning
from stereoviz.records import Array

_SPACING = 19
_FEW_MARKS = 300
_LINES = 24
_PICK_REACH = 11
_RINGED_BELOW = 11
_FAN_CIRCLES = 12
_PATCH_OUTLINES = 400
_BATCH_VEIL = 0.3


@dataclass(frozen=True, eq=False)
class SphereStage:
    """A scene seen through both lenses."""

    scene: SphereScene
    layout: Layout
    lenses: dict[Side, Lens]
    thinning: Thinning | None

    def ray_at(self, point: Array) -> tuple[Side, Array] | None:
        for side, lens in self.lenses.items():
            ray, hit = lens.unproject(point)
            if hit:
                return side, ray
        return None

    def row_at(self, point: Array) -> int:
        for side, targets in self._targets.items():
            if self.lenses[side].box.holds(point):
                return targets.nearest(point)
        return NO_ROW

    def backdrop(self) -> Picture:
        """All that stays as it is while the pointer moves."""
        scene, picture = self.scene, Picture()
        for side, label in zip(SIDES, (scene.left_label, scene.right_label), strict=True):
            lens = self.lenses[side]
            picture.sprites.append(lettering.title(label, lens.box, self.layout, scene.colours))
            if getattr(scene, side) is None:
                picture.sprites.append(
                    lettering.message("No photograph yet", self.layout, scene.colours, lens.box)
                )
                continue
            pane = Pane(side, lens, veil=0.0 if scene.batch is None else _BATCH_VEIL)
            picture.panes.append(pane)
            if scene.batch is not None:
                self._add_batch(pane, scene.batch)
            elif scene.marks is not None:
                rows = self._targets[side].rows[::-1]
                self._add_atoms(pane, getattr(scene.marks, side)[rows], scene.marks.colour[rows])
            if scene.epipolar_pose is not None:
                self._add_epipoles(picture, pane, scene.epipolar_pose)
        if scene.marks is not None and scene.lines and scene.batch is None:
            picture.strokes.append(self._partner_lines(scene.marks))
        return picture

    def highlights(self, pointer: Pointer) -> Picture:
        scene, colours = self.scene, self.scene.colours
        picture = Picture(panes=[Pane(side, lens) for side, lens in self.lenses.items()])
        if scene.marks is not None:
            if pointer.row not in (NO_ROW, scene.selected):
                self._add_pair(picture, scene.marks[[pointer.row]], colours.hover, circle_width=1.0)
            if scene.has_selection:
                self._add_pair(picture, scene.marks[[scene.selected]], colours.selection, circle_width=1.6)
        for marker in scene.markers:
            lens = self.lenses[marker.side]
            if marker.with_circle:
                self._add_partner_locus(picture, marker.side, marker.ray, rgba(colours.hover))
            if (point := lens.locate(marker.ray)) is not None:
                picture.strokes.append(self._crosshair(point, rgba(colours.hover)))
                if marker.label:
                    picture.sprites.append(
                        lettering.tag(marker.label, point, lens.box, self.layout, colours.hover)
                    )
        under = None if pointer.point is None else self.ray_at(pointer.point)
        if scene.tool == "paint":
            self._add_brush(picture, under, pointer.stroke)
        elif under is not None and scene.follow_pointer and pointer.row == NO_ROW:
            self._add_partner_locus(picture, *under, rgba(colours.epipolar, 0.9))
        return picture

    @property
    def hint(self) -> str:
        if self.scene.tool == "paint":
            return "Drag to paint · drag with the right button to turn"
        more = self.scene.marks is not None and len(self._chosen) < len(self.scene.marks)
        return "Drag to turn · scroll to zoom" + (" and see more pairs" if more else "")

    @cached_property
    def _chosen(self) -> Array:
        """One choice serves both spheres, so that a drawn atom always has its partner."""
        if self.thinning is None:
            return np.empty(0, np.intp)
        if len(self.thinning.order) <= _FEW_MARKS:
            return self.thinning.order
        scale = max(lens.scale for lens in self.lenses.values())
        return self.thinning.rows(_SPACING * self.layout.emphasis / scale)

    @cached_property
    def _targets(self) -> dict[Side, Targets]:
        if self.scene.marks is None or self.scene.batch is not None:
            return {}
        targets = {}
        for side, lens in self.lenses.items():
            atoms: Atom = getattr(self.scene.marks, side)
            points, facing = lens.project(atoms.ray[self._chosen])
            near = (facing > 1.2 * shapes.RIM) & lens.box.holds(points, 0.05 * lens.scale)
            rows = self._chosen[near]
            reach = np.maximum(shapes.half_lengths(atoms[rows]) * lens.scale, _PICK_REACH)
            targets[side] = Targets(rows, points[near], reach)
        return targets

    def _add_atoms(self, pane: Pane, atoms: Atom, colour: Array, lit: bool = False) -> None:
        width = (2.4 if lit else 1.4) * self.layout.emphasis
        if self.scene.waveforms:
            pane.waveforms.append(shapes.waveforms(pane.lens, atoms, colour, 0.7 * width))
        else:
            pane.ellipses.append(shapes.ellipses(pane.lens, atoms, colour, width, 0.25 if lit else 0.0))

    def _add_batch(self, pane: Pane, batch: Batch) -> None:
        frames = (batch.left_frames if pane.side == "left" else batch.right_frames)[:_PATCH_OUTLINES]
        corners = np.array([-1, 0, 1, 1, 1, 0, -1, -1, -1, 0, 1]) * batch.patch_width / 2
        outlines = ray_from_plane(corners[:-2], corners[2:]) @ np.swapaxes(frames, 1, 2)
        colour = rgba(self.scene.colours.hover, 0.4)
        pane.strokes.append(shapes.curves(pane.lens, outlines, colour, 0.8 * self.layout.emphasis))
        self._add_atoms(pane, getattr(batch, pane.side), batch.colour)

    def _add_epipoles(self, picture: Picture, pane: Pane, pose: Pose) -> None:
        lens, colour = pane.lens, self.scene.colours.epipolar
        epipole, other = (pose.left_epipole, "right") if pane.side == "left" else (pose.right_epipole, "left")
        if self.scene.fan:
            normals = (
                shapes.unit_circle(4 * _FAN_CIRCLES)[1 : 2 * _FAN_CIRCLES : 2]
                @ upright_frame(pose.left_epipole).T[:2]
            )
            normals = normals if pane.side == "left" else normals @ pose.R.T
            pane.strokes.append(shapes.great_circles(lens, normals, rgba(colour, 0.6), self.layout.emphasis))
        for ray, label in ((epipole, f"epipole: {other} camera"), (-epipole, "epipole")):
            if (point := lens.locate(ray)) is not None:
                picture.strokes.append(self._crosshair(point, rgba(colour)))
                picture.sprites.append(lettering.tag(label, point, lens.box, self.layout, colour))

    def _partner_lines(self, marks: Marks) -> Array:
        """Lines for the pairs with most room that are well in sight on both spheres."""
        rows = self._targets["left"].rows
        ends, clear = [], np.ones(len(rows), bool)
        for side, lens in self.lenses.items():
            points, facing = lens.project(getattr(marks, side).ray[rows])
            clear &= (facing > 0.5) & lens.box.holds(points)
            ends.append(points)
        joined = np.flatnonzero(clear)[:_LINES]
        colour = marks.colour[rows[joined]] * (1, 1, 1, 0.25 if self.scene.has_selection else 0.7)
        return shapes.segments(ends[0][joined], ends[1][joined], colour, self.layout.emphasis, shadow=0.15)

    def _add_pair(self, picture: Picture, pair: Marks, colour: str, circle_width: float) -> None:
        emphasis, pose = self.layout.emphasis, self.scene.epipolar_pose
        rings = []
        for index, pane in enumerate(picture.panes):
            lens, atom = pane.lens, getattr(pair, pane.side)
            if pose is not None:
                normal = circle_normals(pose, pair.left.ray)[index]
                circle = rgba(
                    self.scene.colours.epipolar if colour != self.scene.colours.hover else colour, 0.9
                )
                if normal.any():
                    pane.strokes.append(shapes.great_circles(lens, normal, circle, circle_width * emphasis))
            self._add_atoms(pane, atom, rgba(colour), lit=True)
            if (point := lens.locate(atom.ray[0])) is not None:
                radius = 0.0
                if shapes.half_lengths(atom)[0] * lens.scale < _RINGED_BELOW and not self.scene.waveforms:
                    radius = _RINGED_BELOW + 4 * emphasis
                    pane.strokes.append(shapes.ring(point, radius, rgba(colour), 1.6 * emphasis))
                rings.append((point, radius))
        if len(rings) == 2:
            (start, first), (end, second) = rings
            step = (end - start)[None] / np.linalg.norm(end - start)
            line = shapes.segments(start + first * step, end - second * step, rgba(colour), 1.6 * emphasis)
            picture.strokes.append(line)

    def _add_partner_locus(self, picture: Picture, side: Side, ray: Array, colour: Array) -> None:
        """Where the other sphere can show a ray: on a circle or, with no translation, at one point."""
        pose = self.scene.pose
        if pose is None:
            return
        pose, pane = (pose, picture.panes[1]) if side == "left" else (pose.inverse(), picture.panes[0])
        normal = circle_normals(pose, ray)[1]
        if normal.any():
            pane.strokes.append(shapes.great_circles(pane.lens, normal, colour, 1.2 * self.layout.emphasis))
        elif (point := pane.lens.locate(pose.R @ ray)) is not None:
            pane.strokes.append(self._crosshair(point, colour))

    def _add_brush(
        self, picture: Picture, under: tuple[Side, Array] | None, stroke: tuple[Side, Array] | None
    ) -> None:
        colours = self.scene.colours
        for pane in picture.panes:
            if stroke is not None and stroke[0] == pane.side:
                dabs = shapes.discs(stroke[1], self.scene.brush_radius)
                pane.ellipses.append(shapes.ellipses(pane.lens, dabs, rgba(colours.selection), 0, fill=0.12))
            if under is not None and under[0] == pane.side:
                brush = shapes.discs(under[1][None], self.scene.brush_radius)
                pane.ellipses.append(shapes.ellipses(pane.lens, brush, rgba(colours.hover), 1.5))

    def _crosshair(self, point: Array, colour: Array) -> Array:
        return shapes.crosshair(point, 6 * self.layout.emphasis, colour, 1.5 * self.layout.emphasis)


def morphed(start: Batch, goal: Batch, share: float) -> Batch:
    """`goal`, with its atoms' scales only part of the way from those of `start`."""

    def between(first: Atom, last: Atom) -> Atom:
        alpha = first.alpha * (last.alpha / first.alpha) ** share
        return replace(last, alpha=alpha, beta=first.beta * (last.beta / first.beta) ** share)

    return replace(goal, left=between(start.left, goal.left), right=between(start.right, goal.right))
