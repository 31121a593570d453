"""How each pair's depth sits among its neighbours': alone in its claim, at an edge, or on a surface."""

import numpy as np
from scipy.spatial import KDTree

from stereoviz import parallel
from stereoviz.geometry.epipolar import parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, upright_frame
from stereoviz.kernels import kernel
from stereoviz.records import Array

MIN_AGREEING = 0.5
_NEIGHBOURS = 12
# A neighbour agrees if a surface turned by no more than this tangent from the viewer could hold both.
_STEEPEST = 2.0
# Beyond this many pixels a neighbour's distance from the plane counts for less.
_NEAR = 12.0
_PER_TASK = 2000


def compare_with_neighbours(
    pose: Pose, left_rays: Array, right_rays: Array, pitch: float
) -> tuple[Array, Array]:
    """The share of each pair's neighbours that agree with its depth, and how rough the surface is there.

    Roughness is the root mean square distance from the best plane, in pixels of parallax.
    """
    count = len(left_rays)
    if count < 2:
        return np.ones(count), np.zeros(count)
    tree, ranks = KDTree(left_rays), list(range(1, min(_NEIGHBOURS + 1, count) + 1))
    angles, moved = angle_between(pose.left_epipole, left_rays), parallax(pose, left_rays, right_rays)
    nearness = np.sin(moved) / np.sin(angles + moved)
    # Parallax grows by this much for each unit of nearness, which is the baseline over the depth.
    gains = np.sin(angles + moved) ** 2 / np.sin(angles)

    def around(rows: slice) -> tuple[Array, ...]:
        near = tree.query(left_rays[rows], ranks)[1]
        steps = (nearness[near] - nearness[rows, None]) * (gains[rows] / pitch)[:, None]
        offsets = left_rays[near] @ (upright_frame(left_rays[rows])[..., :2] / pitch)
        distances = np.hypot(offsets[..., 0], offsets[..., 1])
        agreeing = np.abs(steps) < 1 + (_STEEPEST * np.abs(nearness[rows]) * gains[rows])[:, None] * distances
        return agreeing[:, 1:].mean(axis=1), near, offsets, steps, (_NEAR / np.maximum(distances, _NEAR)) ** 2

    parts = parallel.imap(around, parallel.chunks(count, _PER_TASK))
    share, near, offsets, steps, weights = map(np.concatenate, zip(*parts, strict=True))
    return share, _plane_misfit(offsets, steps, (share >= MIN_AGREEING)[near] * weights)


@kernel
def _plane_misfit(points: Array, heights: Array, weights: Array) -> Array:
    misfit, mean, moments = np.zeros(len(points)), np.empty(3), np.empty((3, 3))
    for row in range(len(points)):
        mean[:], moments[:], total = 0, 0, 1e-12
        for i in range(points.shape[1]):
            values, weight = (points[row, i, 0], points[row, i, 1], heights[row, i]), weights[row, i]
            total += weight
            for first in range(3):
                mean[first] += weight * values[first]
                for second in range(3):
                    moments[first, second] += weight * values[first] * values[second]
        for first in range(3):
            for second in range(3):
                moments[first, second] -= mean[first] * mean[second] / total
        # Neighbours along one line leave the plane's tilt across it free; a little damping settles that.
        xx, yy, xy = moments[0, 0] + 1e-2, moments[1, 1] + 1e-2, moments[0, 1]
        xz, yz = moments[0, 2], moments[1, 2]
        explained = (yy * xz * xz - 2 * xy * xz * yz + xx * yz * yz) / (xx * yy - xy * xy)
        misfit[row] = np.sqrt(max(moments[2, 2] - explained, 0) / points.shape[1])
    return misfit
