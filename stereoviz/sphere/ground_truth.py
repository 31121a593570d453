"""Ground truth: where a left ray lands in the right view, from exact ranges."""

import numpy as np

from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.rays import angle_between, unit
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair

CORRECT_WITHIN = np.radians(0.5)
# Neighbouring ranges that differ by more than this fraction lie on different surfaces.
_SURFACE_STEP = 0.05


def has_ground_truth(pair: StereoPair) -> bool:
    return pair.left.ranges is not None and pair.true_pose is not None


def range_along(ranges: Array, rays: Array) -> Array:
    """The range along each ray: interpolated within a surface, the nearest pixel's at a depth edge."""
    rows, columns = ranges.shape
    pixels = Equirectangular(columns, rows).pixel_from_ray(rays)
    corner = np.floor(pixels).astype(int)
    right, down = np.moveaxis(pixels - corner, -1, 0)
    values = np.stack(
        [
            ranges[np.clip(corner[..., 1] + row, 0, rows - 1), (corner[..., 0] + column) % columns]
            for row in (0, 1)
            for column in (0, 1)
        ]
    ).astype(float)
    weights = np.stack([(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down])
    nearest = np.take_along_axis(values, weights.argmax(axis=0)[None], axis=0)[0]
    one_surface = np.ptp(values, axis=0) <= _SURFACE_STEP * nearest
    return np.where(one_surface, (weights * values).sum(axis=0), nearest)


def true_right_rays(pair: StereoPair, left_rays: Array) -> Array:
    """The right rays on which the left rays' surface points appear."""
    assert pair.left.ranges is not None and pair.true_pose is not None, "this pair has no ground truth"
    ranges = range_along(pair.left.ranges, left_rays)[..., None]
    rotated = left_rays @ pair.true_pose.R.T
    return unit(np.where(ranges > 0, ranges * rotated + pair.true_pose.t, rotated))


def ground_truth_error(pair: StereoPair, left_rays: Array, right_rays: Array) -> Array:
    """The angle from each right ray to where its left ray's surface point appears."""
    return angle_between(true_right_rays(pair, left_rays), right_rays)
