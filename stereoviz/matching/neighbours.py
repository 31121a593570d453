"""Comparing each correspondence's depth with its neighbours', to find outliers and occlusion boundaries."""

from typing import Any

import cv2
import numpy as np

from stereoviz import parallel
from stereoviz.geometry.epipolar import parallax
from stereoviz.geometry.planes import plane_residuals
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, upright_frame
from stereoviz.records import Array

MIN_AGREEING = 0.5
_NEIGHBOURS = 12
# A neighbour agrees if both could lie on a surface whose slant has at most this tangent.
_MAX_SLANT = 2.0
# Beyond this many pixels a neighbour's distance from the plane counts for less.
_NEAR = 12.0
_PER_TASK = 2000
# FLANN's single k-d tree. SciPy's takes longer to import than a whole verification takes.
_EXACT_TREE: dict[str, Any] = {"algorithm": 4}


def compare_with_neighbours(
    pose: Pose, left_rays: Array, right_rays: Array, pitch: float
) -> tuple[Array, Array]:
    """The share of each pair's neighbours that agree with its depth, and how rough the surface is there.

    Roughness is the root mean square distance from the best plane, in pixels of disparity.
    """
    count = len(left_rays)
    if count < 2:
        return np.ones(count), np.zeros(count)
    points, nearest = left_rays.astype(np.float32), min(_NEIGHBOURS + 1, count)
    tree = cv2.flann.Index(points, _EXACT_TREE)
    angles, moved = angle_between(pose.left_epipole, left_rays), parallax(pose, left_rays, right_rays)
    inverse_depth = np.sin(moved) / np.sin(angles + moved)
    # Disparity grows by this much for each unit of inverse depth, which is the baseline over the depth.
    gains = np.sin(angles + moved) ** 2 / np.sin(angles)

    def around(rows: slice) -> tuple[Array, ...]:
        near: Array = tree.knnSearch(points[rows], nearest, params={})[0]
        steps = (inverse_depth[near] - inverse_depth[rows, None]) * (gains[rows] / pitch)[:, None]
        offsets = left_rays[near] @ (upright_frame(left_rays[rows])[..., :2] / pitch)
        distances = np.hypot(offsets[..., 0], offsets[..., 1])
        agreeing = (
            np.abs(steps) < 1 + (_MAX_SLANT * np.abs(inverse_depth[rows]) * gains[rows])[:, None] * distances
        )
        return agreeing[:, 1:].mean(axis=1), near, offsets, steps, (_NEAR / np.maximum(distances, _NEAR)) ** 2

    parts = parallel.imap(around, parallel.chunks(count, _PER_TASK))
    share, near, offsets, steps, weights = map(np.concatenate, zip(*parts, strict=True))
    design = np.dstack([offsets, np.ones(steps.shape)])
    weights = (share >= MIN_AGREEING)[near] * weights
    return share, np.sqrt(plane_residuals(design, steps, weights, np.array([1e-2, 1e-2, 1e-12])) / nearest)
