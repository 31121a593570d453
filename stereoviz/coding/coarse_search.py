"""Starting points for the local search, from a coarse scan of the whole sphere at one scale at a time.

In its own frame an atom looks the same everywhere, so a scan is one product of sampled patches and filters.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial import cKDTree

from stereoviz import parallel
from stereoviz.coding.grid import level_of
from stereoviz.coding.shapes import GOLDEN_ANGLE, ORIENTATIONS, Shapes, lattice_lonlat
from stereoviz.geometry.rays import ray_from_lonlat, ray_from_plane, upright_frame
from stereoviz.records import Array
from stereoviz.sphere.sampling import sample_in_frames

# In units of the atom's width: the spacing of a patch's samples, and the patch's largest radius.
_SAMPLE_SPACING, _MAX_RADIUS = 0.7, 6.5
_MAX_ASPECT_RATIO = 4.2
_CENTRES_PER_SQUARE_SCALE = 8
_CHUNK = 512


@dataclass(frozen=True, eq=False)
class FilterBank:
    """The atoms of one scale, sampled at a patch's `rays`.

    `filters` has shape (samples, filters), and `labels` holds each filter's (shape, orientation).
    """

    scale: float
    rays: Array
    filters: Array
    labels: Array

    def scan(self, residual: Array) -> tuple[Array, Array]:
        """The local maxima: their scores, and rows of (shape, centre, orientation, number of centres)."""
        frames, neighbours = _patch_centres(int(_CENTRES_PER_SQUARE_SCALE * self.scale**2) + 16)
        level = level_of(residual, int(np.pi * self.scale / _SAMPLE_SPACING) + 4)

        def best_filters(part: slice) -> tuple[Array, Array]:
            scores = np.abs(sample_in_frames(level, frames[part], self.rays) @ self.filters)
            best = scores.argmax(axis=1)
            return scores[np.arange(len(best)), best], best

        parts = parallel.imap(best_filters, parallel.chunks(len(frames), _CHUNK))
        score, best = map(np.concatenate, zip(*parts, strict=True))
        peaks = np.flatnonzero(score >= score[neighbours].max(axis=1))
        shape, orientation = self.labels[best[peaks]].T
        return score[peaks], np.column_stack([shape, peaks, orientation, np.full(len(peaks), len(frames))])


def filter_banks(shapes: Shapes) -> list[FilterBank]:
    """One bank for each generating function and half octave of scale."""
    half_octave = np.rint(2 * np.log2(np.maximum(shapes.alpha, shapes.beta)))
    return [
        _filter_bank(shapes, np.flatnonzero((half_octave == each) & (shapes.is_ridge == is_ridge)))
        for each, is_ridge in sorted(set(zip(half_octave, shapes.is_ridge, strict=True)))
    ]


def nearest_atoms(shapes: Shapes, maxima: Array) -> Array:
    """The atom index for each maximum of a scan: its centre moves to its shape's nearest position."""
    shape, centre, orientation, centre_count = maxima.T
    count = shapes.position_count[shape][:, None]
    max_offset = int(2 * np.sqrt(count.max(initial=1)))
    same_latitude = ((2 * centre + 1)[:, None] * count) // (2 * centre_count[:, None])
    position = (same_latitude + np.arange(-max_offset, max_offset + 1)).clip(0, count - 1)
    lat = lattice_lonlat(centre, centre_count)[1][:, None]
    phase = ((position - centre[:, None]) * GOLDEN_ANGLE + 2**31) % 2**32 - 2**31
    east = phase * (2 * np.pi / 2**32) * np.cos(lat)
    north = np.arcsin(1 - (2 * position + 1) / count) - lat
    zeta = np.pi * orientation[:, None] / ORIENTATIONS
    u = 2 * shapes.alpha[shape, None] * (east * np.cos(zeta) - north * np.sin(zeta))
    v = shapes.beta[shape, None] * (east * np.sin(zeta) + north * np.cos(zeta))
    nearest = position[np.arange(len(position)), (u * u + v * v).argmin(axis=1)]
    return np.column_stack([shape, nearest, orientation])


def _filter_bank(shapes: Shapes, members: Array) -> FilterBank:
    coarse, fine = np.sort([shapes.alpha[members], shapes.beta[members]], axis=0)
    # The local search reaches the more elongated atoms from these.
    compact = fine / coarse <= max(_MAX_ASPECT_RATIO, (fine / coarse).min())
    scale = float(fine.max())
    radius, step = min(1.8 / coarse[compact].min(), _MAX_RADIUS / scale), _SAMPLE_SPACING / scale
    x, y = step * (np.indices((2 * int(radius / step) + 1,) * 2).reshape(2, -1) - int(radius / step))
    x, y = (each[np.hypot(x, y) <= radius] for each in (x, y))
    # The rounder an atom, the less its orientation matters.
    strides = np.where(fine / coarse > 3, 1, 2)
    labels = np.array(
        [
            (shape, orientation)
            for shape, stride in zip(members[compact], strides[compact], strict=True)
            for orientation in range(0, shapes.orientation_count[shape], stride)
        ]
    )
    shape, zeta = labels[:, :1], np.pi * labels[:, 1:] / ORIENTATIONS
    u = shapes.alpha[shape] * (x * np.cos(zeta) + y * np.sin(zeta))
    v = shapes.beta[shape] * (y * np.cos(zeta) - x * np.sin(zeta))
    atoms = np.where(shapes.is_ridge[shape], 2 - 4 * u * u, 1) * np.exp(-np.minimum(u * u + v * v, 30))
    area = (step * shapes.rows / np.pi / (1 + (x * x + y * y) / 4)) ** 2
    filters = atoms * area / np.sqrt((atoms**2 * area).sum(axis=1, keepdims=True) * shapes.bits[shape])
    return FilterBank(scale, ray_from_plane(x, y), np.ascontiguousarray(filters.T, np.float32), labels)


@lru_cache(maxsize=48)
def _patch_centres(count: int) -> tuple[Array, Array]:
    """Frames spread evenly over the sphere, and the nearest neighbours of each."""
    rays = ray_from_lonlat(*lattice_lonlat(np.arange(count), count))
    return upright_frame(rays), cKDTree(rays).query(rays, 7)[1]
