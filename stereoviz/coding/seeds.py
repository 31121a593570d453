"""Where to start the local search: a coarse scan of the whole sphere, one size of atom at a time.

In its own frame an atom looks the same everywhere, so a scan is one matrix product of sampled patches.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial import cKDTree

from stereoviz import parallel
from stereoviz.coding.grid import level_of
from stereoviz.coding.shapes import GOLDEN, ORIENTATIONS, Shapes, site_lonlat
from stereoviz.geometry.rays import ray_from_lonlat, ray_from_plane, upright_frame
from stereoviz.records import Array
from stereoviz.sphere.sampling import sample_in_frames

# In widths of the atom: the step between a patch's samples, and the patch's largest radius.
_SAMPLE_STEP, _RADIUS = 0.7, 6.5
_LONGEST_ASPECT = 4.2
_NODES_PER_SQUARE_SCALE = 8
_CHUNK = 512


@dataclass(frozen=True, eq=False)
class Scanner:
    """`probes`, (samples, probes), are the atoms of `kinds`, rows of (shape, turn), on a patch's `rays`."""

    shapes: Shapes
    scale: float
    rays: Array
    probes: Array
    kinds: Array

    def scan(self, residual: Array) -> tuple[Array, Array]:
        """The scores and codes of the local maxima."""
        frames, neighbours = _nodes(int(_NODES_PER_SQUARE_SCALE * self.scale**2) + 16)
        level = level_of(residual, int(np.pi * self.scale / _SAMPLE_STEP) + 4)

        def best_probes(part: slice) -> tuple[Array, Array]:
            scores = np.abs(sample_in_frames(level, frames[part], self.rays) @ self.probes)
            best = scores.argmax(axis=1)
            return scores[np.arange(len(best)), best], best

        parts = parallel.imap(best_probes, parallel.chunks(len(frames), _CHUNK))
        score, probe = map(np.concatenate, zip(*parts, strict=True))
        peaks = np.flatnonzero(score >= score[neighbours].max(axis=1))
        shape, turn = self.kinds[probe[peaks]].T
        return score[peaks], np.column_stack([shape, peaks, turn, np.full(len(peaks), len(frames))])


def scanners(shapes: Shapes) -> list[Scanner]:
    finest = np.maximum(shapes.alpha, shapes.beta)
    size = np.rint(2 * np.log2(finest))
    groups = sorted(set(zip(size, shapes.ridge, strict=True)))
    return [
        _scanner(shapes, np.flatnonzero((size == each) & (shapes.ridge == ridge))) for each, ridge in groups
    ]


def placed(shapes: Shapes, seeds: Array) -> Array:
    """Codes for a scan's seeds: each moves from its node to the nearest site of its shape."""
    shape, node, turn, nodes = seeds.T
    sites = shapes.sites[shape][:, None]
    reach = int(2 * np.sqrt(sites.max(initial=1)))
    site = (((2 * node + 1)[:, None] * sites) // (2 * nodes[:, None]) + np.arange(-reach, reach + 1)).clip(
        0, sites - 1
    )
    lat = site_lonlat(node, nodes)[1][:, None]
    east = (((site - node[:, None]) * GOLDEN + 2**31) % 2**32 - 2**31) * (2 * np.pi / 2**32) * np.cos(lat)
    north = np.arcsin(1 - (2 * site + 1) / sites) - lat
    zeta = np.pi * turn[:, None] / ORIENTATIONS
    u = 2 * shapes.alpha[shape, None] * (east * np.cos(zeta) - north * np.sin(zeta))
    v = shapes.beta[shape, None] * (east * np.sin(zeta) + north * np.cos(zeta))
    return np.column_stack([shape, site[np.arange(len(site)), (u * u + v * v).argmin(axis=1)], turn])


def _scanner(shapes: Shapes, members: Array) -> Scanner:
    wide, fine = np.sort([shapes.alpha[members], shapes.beta[members]], axis=0)
    # Longer atoms are reached by climbing from these.
    short = fine / wide <= max(_LONGEST_ASPECT, (fine / wide).min())
    scale = float(fine.max())
    radius, step = min(1.8 / wide[short].min(), _RADIUS / scale), _SAMPLE_STEP / scale
    x, y = step * (np.indices((2 * int(radius / step) + 1,) * 2).reshape(2, -1) - int(radius / step))
    x, y = (each[np.hypot(x, y) <= radius] for each in (x, y))
    # The rounder an atom, the less its orientation matters.
    strides = np.where(fine / wide > 3, 1, 2)
    kinds = np.array(
        [
            (shape, turn)
            for shape, stride in zip(members[short], strides[short], strict=True)
            for turn in range(0, shapes.turns[shape], stride)
        ]
    )
    shape, zeta = kinds[:, :1], np.pi * kinds[:, 1:] / ORIENTATIONS
    u = shapes.alpha[shape] * (x * np.cos(zeta) + y * np.sin(zeta))
    v = shapes.beta[shape] * (y * np.cos(zeta) - x * np.sin(zeta))
    waves = np.where(shapes.ridge[shape], 2 - 4 * u * u, 1) * np.exp(-np.minimum(u * u + v * v, 30))
    area = (step * shapes.rows / np.pi / (1 + (x * x + y * y) / 4)) ** 2
    probes = waves * area / np.sqrt((waves**2 * area).sum(axis=1, keepdims=True) * shapes.bits[shape])
    return Scanner(shapes, scale, ray_from_plane(x, y), np.ascontiguousarray(probes.T, np.float32), kinds)


@lru_cache(maxsize=48)
def _nodes(count: int) -> tuple[Array, Array]:
    """Even frames, and the nearest others of each."""
    rays = ray_from_lonlat(*site_lonlat(np.arange(count), count))
    return upright_frame(rays), cKDTree(rays).query(rays, 7)[1]
