"""Composes the globe, inside and flat views."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import ray_from_plane, upright_frame
from stereoviz.gui.spheres import lettering, shapes
from stereoviz.gui.spheres.ellipses import RIM, WAVEFORM_REACH, half_lengths
from stereoviz.gui.spheres.highlights import Highlights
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
_LINE_GAP = 5
_MARKS_TO_A_LINE = 7
_PICK_REACH = 11
_FAN_CIRCLES = 12
_PATCH_OUTLINES = 400
_BATCH_VEIL = 0.25
_UNDER_BATCH = 0.45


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
            if scene.fan and scene.epipolar_pose is not None:
                self._add_fan(pane, scene.epipolar_pose)
            if scene.marks is not None:
                rows = self._targets[side].rows[::-1]
                colour = scene.marks.colour[rows] * (1, 1, 1, 1 if scene.batch is None else _UNDER_BATCH)
                pane.add_atoms(getattr(scene.marks, side)[rows], colour, self._line_width, scene.waveforms)
            if scene.batch is not None:
                self._add_batch(pane, scene.batch)
            for outline in (each for each in scene.outlines if each.side == side):
                colour = rgba(outline.colour, outline.opacity)
                pane.strokes.append(shapes.curves(lens, outline.rays, colour, 1.2 * self.layout.emphasis))
        if scene.marks is not None and scene.lines and scene.batch is None:
            picture.strokes.append(self._partner_lines(scene.marks))
        return picture

    def highlights(self, pointer: Pointer) -> Picture:
        under = None if pointer.point is None else self.ray_at(pointer.point)
        return Highlights(self.scene, self.layout, self.lenses).compose(pointer, under)

    @property
    def hint(self) -> str:
        if self.scene.tool == "paint":
            return "Drag to paint · drag with the right button to turn"
        more = self.scene.marks is not None and 1 < len(self.chosen) < len(self.scene.marks)
        return "Drag to turn · scroll to zoom" + (" and see more pairs" if more else "")

    @property
    def _line_width(self) -> float:
        return 1.6 * self.layout.emphasis

    @cached_property
    def chosen(self) -> Array:
        """One choice serves both spheres, so that a drawn atom always has its partner."""
        if self.thinning is None:
            return np.empty(0, np.intp)
        if self.scene.isolated and self.scene.has_selection:
            return np.array([self.scene.selected])
        if len(self.thinning.order) <= _FEW_MARKS:
            return self.thinning.order
        scale = max(lens.scale for lens in self.lenses.values())
        rows = self.thinning.rows(_SPACING * self.layout.emphasis / scale)
        missing = self.scene.has_selection and self.scene.selected not in rows
        return np.append(rows, self.scene.selected) if missing else rows

    @cached_property
    def _targets(self) -> dict[Side, Targets]:
        if self.scene.marks is None:
            return {}
        targets = {}
        for side, lens in self.lenses.items():
            atoms: Atom = getattr(self.scene.marks, side)
            points, facing = lens.project(atoms.ray.take(self.chosen, axis=0))
            reach = np.maximum(half_lengths(atoms)[self.chosen] * lens.scale, _PICK_REACH)
            near = (facing > 1.2 * RIM) & lens.box.holds(
                points, (WAVEFORM_REACH if self.scene.waveforms else 1) * reach
            )
            targets[side] = Targets(self.chosen[near], points[near], reach[near])
        return targets

    def _add_batch(self, pane: Pane, batch: Batch) -> None:
        frames = (batch.left_frames if pane.side == "left" else batch.right_frames)[:_PATCH_OUTLINES]
        corners = np.array([-1, 0, 1, 1, 1, 0, -1, -1, -1, 0, 1]) * batch.patch_width / 2
        outlines = ray_from_plane(corners[:-2], corners[2:]) @ np.swapaxes(frames, 1, 2)
        colour = rgba(self.scene.colours.hover, 0.6)
        pane.strokes.append(shapes.curves(pane.lens, outlines, colour, self.layout.emphasis))
        pane.add_atoms(getattr(batch, pane.side), batch.colour, self._line_width, self.scene.waveforms)

    def _add_fan(self, pane: Pane, pose: Pose) -> None:
        normals, colour = fan_normals(pose, pane.side), rgba(self.scene.colours.epipolar, 0.7)
        pane.strokes.append(shapes.great_circles(pane.lens, normals, colour, self.layout.emphasis))

    def _partner_lines(self, marks: Marks) -> Array:
        """Lines for the pairs with most room that are well in sight on both spheres."""
        rows = self._targets["left"].rows
        ends, clear = [], np.ones(len(rows), bool)
        for side, lens in self.lenses.items():
            points, facing = lens.project(getattr(marks, side).ray[rows])
            clear &= (facing > 0.5) & lens.box.holds(points)
            ends.append(points)
        joined = np.flatnonzero(clear)[: 2 * _LINES]
        # Of lines that would cross the gap between the spheres in one place, the first stays.
        stacked = self.layout.panes[0].left == self.layout.panes[1].left
        crossing = (ends[0] + ends[1])[joined, 0 if stacked else 1] / 2
        crowded = np.triu(np.abs(crossing - crossing[:, None]) < _LINE_GAP, 1).any(axis=0)
        joined = joined[~crowded][: np.clip(len(rows) // _MARKS_TO_A_LINE, _LINES // 3, _LINES)]
        colour = marks.colour[rows[joined]] * (1, 1, 1, 0.25 if self.scene.has_selection else 0.7)
        return shapes.segments(ends[0][joined], ends[1][joined], colour, self.layout.emphasis, shadow=0.15)


def fan_normals(pose: Pose, side: Side) -> Array:
    turns = shapes.unit_circle(4 * _FAN_CIRCLES)[1 : 2 * _FAN_CIRCLES : 2]
    normals = turns @ upright_frame(pose.left_epipole).T[:2]
    return normals if side == "left" else normals @ pose.R.T


def morphed(start: Batch, goal: Batch, share: float) -> Batch:
    """`goal`, with its atoms' scales only part of the way from those of `start`."""

    def between(first: Atom, last: Atom) -> Atom:
        alpha = first.alpha * (last.alpha / first.alpha) ** share
        return replace(last, alpha=alpha, beta=first.beta * (last.beta / first.beta) ** share)

    return replace(goal, left=between(start.left, goal.left), right=between(start.right, goal.right))
