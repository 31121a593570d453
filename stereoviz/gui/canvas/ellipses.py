"""Triangulates atoms for the atom shader, which finds their exact outlines."""

from dataclasses import replace

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.rays import upright_frame
from stereoviz.gui.canvas.projections import FlatProjection, ScreenProjection
from stereoviz.gui.canvas.shapes import QUAD, unit_circle
from stereoviz.records import Array

WAVEFORM_EXTENT = 1.8
"""An ellipse is u² + v² = 1, where the envelope is 1/e. A waveform also includes its troughs."""

_ATTRIBUTES = {"position": 2, "ray": 3, "across": 3, "along": 3, "colour": 4, "style": 4}
ATOM_VERTEX = np.dtype([(f"a_{name}", np.float32, size) for name, size in _ATTRIBUTES.items()])
LIMB_FADE = 0.18
"""Marks crowd towards the edge of a globe, so they fade out as the cosine to the viewer falls to this."""

_MIN_HALF_LENGTH = 3.0
_HOLLOW_ABOVE = 45
_SIDES = 10
# The corners of a band's triangles, among the points of its inner and then its outer polygon.
_BAND = (np.arange(_SIDES)[:, None] + QUAD.astype(np.intp) @ (1, _SIDES + 1)).ravel()


def discs(rays: Array, radius: float) -> Atom:
    """Round atoms whose outlines are `radius` radians from their centres."""
    scale = np.full(len(rays), 1 / (2 * np.tan(radius / 2)))
    return Atom(rays, upright_frame(rays)[..., 0], scale, scale, np.ones(len(rays)))


def half_lengths(atoms: Atom) -> Array:
    return 1 / np.minimum(atoms.alpha, atoms.beta)


def ellipses(
    projection: ScreenProjection,
    atoms: Atom,
    colour: Array,
    width: float,
    fill: float = 0.0,
    fading: bool = True,
    depth: Array | float = 0.0,
) -> Array:
    """Vertices for atoms at their true size.

    One that would be too small to see is enlarged, keeping its shape. `depth` is for the depth test.
    """
    shrink = np.minimum(half_lengths(atoms) * projection.scale / _MIN_HALF_LENGTH, 1)
    atoms = replace(atoms, alpha=atoms.alpha * shrink, beta=atoms.beta * shrink)
    centres, facing = projection.project(atoms.ray)
    low, high = _bounds(projection, atoms, centres)
    low, high = low - (width / 2 + 2), high + (width / 2 + 2)

    each = np.zeros(len(atoms), ATOM_VERTEX)
    each["a_ray"], each["a_across"] = atoms.ray @ projection.frame, atoms.across @ projection.frame
    each["a_along"] = np.cross(each["a_ray"], each["a_across"]) * atoms.beta[:, None]
    each["a_across"] *= atoms.alpha[:, None]
    each["a_colour"] = colour
    each["a_colour"][:, 3] *= np.clip((facing - LIMB_FADE) / (2 * LIMB_FADE), 0, 1) if fading else facing >= 0
    each["a_style"] = width, fill, 1, 0
    each["a_style"][:, 3] = depth
    each["a_style"][:, 2] = np.where(atoms.coefficient < 0, -1, 1)

    # Shading only a band along a large outline keeps zoomed frames quick in software OpenGL.
    extent = half_lengths(atoms)
    hollow = (extent * projection.scale > _HOLLOW_ABOVE) & (extent < 0.2) & (facing > 0.5) & (fill == 0)
    if isinstance(projection, FlatProjection):
        hollow &= np.pi / 2 - np.abs(centres[:, 1] - projection.centre[1]) / projection.scale > 8 * extent

    copies = []
    for shift in projection.repeats:
        start, end = np.maximum(low + shift, projection.box[:2]), np.minimum(high + shift, projection.box[2:])
        seen = (start < end).all(axis=1) & (each["a_colour"][:, 3] > 0)
        if (banded := seen & hollow).any():
            margin = (width / 2 + 2) / (projection.scale * facing[banded])
            vertices = np.repeat(each[banded], len(_BAND))
            vertices["a_position"] = (
                _bands(projection, atoms[banded], centres[banded], margin) + shift
            ).reshape(-1, 2)
            copies.append(vertices)
        seen &= ~hollow
        vertices = np.repeat(each[seen], len(QUAD))
        vertices["a_position"] = (start[seen, None] + QUAD * (end - start)[seen, None]).reshape(-1, 2)
        copies.append(vertices)
    return np.concatenate(copies)


def waveforms(
    projection: ScreenProjection, atoms: Atom, colour: Array, width: float, depth: Array | float
) -> Array:
    wider = replace(atoms, alpha=atoms.alpha / WAVEFORM_EXTENT, beta=atoms.beta / WAVEFORM_EXTENT)
    return ellipses(projection, wider, colour, width, fill=1.0, depth=depth)


def _bands(projection: ScreenProjection, atoms: Atom, centres: Array, margin: Array) -> Array:
    """Triangles that cover each outline and `margin` radians either side of it: (atoms, corners, 2)."""
    remaining = (margin * np.stack([atoms.alpha, atoms.beta]))[:, :, None]
    polygon = unit_circle(_SIDES).T[:, None]
    inner, outer = np.maximum(0.98 - remaining, 0), (1.02 + remaining) / np.cos(np.pi / _SIDES)
    points = projection.project(atoms.rays_at(*np.concatenate([inner * polygon, outer * polygon], axis=2)))[0]
    return projection.unwrapped(points, centres[:, None])[:, _BAND]


def _bounds(projection: ScreenProjection, atoms: Atom, centres: Array) -> tuple[Array, Array]:
    octagon = 1.1 * unit_circle(8)[:-1]
    # Corners first: numpy reduces a leading axis much faster.
    points = np.ascontiguousarray(np.swapaxes(projection.project(atoms.rays_at(*octagon.T))[0], 0, 1))
    points = projection.unwrapped(points, centres)
    low, high = points.min(axis=0), points.max(axis=0)
    if not isinstance(projection, FlatProjection):
        return low, high
    # An atom near a pole may spread over every longitude.
    extent = half_lengths(atoms) * projection.scale
    polar = projection.period / 4 - np.abs(centres[:, 1] - projection.centre[1]) < 2 * extent
    low[polar, 0], high[polar, 0] = (
        projection.centre[0] - projection.period / 2,
        projection.centre[0] + projection.period / 2,
    )
    low[polar, 1], high[polar, 1] = (centres[:, 1] - extent)[polar], (centres[:, 1] + extent)[polar]
    return low, high
