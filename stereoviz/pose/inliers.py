"""How well matches agree with a pose."""

import numpy as np

from stereoviz.geometry.epipolar import epipolar_error, parallax
from stereoviz.geometry.matches import INLIER_WITHIN, Matches, match_errors
from stereoviz.geometry.planes import dominant_plane
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, fibonacci_rays
from stereoviz.pose.result import Support
from stereoviz.records import Array

# Coverage is counted in this many cells of the view; on a whole sphere they are 14° wide.
CELLS = 200
# How far a match's disparity may be from a plane's: in pixels, or as a fraction of the disparity.
_ON_PLANE, _ON_PLANE_SHARE = 1.5, 0.04
# On a whole sphere, a person at arm's length fits into a cap of this radius.
_OBJECT_RADIUS = np.radians(40)
_MAX_OBJECTS, _MOSTLY = 2, 0.8


def inliers_of(pose: Pose, matches: Matches) -> Matches:
    return matches[match_errors(pose, matches.left, matches.right) < INLIER_WITHIN * matches.pitch]


def support_of(pose: Pose, matches: Matches, seen: float = 1.0) -> Support:
    """`seen` is the share of the sphere that the narrower view shows."""
    inliers = inliers_of(pose, matches)
    errors = epipolar_error(pose, inliers.left, inliers.right) if len(inliers) else np.pi / 2
    return Support(len(matches), len(inliers), float(np.median(errors)), coverage(inliers.left, seen))


def coverage(rays: Array, seen: float) -> float:
    """The share of a view's cells that hold a ray."""
    cells = fibonacci_rays(round(CELLS / seen)).astype(np.float32)
    return min(len(np.unique((rays.astype(np.float32) @ cells.T).argmax(axis=1))) / CELLS, 1.0)


def main_plane(pose: Pose, inliers: Matches) -> tuple[Array, Array]:
    """The plane that holds the most inliers, as the p for which p · ray is the inverse depth, and which."""
    sines = np.maximum(np.sin(angle_between(inliers.right, pose.right_epipole)), 0.05)
    inverse_depths = np.sin(parallax(pose, inliers.left, inliers.right)) / sines
    tolerance = np.maximum(_ON_PLANE * inliers.pitch / sines, _ON_PLANE_SHARE * inverse_depths)
    return dominant_plane(inliers.left, inverse_depths, tolerance)


def on_few_objects(rays: Array, seen: float) -> bool:
    """Whether most rays lie on one or two compact objects, such as passers-by."""
    near = rays[:: len(rays) // CELLS + 1] @ rays.T > np.cos(_OBJECT_RADIUS * np.sqrt(seen))
    covered = np.zeros(len(rays), bool)
    for _ in range(_MAX_OBJECTS if len(rays) else 0):
        covered |= near[(near & ~covered).sum(axis=1).argmax()]
    return bool(covered.sum() >= _MOSTLY * len(rays))
