"""How well matches agree with a pose."""

import numpy as np

from stereoviz.geometry.epipolar import epipolar_error
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import even_rays
from stereoviz.pose.features import Matches
from stereoviz.pose.result import Support
from stereoviz.records import Array

# The Sampson error, in pixels, up to which a match agrees with a pose.
INLIER_WITHIN = 1.0
# Coverage is counted in this many cells of the view; on a whole sphere they are 14° wide.
CELLS = 200


def motion_errors(rotations: Array, directions: Array, left: Array, right: Array) -> tuple[Array, Array]:
    """The Sampson errors and the parallaxes, (poses, matches), of matches under many poses at once.

    Rays on opposite sides of the baseline cannot meet; their error is their whole distance.
    """
    products = (right[:, :, None] * left[:, None, :]).reshape(-1, 9).T
    essentials = np.cross(directions[:, :, None], rotations, axis=1)
    before = np.einsum("pij,pi->pj", rotations, directions) @ left.T
    after, between = directions @ right.T, rotations.reshape(-1, 9) @ products
    spread = np.maximum(2 - before**2 - after**2, 1e-12)
    sampson = np.abs(essentials.reshape(-1, 9) @ products) / np.sqrt(spread)
    errors = np.where(between >= before * after, sampson, np.sqrt(np.maximum(1 - between, 0)))
    return errors, np.arccos(np.clip(before, -1, 1)) - np.arccos(np.clip(after, -1, 1))


def match_errors(pose: Pose, left: Array, right: Array) -> Array:
    """How far both rays of each match must move, in all, to meet in front of both cameras."""
    if pose.rotation_only:
        return np.linalg.norm(left @ pose.R.T - right, axis=1) / np.sqrt(2)
    errors, parallaxes = motion_errors(pose.R[None], pose.right_epipole[None], left, right)
    return np.hypot(errors[0], np.minimum(parallaxes[0], 0) / np.sqrt(2))


def inliers_of(pose: Pose, matches: Matches) -> Matches:
    return matches[match_errors(pose, matches.left, matches.right) < INLIER_WITHIN * matches.pitch]


def support_of(pose: Pose, matches: Matches, seen: float = 1.0) -> Support:
    """`seen` is the share of the sphere that the narrower view shows."""
    inliers = inliers_of(pose, matches)
    errors = epipolar_error(pose, inliers.left, inliers.right) if len(inliers) else np.pi / 2
    return Support(len(matches), len(inliers), float(np.median(errors)), coverage(inliers.left, seen))


def coverage(rays: Array, seen: float) -> float:
    """The share of a view's cells that hold a ray."""
    cells = even_rays(round(CELLS / seen)).astype(np.float32)
    return min(len(np.unique((rays.astype(np.float32) @ cells.T).argmax(axis=1))) / CELLS, 1.0)
