"""Warping the reference (left) image into the right view, and a smoothness prior on the inverse depth.

Inverse depth is s = baseline / depth along each ray of the right view. It has no unit, and is 0 at infinity.
"""

from copy import copy
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree, distance

from stereoviz.coding.grid import level_of, pixel_grid
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.pose_refinement import moved_by
from stereoviz.geometry.rays import fibonacci_rays
from stereoviz.records import Array
from stereoviz.sphere.image import Level
from stereoviz.sphere.sampling import sample_in_frames

# The candidates for one constant inverse depth. They are denser for distant scenes.
CONSTANT_INVERSE_DEPTHS = np.linspace(0, 1, 33) ** 1.5
_CONTROL_POINTS = 1000
_CONTROL_POINTS_PER_PIXEL = 5


class Warp:
    """V(x) = reference(Rᵀ(x − s t)), with |t| = 1, for the rays x of a panorama of `rows` rows."""

    def __init__(self, reference: Array, pose: Pose, rows: int) -> None:
        self.rows, self.pose = rows, pose
        self._rays = pixel_grid(rows).rays.T.astype(np.float32, order="C")
        self._level = _upsampled(level_of(reference, rows))

    def __call__(self, inverse_depth: Array | float) -> Array:
        translation = self.pose.right_epipole.astype(np.float32)[:, None]
        rays = self._rays - translation * np.asarray(inverse_depth, np.float32).reshape(-1)
        return sample_in_frames(self._level, self.pose.R.T[None], rays.T).reshape(self.rows, -1)

    def moved(self, step: Array) -> "Warp":
        """The warp after a rotation vector and two steps in the tangent plane of t, whose length stays."""
        moved, pose = copy(self), self.pose
        direction = Pose(pose.R, [0, 0, 1] if pose.rotation_only else pose.right_epipole)
        after = moved_by(direction, step)
        moved.pose = Pose(after.R, pose.baseline * after.t, pose.unit)
        return moved


def _upsampled(level: Level) -> Level:
    """Bicubic upsampling by two avoids most of the blur of the warp's bilinear sampling."""
    doubled = cv2.resize(level.padded, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return Level(np.ascontiguousarray(doubled[1:-1, 1:-1]))


@dataclass(frozen=True, eq=False)
class ControlPoints:
    """The rays at which s is estimated. `interpolation`, (pixels, control points), gives it at every pixel.

    `distances` are the chords between the points, `covariance` is their `prior_covariance`, and `precision`
    is its inverse.
    """

    rays: Array
    interpolation: sparse.csr_array
    distances: Array
    covariance: Array
    precision: Array


def prior_covariance(first: Array, second: Array) -> Array:
    """The Gaussian-process covariance of s between two sets of rays, in units of `prior_sigma` squared."""
    chord = distance.cdist(first, second)
    # A smooth Matérn term for walls and floors, a small rough one for furniture, and a constant offset.
    return (1 + 2 * chord) * np.exp(-2 * chord) + 0.1 * np.exp(-chord) + 0.3


def prior_sigma(prior_mean: float) -> float:
    """The prior standard deviation of s."""
    return max(prior_mean / 2, 0.005)


@lru_cache(maxsize=2)
def control_points(rows: int) -> ControlPoints:
    rays = fibonacci_rays(_CONTROL_POINTS)
    chord, nearest = cKDTree(rays).query(pixel_grid(rows).rays, _CONTROL_POINTS_PER_PIXEL + 1)
    # A point's weight reaches zero just where another point replaces it, so the field is continuous.
    weights = (1 - chord[:, :-1] / chord[:, -1:]) ** 1.5 + 1e-9
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    starts = _CONTROL_POINTS_PER_PIXEL * np.arange(len(weights) + 1, dtype=np.int32)
    columns = nearest[:, :-1].ravel().astype(np.int32)
    interpolation = sparse.csr_array((weights.ravel(), columns, starts), shape=(len(weights), len(rays)))
    covariance = prior_covariance(rays, rays)
    return ControlPoints(
        rays, interpolation, distance.cdist(rays, rays), covariance, np.linalg.inv(covariance)
    )
