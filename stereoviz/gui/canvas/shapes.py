"""Triangulates lines and curves for the shaders, in the widget's pixels."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtGui import QColor

from stereoviz.geometry.rays import unit, upright_frame
from stereoviz.gui.canvas.projections import FlatProjection, ScreenProjection
from stereoviz.records import Array

STROKE_VERTEX = np.dtype(
    [("a_position", np.float32, 2), ("a_colour", np.float32, 4), ("a_style", np.float32, 3)]
)
QUAD = np.array([[0, 0], [1, 0], [0, 1], [0, 1], [1, 0], [1, 1]], dtype=np.float32)

_SHADOW = 0.55
_DASHES = 80


def rgba(colour: str, opacity: float = 1.0) -> Array:
    named = QColor(colour)
    return np.array([named.redF(), named.greenF(), named.blueF(), opacity])


def unit_circle(count: int) -> Array:
    """A closed polygon of `count` sides."""
    angles = np.linspace(0, 2 * np.pi, count + 1)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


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


def curves(projection: ScreenProjection, rays: Array, colour: Array, width: float) -> Array:
    """The visible parts of paths on the sphere, which are given as rays (paths, points, 3)."""
    points, facing = projection.project(rays)
    front = (facing[:, :-1] > 0) & (facing[:, 1:] > 0)
    starts, ends = points[:, :-1][front], points[:, 1:][front]
    ends = projection.unwrapped(ends, starts)
    starts, ends = (np.concatenate([end + shift for shift in projection.repeats]) for end in (starts, ends))
    near = projection.box.holds((starts + ends) / 2, np.abs(ends - starts).max(axis=1) / 2)
    return segments(starts[near], ends[near], colour, width)


def great_circles(projection: ScreenProjection, normals: Array, colour: Array, width: float) -> Array:
    # Chords then deviate by a seventh of a pixel. The flat view bends circles sharply near its poles.
    sides = int((24 if isinstance(projection, FlatProjection) else 6) * np.sqrt(projection.scale))
    return curves(projection, circle_rays(normals, sides), colour, width)


def hidden_half(projection: ScreenProjection, normal: Array, colour: Array, width: float) -> Array:
    """Dashes that complete a great circle on a globe, so that it is seen to be a circle."""
    points, facing = projection.project(circle_rays(normal, 2 * _DASHES)[0])
    hidden = facing[:-1:2] + facing[1::2] <= 0
    return segments(points[:-1:2][hidden], points[1::2][hidden], colour, width, shadow=_SHADOW / 2)


def circle_rays(normals: Array, sides: int) -> Array:
    """Great circles as paths. A zero normal, which a ray at an epipole has, gives no path."""
    normals = normals.reshape(-1, 3)
    return unit_circle(sides) @ np.swapaxes(upright_frame(normals[normals.any(axis=1)])[..., :2], 1, 2)
