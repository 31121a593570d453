"""The reference as the side camera would see it, given the nearness s = baseline / depth along each ray."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree, distance

from stereoviz.coding.grid import grid_of, level_of
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import even_rays
from stereoviz.records import Array
from stereoviz.sphere.image import Level
from stereoviz.sphere.sampling import sample_in_frames

# The constant values of s that are tried: closer together where they are small.
NEARNESSES = np.linspace(0, 1, 33) ** 1.5
_NODES = 1000
_NODES_PER_PIXEL = 5


class Warp:
    """V(x) = reference(Rᵀ(x − s t)), with |t| = 1, on a grid of `rows` rows."""

    def __init__(self, reference: Array, pose: Pose, rows: int) -> None:
        self.rows, self._rotation = rows, pose.R.T[None]
        self._rays = grid_of(rows).rays.T.astype(np.float32, order="C")
        self._travel = pose.right_epipole.astype(np.float32)[:, None]
        self._level = _doubled(level_of(reference, rows))

    def __call__(self, nearness: Array | float) -> Array:
        rays = self._rays - self._travel * np.asarray(nearness, np.float32).reshape(-1)
        return sample_in_frames(self._level, self._rotation, rays.T).reshape(self.rows, -1)


def _doubled(level: Level) -> Level:
    """Cubic doubling spares the warp most of the blur of linear sampling."""
    doubled = cv2.resize(level.padded, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return Level(np.ascontiguousarray(doubled[1:-1, 1:-1]))


@dataclass(frozen=True, eq=False)
class Nodes:
    """Where s is estimated. `spread`, (pixels, nodes), interpolates it.

    `apart` holds the chords between nodes, `covariance` their `kinship`, and `precision` its inverse.
    """

    rays: Array
    spread: sparse.csr_array
    apart: Array
    covariance: Array
    precision: Array


def kinship(first: Array, second: Array) -> Array:
    """The prior covariance of s between rays, in units of its spread squared."""
    apart = distance.cdist(first, second)
    # Walls and floors are smooth; furniture adds a little that is rough.
    return (1 + 2 * apart) * np.exp(-2 * apart) + 0.1 * np.exp(-apart) + 0.3


def prior_spread(usual: float) -> float:
    return max(usual / 2, 0.005)


@lru_cache(maxsize=2)
def nodes_of(rows: int) -> Nodes:
    rays = even_rays(_NODES)
    apart, nearest = cKDTree(rays).query(grid_of(rows).rays, _NODES_PER_PIXEL + 1)
    # A node's weight reaches zero just as another takes its place, so the field has no steps.
    weights = (1 - apart[:, :-1] / apart[:, -1:]) ** 1.5 + 1e-9
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    starts = _NODES_PER_PIXEL * np.arange(len(weights) + 1, dtype=np.int32)
    columns = nearest[:, :-1].ravel().astype(np.int32)
    spread = sparse.csr_array((weights.ravel(), columns, starts), shape=(len(weights), _NODES))
    covariance = kinship(rays, rays)
    return Nodes(rays, spread, distance.cdist(rays, rays), covariance, np.linalg.inv(covariance))
