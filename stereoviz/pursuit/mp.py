"""Plain matching pursuit in large patches, exact, at a quarter of the work of a whole table.

Mirroring a patch takes each atom to another, so only those of one quadrant are laid out. Patches and
atoms are split into four parts, each even or odd under each mirror. The products of like parts, added
with the right signs, are the correlations of an atom and of its three reflections.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.functions import function_named
from stereoviz.atoms.table import site_frames
from stereoviz.geometry.rays import dot, plane_from_ray
from stereoviz.records import Array
from stereoviz.sphere.grid import patch_rays

# What each symmetry does to x, y and z: nothing, a rotation by 180°, and the two mirrors.
_FLIPS = np.array([(1, 1, 1), (-1, -1, 1), (-1, 1, 1), (1, -1, 1)])
_SIGNS = np.array([(1, 1, 1, 1), (1, -1, 1, -1), (1, 1, -1, -1), (1, -1, -1, 1)], np.float32)
_SITES_AT_ONCE = 64
_PATCHES_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class _Layout:
    """`images`, (symmetries, quadrant pixels), is where each symmetry takes the pixels that hold atoms.

    `x` and `y`, (sites, symmetries, quadrant pixels), are those pixels' points in each site's frame.
    """

    images: Array
    frames: Array
    x: Array
    y: Array


def matching_pursuit(
    patches: Array, scales: Array, pitch: float, orientations: int, function: str, atoms: int
) -> Atom:
    """(patches, atoms) in each patch's own frame. The patches are square, with an even side."""
    layout = _layout(round(patches.shape[1] ** 0.5), pitch, orientations, _symmetries(function))
    table = _table(layout, scales, function)
    blocks = parallel.chunks(len(patches), _PATCHES_AT_ONCE)
    found = [_pursue(patches[rows], layout, table, atoms) for rows in blocks]
    index, symmetry, coefficients = (np.concatenate(column) for column in zip(*found, strict=True))
    scale, site = np.divmod(index, len(layout.frames))
    frames = layout.frames[site]
    chosen = Atom(frames[..., 2], frames[..., 0], scales[scale, 0], scales[scale, 1], coefficients)
    return replace(chosen, ray=chosen.ray * _FLIPS[symmetry], across=chosen.across * _FLIPS[symmetry])


def _symmetries(function: str) -> int:
    """Every generating function is even, but a sheared one is not mirror-symmetric."""
    u, v = np.meshgrid(np.linspace(0.1, 2, 9), np.linspace(0.1, 2, 9))
    value = function_named(function)
    return 4 if np.allclose(value(u, v), value(-u, v)) else 2


@lru_cache(maxsize=2)
def _layout(size: int, pitch: float, orientations: int, symmetries: int) -> _Layout:
    assert size % 2 == 0, "a middle pixel would be its own reflection"
    pixels, rays = np.arange(size * size).reshape(size, size), patch_rays(size, pitch)
    own = np.s_[: size // 2, : 2 * size // symmetries]
    images = np.array([pixels[::y, ::x][own].ravel() for x, y, _ in _FLIPS[:symmetries]])
    frames = site_frames(rays[images[0]], orientations)
    x, y = plane_from_ray(rays[images.ravel()].astype(np.float32) @ frames.astype(np.float32))
    return _Layout(images, frames, x.reshape(-1, *images.shape), y.reshape(-1, *images.shape))


def _table(layout: _Layout, scales: Array, function: str) -> Array:
    """The parts of the unit atoms: (parts, quadrant pixels, scales · sites), the fastest layout for BLAS."""
    sites, count, pixels = layout.x.shape
    table, value = np.empty((count, pixels, len(scales), sites), np.float32), function_named(function)
    for rows in parallel.chunks(sites, _SITES_AT_ONCE):
        for number, (alpha, beta) in enumerate(scales.astype(np.float32)):
            parts = _SIGNS[:count, :count] @ value(alpha * layout.x[rows], beta * layout.y[rows])
            parts /= np.sqrt(dot(parts, parts).sum(axis=1))[:, None, None]
            table[:, :, number, rows] = parts.transpose(1, 2, 0)
    return table.reshape(count, pixels, -1)


def _pursue(patches: Array, layout: _Layout, table: Array, atoms: int) -> tuple[Array, Array, Array]:
    count, rows = len(table), np.arange(len(patches))
    signs = _SIGNS[:count, :count]
    residuals = np.einsum("ps,nsi->pni", signs / count**0.5, patches[:, layout.images], order="C")
    index, symmetry = np.empty((2, len(patches), atoms), int)
    coefficients = np.empty(index.shape)
    products = np.empty((count, len(patches), table.shape[2]), np.float32)
    for step in range(atoms):
        np.matmul(residuals, table, out=products)
        best = np.concatenate([_peaks(products[:, few]) for few in parallel.chunks(len(patches), 4)])
        correlations = signs @ products[:, rows, best]
        image = np.abs(correlations).argmax(axis=0)
        coefficient = correlations[image, rows]
        residuals -= (signs[:, image] * coefficient)[..., None] * np.take(table, best, axis=2).swapaxes(1, 2)
        index[:, step], symmetry[:, step], coefficients[:, step] = best, image, coefficient
    return index, symmetry, coefficients


def _peaks(products: Array) -> Array:
    """For each patch, the atom that correlates best, itself or as one of its reflections."""
    if len(products) == 2:
        return np.abs(products).sum(axis=0).argmax(axis=1)
    a, b, c, d = products
    return np.maximum(np.abs(a + c) + np.abs(b + d), np.abs(a - c) + np.abs(b - d)).argmax(axis=1)
