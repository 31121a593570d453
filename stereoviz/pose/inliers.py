"""How well matches agree with a pose."""

import numpy as np

from stereoviz.geometry.epipolar import epipolar_error
from stereoviz.geometry.matches import INLIER_WITHIN, Matches, match_errors
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import even_rays
from stereoviz.pose.result import Support
from stereoviz.records import Array

# Coverage is counted in this many cells of the view; on a whole sphere they are 14° wide.
CELLS = 200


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
