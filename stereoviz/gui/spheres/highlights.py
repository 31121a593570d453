"""What lies over the marks: lit pairs, labelled points, and what follows the pointer."""

import numpy as np

from stereoviz.geometry.epipolar import circle_normals
from stereoviz.geometry.pose import Pose
from stereoviz.gui.spheres import lettering, shapes
from stereoviz.gui.spheres.ellipses import WAVEFORM_REACH, discs, ellipses, half_lengths
from stereoviz.gui.spheres.layout import Layout
from stereoviz.gui.spheres.lenses import Lens
from stereoviz.gui.spheres.picture import Pane, Picture, Pointer
from stereoviz.gui.spheres.scene import NO_ROW, Marks, Side, SphereScene
from stereoviz.gui.spheres.shapes import rgba
from stereoviz.records import Array

# A lit atom shorter than this many pixels gets a ring, or it would be hard to find.
_RINGED_BELOW = 11


class Highlights:
    """Composes one picture."""

    def __init__(self, scene: SphereScene, layout: Layout, lenses: dict[Side, Lens]) -> None:
        self._scene, self._layout, self._emphasis = scene, layout, layout.emphasis
        self._panes = {side: Pane(side, lens) for side, lens in lenses.items()}
        self._picture = Picture(panes=list(self._panes.values()))

    def compose(self, pointer: Pointer, under: tuple[Side, Array] | None) -> Picture:
        """`under` is the side and the ray under the pointer."""
        scene, colours = self._scene, self._scene.colours
        if scene.epipolar_pose is not None:
            self._add_epipoles(scene.epipolar_pose)
        if scene.marks is not None:
            if pointer.row not in (NO_ROW, scene.selected):
                self._add_pair(scene.marks[[pointer.row]], colours.hover, rgba(colours.hover, 0.8), 1.0)
            if scene.has_selection:
                self._add_pair(scene.marks[[scene.selected]], colours.selection, rgba(colours.epipolar), 1.8)
        for marker in scene.markers:
            self._add_point(marker.side, marker.ray, colours.hover, marker.label)
            if marker.with_circle:
                self._add_partner_locus(marker.side, marker.ray)
        if scene.tool == "paint":
            if pointer.stroke is not None:
                self._add_discs(*pointer.stroke, colours.selection, width=0, fill=0.12)
            if under is not None:
                self._add_discs(under[0], under[1][None], colours.hover, width=1.5, fill=0)
        elif under is not None and scene.follow_pointer and pointer.row == NO_ROW:
            self._add_partner_locus(*under)
        return self._picture

    def _add_epipoles(self, pose: Pose) -> None:
        colour = self._scene.colours.epipolar
        self._add_point("left", pose.left_epipole, colour, "epipole: right camera")
        self._add_point("left", -pose.left_epipole, colour, "epipole")
        self._add_point("right", pose.right_epipole, colour, "epipole: left camera")
        self._add_point("right", -pose.right_epipole, colour, "epipole")

    def _add_point(self, side: Side, ray: Array, colour: str, label: str = "") -> None:
        lens = self._panes[side].lens
        if (point := lens.locate(ray)) is None:
            return
        self._picture.strokes.append(
            shapes.crosshair(point, 6 * self._emphasis, rgba(colour), 1.5 * self._emphasis)
        )
        if label:
            self._picture.sprites.append(lettering.tag(label, point, lens.box, self._layout, colour))

    def _add_pair(self, pair: Marks, colour: str, circle_colour: Array, circle_width: float) -> None:
        pose, width, ends = self._scene.epipolar_pose, 1.6 * self._emphasis, []
        for index, pane in enumerate(self._picture.panes):
            atom = getattr(pair, pane.side)
            if pose is not None:
                self._add_circle(
                    pane, circle_normals(pose, pair.left.ray)[index], circle_colour, circle_width
                )
            pane.add_atoms(atom, rgba(colour), 1.5 * width, self._scene.waveforms, fill=0.2)
            if (point := pane.lens.locate(atom.ray[0])) is not None:
                radius = 0.0
                if half_lengths(atom)[0] * pane.lens.scale < _RINGED_BELOW:
                    radius = _RINGED_BELOW * (WAVEFORM_REACH if self._scene.waveforms else 1) + 3 * width
                    pane.strokes.append(shapes.ring(point, radius, rgba(colour), width))
                ends.append((point, radius))
        if len(ends) == 2:
            (start, first), (end, second) = ends
            step = (end - start)[None] / np.linalg.norm(end - start)
            line = shapes.segments(start + first * step, end - second * step, rgba(colour), width)
            self._picture.strokes.append(line)

    def _add_circle(self, pane: Pane, normal: Array, colour: Array, width: float) -> None:
        # A ray at an epipole lies on every circle.
        if normal.any():
            pane.strokes.append(shapes.great_circles(pane.lens, normal, colour, width * self._emphasis))

    def _add_partner_locus(self, side: Side, ray: Array) -> None:
        """Where the other sphere can show a ray: on a circle or, with no translation, at one point."""
        pose, colour = self._scene.pose, self._scene.colours.hover
        if pose is None:
            return
        pose, pane = (pose, self._panes["right"]) if side == "left" else (pose.inverse(), self._panes["left"])
        if pose.rotation_only:
            self._add_point(pane.side, pose.R @ ray, colour)
        else:
            self._add_circle(pane, circle_normals(pose, ray)[1], rgba(colour, 0.85), 1.2)

    def _add_discs(self, side: Side, rays: Array, colour: str, width: float, fill: float) -> None:
        pane, dabs = self._panes[side], discs(rays, self._scene.brush_radius)
        pane.ellipses.append(ellipses(pane.lens, dabs, rgba(colour), width, fill, fading=False))
