"""Unit rays and frames on the sphere. Axes: x right, y down, z forward; angles in radians.

Every function broadcasts over leading axes. A frame is a rotation whose columns are a tangent
`across`, `centre × across` and the `centre` ray, so nothing is special at the poles or the seam.
"""

import numpy as np
from numpy.typing import ArrayLike

from stereoviz.errors import InputError
from stereoviz.records import Array


def dot(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i->...", first, second)


def cross(first: Array, second: Array) -> Array:
    """Several times quicker than `np.cross` on small arrays, whose calls hold the GIL."""
    (a, b, c), (d, e, f) = ((each[..., 0], each[..., 1], each[..., 2]) for each in (first, second))
    x = b * f - c * e
    out = np.empty((*x.shape, 3), x.dtype)
    out[..., 0], out[..., 1], out[..., 2] = x, c * d - a * f, a * e - b * d
    return out


def unit(vectors: ArrayLike) -> Array:
    """Scale to length 1; a zero vector stays zero."""
    array = np.asarray(vectors, dtype=float)
    return array / np.maximum(np.sqrt(dot(array, array)), 1e-300)[..., None]


def angle_between(first: Array, second: Array) -> Array:
    normal = cross(np.asarray(first), np.asarray(second))
    return np.arctan2(np.sqrt(dot(normal, normal)), dot(first, second))


def ray_from_lonlat(lon: ArrayLike, lat: ArrayLike) -> Array:
    lon, lat = np.broadcast_arrays(lon, lat)
    return np.stack([np.cos(lat) * np.sin(lon), -np.sin(lat), np.cos(lat) * np.cos(lon)], axis=-1)


def lonlat_from_ray(rays: Array) -> tuple[Array, Array]:
    x, y, z = rays[..., 0], rays[..., 1], rays[..., 2]
    return np.arctan2(x, z), np.arctan2(-y, np.hypot(x, z))


def east_at(lon: ArrayLike) -> Array:
    return np.stack([np.cos(lon), np.zeros_like(lon, dtype=float), -np.sin(lon)], axis=-1)


def frame_from(centre: Array, across: Array) -> Array:
    """The frame at `centre` whose first axis is the tangent nearest to `across`."""
    tangent = unit(across - dot(across, centre)[..., None] * centre)
    frame = np.empty((*tangent.shape, 3))
    frame[..., 0], frame[..., 1], frame[..., 2] = tangent, cross(centre, tangent), centre
    return frame


def upright_frame(centre: Array) -> Array:
    """The frame whose first axis points east and whose second points south."""
    return frame_from(centre, east_at(lonlat_from_ray(centre)[0]))


def ray_from_plane(x: ArrayLike, y: ArrayLike) -> Array:
    """S⁻¹: the ray, in a frame's own axes, of a point of its stereographic plane."""
    x, y = np.broadcast_arrays(x, y)
    quarter = (x * x + y * y) / 4
    return np.stack([x, y, 1 - quarter], axis=-1) / (1 + quarter)[..., None]


def plane_from_ray(rays: Array) -> tuple[Array, Array]:
    """S: the stereographic point of a ray given in a frame's own axes."""
    stretch = 2 / np.maximum(1 + rays[..., 2], 1e-12)
    return rays[..., 0] * stretch, rays[..., 1] * stretch


def parallel_transport(tangent: Array, start: Array, end: Array) -> Array:
    """Parallel transport of a tangent from ray `start` to ray `end`, along their great circle."""
    return tangent - (dot(tangent, end) / (1 + dot(start, end)))[..., None] * (start + end)


def moved_frames(frames: Array, centres: Array) -> Array:
    """Frames parallel-transported along great circles to new centres."""
    return frame_from(centres, parallel_transport(frames[..., 0], frames[..., 2], centres))


def fibonacci_rays(count: int) -> Array:
    """Rays spread evenly over the sphere (a Fibonacci spiral), from north to south."""
    index = np.arange(count)
    return ray_from_lonlat(index * np.pi * (3 - np.sqrt(5)), np.arcsin(1 - (2 * index + 1) / count))


def random_rays(rng: np.random.Generator, count: int) -> Array:
    return unit(rng.normal(size=(count, 3)))


def require_rays(owner: str, rays: Array) -> None:
    """Refuse anything but rows of unit vectors."""
    if rays.ndim != 2 or rays.shape[1] != 3 or not np.allclose(dot(rays, rays), 1, atol=1e-3):
        raise InputError(f"{owner} has rays that are not rows of three numbers, of length 1.")
