"""Turns atoms and curves into triangles for the shaders, in the widget's pixels."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtGui import QColor

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.rays import unit, upright_frame
from stereoviz.gui.spheres.lenses import Flat, Lens
from stereoviz.records import Array

WAVEFORM_REACH = 1.8
"""An ellipse is u² + v² = 1, where the envelope is 1/e. A waveform reaches past its troughs."""

ATOM_VERTEX = np.dtype(
    [
        (f"a_{name}", np.float32, size)
        for name, size in {"position": 2, "ray": 3, "across": 3, "along": 3, "colour": 4, "style": 3}.items()
    ]
)
STROKE_VERTEX = np.dtype(
    [("a_position", np.float32, 2), ("a_colour", np.float32, 4), ("a_style", np.float32, 3)]
)
DOT_VERTEX = np.dtype(
    [("a_position", np.float32, 2), ("a_colour", np.float32, 3), ("a_diameter", np.float32)]
)
QUAD = np.array([[0, 0], [1, 0], [0, 1], [0, 1], [1, 0], [1, 1]], dtype=np.float32)

RIM = 0.18
"""Marks pile up towards a globe's rim, so they fade away as they come to face the viewer this little."""

_SMALLEST_HALF_LENGTH = 3.0
_SHADOW = 0.55


def rgba(colour: str, opacity: float = 1.0) -> Array:
    named = QColor(colour)
    return np.array([named.redF(), named.greenF(), named.blueF(), opacity])


def unit_circle(count: int) -> Array:
    """A closed polygon of `count` sides."""
    angles = np.linspace(0, 2 * np.pi, count + 1)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def discs(rays: Array, radius: float) -> Atom:
    """Round atoms whose outlines are `radius` radians from their centres."""
    scale = np.full(len(rays), 1 / (2 * np.tan(radius / 2)))
    return Atom(rays, upright_frame(rays)[..., 0], scale, scale, np.ones(len(rays)))


def half_lengths(atoms: Atom) -> Array:
    return 1 / np.minimum(atoms.alpha, atoms.beta)


def ellipses(lens: Lens, atoms: Atom, colour: Array, width: float, fill: float = 0.0) -> Array:
    """Atoms at their true size; only one that would be a speck is enlarged, keeping its shape."""
    shrink = np.minimum(half_lengths(atoms) * lens.scale / _SMALLEST_HALF_LENGTH, 1)
    atoms = replace(atoms, alpha=atoms.alpha * shrink, beta=atoms.beta * shrink)
    centres, facing = lens.project(atoms.ray)
    low, high = _bounds(lens, atoms, centres)
    low, high = low - (width / 2 + 2), high + (width / 2 + 2)

    each = np.zeros(len(atoms), ATOM_VERTEX)
    each["a_ray"], each["a_across"] = atoms.ray @ lens.frame, atoms.across @ lens.frame
    each["a_along"] = np.cross(each["a_ray"], each["a_across"]) * atoms.beta[:, None]
    each["a_across"] *= atoms.alpha[:, None]
    each["a_colour"] = colour
    each["a_colour"][:, 3] *= np.clip((facing - RIM) / (2 * RIM), 0, 1)
    each["a_style"] = width, fill, 1
    each["a_style"][:, 2] = np.where(atoms.coefficient < 0, -1, 1)

    copies = []
    for shift in _repeats(lens):
        start, end = np.maximum(low + shift, lens.box[:2]), np.minimum(high + shift, lens.box[2:])
        seen = (start < end).all(axis=1) & (each["a_colour"][:, 3] > 0)
        vertices = np.repeat(each[seen], len(QUAD))
        vertices["a_position"] = (start[seen, None] + QUAD * (end - start)[seen, None]).reshape(-1, 2)
        copies.append(vertices)
    return np.concatenate(copies)


def waveforms(lens: Lens, atoms: Atom, colour: Array, width: float) -> Array:
    wider = replace(atoms, alpha=atoms.alpha / WAVEFORM_REACH, beta=atoms.beta / WAVEFORM_REACH)
    return ellipses(lens, wider, colour, width)


def segments(starts: Array, ends: Array, colour: ArrayLike, width: float, shadow: float = _SHADOW) -> Array:
    """Straight lines between pixels (n, 2), in one colour or one each."""
    along = ends - starts
    normal = unit(along)[:, ::-1] * (-1, 1)
    aside = (2 * QUAD[:, 1] - 1) * (width / 2 + 1.5)
    vertices = np.zeros((len(starts), len(QUAD)), STROKE_VERTEX)
    vertices["a_position"] = starts[:, None] + QUAD[:, :1] * along[:, None] + aside[:, None] * normal[:, None]
    vertices["a_colour"] = np.asarray(colour)[..., None, :]
    vertices["a_style"] = np.stack(np.broadcast_arrays(aside, width / 2, shadow), axis=-1)
    return vertices.ravel()


def ring(centre: Array, radius: float, colour: Array, width: float) -> Array:
    points = centre + radius * unit_circle(40)
    return segments(points[:-1], points[1:], colour, width)


def crosshair(centre: Array, radius: float, colour: Array, width: float) -> Array:
    arms = radius * unit_circle(4)[:-1]
    ticks = segments(centre + 0.4 * arms, centre + 1.6 * arms, colour, width)
    return np.concatenate([ring(centre, radius, colour, width), ticks])


def triangle(corners: Array, colour: Array) -> Array:
    vertices = np.zeros(3, STROKE_VERTEX)
    vertices["a_position"], vertices["a_colour"], vertices["a_style"] = corners, colour, (0, 1, 0)
    return vertices


def curves(lens: Lens, rays: Array, colour: Array, width: float) -> Array:
    """The parts in sight of paths on the sphere, (paths, points, 3)."""
    points, facing = lens.project(rays)
    front = (facing[:, :-1] > 0) & (facing[:, 1:] > 0)
    starts, ends = points[:, :-1][front], points[:, 1:][front]
    if isinstance(lens, Flat):
        ends = _unwrapped(lens, ends, starts)
    starts, ends = (np.concatenate([end + shift for shift in _repeats(lens)]) for end in (starts, ends))
    near = lens.box.holds((starts + ends) / 2, np.abs(ends - starts).max(axis=1) / 2)
    return segments(starts[near], ends[near], colour, width)


def great_circles(lens: Lens, normals: Array, colour: Array, width: float) -> Array:
    # Chords then stray by a seventh of a pixel; a flat picture bends circles sharply near its poles.
    sides = int((24 if isinstance(lens, Flat) else 6) * np.sqrt(lens.scale))
    planes = np.swapaxes(upright_frame(normals.reshape(-1, 3))[..., :2], 1, 2)
    return curves(lens, unit_circle(sides) @ planes, colour, width)


def _bounds(lens: Lens, atoms: Atom, centres: Array) -> tuple[Array, Array]:
    octagon = 1.1 * unit_circle(8)[:-1]
    points = lens.project(atoms.rays_at(*octagon.T))[0]
    if not isinstance(lens, Flat):
        return points.min(axis=1), points.max(axis=1)
    points = _unwrapped(lens, points, centres[:, None])
    low, high = points.min(axis=1), points.max(axis=1)
    # An atom near a pole may spread over every longitude.
    reach = half_lengths(atoms) * lens.scale
    polar = lens.period / 4 - np.abs(centres[:, 1] - lens.centre[1]) < 2 * reach
    low[polar, 0], high[polar, 0] = lens.centre[0] - lens.period / 2, lens.centre[0] + lens.period / 2
    low[polar, 1], high[polar, 1] = (centres[:, 1] - reach)[polar], (centres[:, 1] + reach)[polar]
    return low, high


def _unwrapped(lens: Flat, points: Array, near: Array) -> Array:
    return points - np.round((points - near) / lens.period) * (lens.period, 0)


def _repeats(lens: Lens) -> Array:
    """Shifts that draw what crosses a flat picture's seam on both its sides."""
    return np.outer((0, -1, 1), (lens.period, 0)) if isinstance(lens, Flat) else np.zeros((1, 2))
