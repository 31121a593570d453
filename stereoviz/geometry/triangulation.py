"""Depth from parallax, by the law of sines in the epipolar plane."""

import numpy as np

from stereoviz.geometry.epipolar import parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between
from stereoviz.records import Array

# Below this many standard deviations, a parallax cannot be told from none.
_SIGNIFICANT = 3.0


def triangulate(pose: Pose, left_rays: Array, right_rays: Array, ray_sigma: Array) -> tuple[Array, Array]:
    """The distance along each left ray and its standard deviation, in the unit of t.

    `ray_sigma` is the right ray's angular uncertainty along its circle. Both results are infinite
    for a point too far to measure.
    """
    from_epipole = angle_between(pose.left_epipole, left_rays)
    moved = parallax(pose, left_rays, right_rays)
    measurable = moved > _SIGNIFICANT * ray_sigma
    sine = np.where(measurable, np.sin(moved), 1.0)
    depth = pose.baseline * np.sin(from_epipole + moved) / sine
    sigma = pose.baseline * np.sin(from_epipole) * ray_sigma / sine**2
    return np.where(measurable, depth, np.inf), np.where(measurable, sigma, np.inf)
