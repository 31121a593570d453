"""Robust refinement of a pose: Gauss–Newton on Sampson errors, with Cauchy weights.

The Cauchy scale shrinks with the median error, so precise matches give a precise pose. The direction of
translation moves in its own tangent plane, which keeps |t| = 1 and its sign.
"""

import cv2
import numpy as np

from stereoviz import parallel
from stereoviz.geometry.matches import INLIER_WITHIN, Matches, match_errors
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import dot, unit, upright_frame
from stereoviz.records import Array

_MAX_STEPS = 30
_SETTLED = 2e-6
_SCALE_IN_MEDIANS = 2.0
_MIN_SCALE = 0.01
# Errors get zero weight beyond the first limit, in pixels, or the second, in multiples of the Cauchy scale.
_REACH, _REACH_IN_SCALES = 2 * INLIER_WITHIN, 6.0
_UNKNOWNS = 5


@parallel.serial_blas()
def refined(start: Pose, matches: Matches, steps: int = _MAX_STEPS) -> Pose:
    """The pose that minimises the robust Sampson error. A rotation-only start stays rotation-only."""
    pose, pitch = Pose(start.R, unit(start.t)), matches.pitch
    scale = INLIER_WITHIN * pitch
    for _ in range(steps):
        errors = match_errors(pose, matches.left, matches.right)
        near = errors < min(_REACH * pitch, _REACH_IN_SCALES * scale)
        if near.sum() <= _UNKNOWNS:
            break
        weights = 1 / (1 + (errors[near] / scale) ** 2)
        step = _rotation_step if pose.rotation_only else _step
        last, pose = pose, step(pose, matches.left[near], matches.right[near], weights)
        typical = _SCALE_IN_MEDIANS * np.median(errors[errors < _REACH * pitch])
        last_scale, scale = scale, max(typical, scale / 2, _MIN_SCALE * pitch)
        if np.abs(pose.matrix - last.matrix).max() < _SETTLED and scale > 0.9 * last_scale:
            break
    return pose


def best_rotations(left: Array, right: Array) -> Array:
    """The rotations that best take rays (..., count, 3) onto their matches (Kabsch)."""
    u, _, vt = np.linalg.svd(np.swapaxes(right, -1, -2) @ left)
    u[..., 2] *= np.linalg.det(u @ vt)[..., None]
    return u @ vt


def _rotation_step(pose: Pose, left: Array, right: Array, weights: Array) -> Pose:
    return Pose(best_rotations(left * weights[:, None], right), pose.t)


def _step(pose: Pose, left: Array, right: Array, weights: Array) -> Pose:
    jacobian, residuals = linearised(pose, left, right)
    weighted = jacobian.T * weights
    return moved_by(pose, np.linalg.lstsq(weighted @ jacobian, -weighted @ residuals)[0])


def linearised(pose: Pose, left: Array, right: Array) -> tuple[Array, Array]:
    """The Jacobian (n, 5) of the signed Sampson errors by the steps of `moved_by`, and those errors."""
    rotated, tangents = left @ pose.R.T, upright_frame(pose.t)[:, :2]
    before, after, normals = rotated @ pose.t, right @ pose.t, np.cross(rotated, right)
    spread = np.maximum(2 - before**2 - after**2, 1e-9)
    residuals = normals @ pose.t
    # The denominator's own derivatives matter where the disparity is not far above the noise.
    share = (residuals / spread)[:, None]
    by_rotation = dot(rotated, right)[:, None] * -pose.t + before[:, None] * right
    by_rotation += share * before[:, None] * np.cross(rotated, pose.t)
    by_translation = normals + share * (before[:, None] * rotated + after[:, None] * right)
    jacobian = np.column_stack([by_rotation, by_translation @ tangents])
    return jacobian / np.sqrt(spread)[:, None], residuals / np.sqrt(spread)


def moved_by(pose: Pose, step: Array) -> Pose:
    """A pose with |t| = 1, after a rotation vector and two steps in the tangent plane of t."""
    direction = unit(pose.t + upright_frame(pose.t)[:, :2] @ step[3:])
    return Pose(cv2.Rodrigues(step[:3])[0] @ pose.R, direction)
