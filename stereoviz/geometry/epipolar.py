"""Epipolar circles: the great circles through both epipoles, on which corresponding points lie.

The epipolar distance W between two atoms (equation 14) is in `atoms/epipolar_distance.py`.
"""

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, cross, dot, frame_from, unit
from stereoviz.records import Array


def circle_normals(pose: Pose, left_rays: Array) -> tuple[Array, Array]:
    """The unit normal of each left ray's epipolar plane, in the left view and in the right one."""
    normals = unit(cross(pose.left_epipole, left_rays))
    return normals, normals @ pose.R.T


def epipolar_error(pose: Pose, left_rays: Array, right_rays: Array) -> Array:
    """The angle from each right ray to its epipolar circle; with no translation, to R·left."""
    if pose.rotation_only:
        return angle_between(left_rays @ pose.R.T, right_rays)
    return np.arcsin(np.minimum(np.abs(dot(circle_normals(pose, left_rays)[1], right_rays)), 1))


def parallax(pose: Pose, left_rays: Array, right_rays: Array) -> Array:
    """The angular disparity along the epipolar circle: zero at infinity, negative behind the cameras."""
    epipole = pose.left_epipole
    return angle_between(epipole, right_rays @ pose.R) - angle_between(epipole, left_rays)


def along_circle(pose: Pose, left_rays: Array, parallaxes: Array) -> Array:
    """The right rays that correspond to left rays at the given angular disparities."""
    away = unit(dot(left_rays, pose.left_epipole)[..., None] * left_rays - pose.left_epipole)
    angle = np.asarray(parallaxes)[..., None]
    return (np.cos(angle) * left_rays + np.sin(angle) * away) @ pose.R.T


def off_circle(pose: Pose, left_ray: Array, right_ray: Array, down: Array, angle: float) -> Array:
    """Two rays, (2, 3), tilted by `angle` out of their epipolar plane.

    They tilt up if they lie clearly below the horizon, and otherwise `down`, which is in the left frame.
    """
    normals = np.array(circle_normals(pose, left_ray))
    sign = np.copysign(1, normals[0] @ down) * (-1 if left_ray @ down > 0.1 else 1)
    return unit(np.array([left_ray, right_ray]) + sign * np.tan(angle) * normals)


def epipolar_frames(pose: Pose, left_rays: Array, right_rays: Array) -> tuple[Array, Array]:
    """Frames at both rays whose first axis runs along the epipolar circle, towards larger disparity."""
    return frame_from(left_rays, -pose.left_epipole), frame_from(right_rays, pose.right_epipole)


def plane_homography(pose: Pose, planes: Array) -> Array:
    """The matrices (..., 3, 3) by which planes take left rays to right ones.

    A plane is the vector p, in the left frame, for which p · ray is the baseline over the range.
    """
    return pose.R + pose.right_epipole[:, None] * planes[..., None, :]
