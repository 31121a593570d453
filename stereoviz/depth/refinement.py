"""Refining the range at one point, for measuring: its plane is fitted to the photographs themselves."""

import numpy as np

from stereoviz.depth.depth_map import DepthMap
from stereoviz.depth.sampling import DepthSamples, sample_depth
from stereoviz.geometry.rays import unit, upright_frame
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.sampling import sample_in_frames

# The window's radius, in pixels of the depth map's resolution.
_RADIUS = 14
# Of that window, only pixels whose range is within this share of the plane's take part.
_SAME_SURFACE = 0.03
_STEPS = 4
_OUTLIER_SIGMAS = 3
# Neighbouring pixels' errors are correlated, so the fit's standard deviation is multiplied by this factor.
_SIGMA_INFLATION = 2
# The map's standard deviation allows for heavy tails. A typical error is this fraction of it.
_TYPICAL_ERROR = 0.4
_MAX_CORRECTION_SIGMAS = 3
_DAMPING = np.diag([1e-4, 1e-4, 1e-9, 1e-9, 1e-9, 1e-9, 1e-4])


def refined_range(pair: StereoPair, depth: DepthMap, rows: int, point: DepthSamples) -> float:
    """The range of one reliable `point` of the pair's depth map, which was made at `rows` rows.

    The photographs are read at up to twice that resolution. Where they have little texture, the map's own
    range prevails.
    """
    start = point.normal / (point.normal @ point.point)
    plane, sigma = _fitted_plane(pair, depth, rows, _RADIUS, point.ray, start)
    finest = min(pair.left.image.rows, pair.right.image.rows, 2 * rows)
    if finest > 1.2 * rows:
        plane, sigma = _fitted_plane(pair, depth, finest, round(_RADIUS * finest / rows), point.ray, plane)
    map_sigma, correction = point.sigma / point.range**2, (plane - start) @ point.ray
    if not abs(correction) < _MAX_CORRECTION_SIGMAS * map_sigma:
        return float(point.range)
    return float(1 / (1 / point.range + correction / (1 + (sigma / (_TYPICAL_ERROR * map_sigma)) ** 2)))


def _fitted_plane(
    pair: StereoPair, depth: DepthMap, rows: int, radius: int, ray: Array, plane: Array
) -> tuple[Array, float]:
    """Gauss–Newton on the plane p, for which p · ray is the inverse range, and on a gain and a ramp of grey.

    Also returns the standard deviation of the inverse range along `ray`.
    """
    pose, pitch, frame = depth.pose, np.pi / rows, upright_frame(ray)
    offsets = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1).T / radius
    offsets = offsets[np.hypot(*offsets.T) <= 1]
    ramp = np.column_stack([offsets, np.ones(len(offsets))])
    rays = ramp * (radius * pitch, radius * pitch, 1) @ frame.T
    plane_from_ramp = frame / (radius * pitch, radius * pitch, 1)
    left = sample_in_frames(pair.left.image.level(rows), np.eye(3)[None], rays)[0]
    on_plane = np.abs(sample_depth(depth, unit(rays)).range * (unit(rays) @ plane) - 1) < _SAME_SURFACE
    support = on_plane * np.exp(-1.5 * np.sum(offsets**2, axis=1))
    half_pixel, robust, sigma = 0.5 * pitch / pose.baseline, np.ones(len(rays)), np.inf
    for _ in range(_STEPS):
        planes = plane + np.outer((-half_pixel, 0, half_pixel), ray)
        homographies = pose.R + pose.t[:, None] * planes[:, None]
        before, right, after = sample_in_frames(pair.right.image.level(rows), homographies, rays)
        gradient = (after - before) / (2 * half_pixel)
        weights = support * robust * np.isfinite(left + right + gradient)
        if np.count_nonzero(weights) < 4 * radius:
            return plane, np.inf
        jacobian = np.nan_to_num(np.column_stack([gradient[:, None] * ramp, ramp, left - np.nanmean(left)]))
        difference, weighted = np.nan_to_num(left - right), jacobian.T * weights
        covariance = np.linalg.inv(weighted @ jacobian + _DAMPING)
        step = covariance @ weighted @ difference
        plane = plane + plane_from_ramp @ step[:3].clip(-2 * half_pixel, 2 * half_pixel)
        residuals = difference - jacobian @ step
        noise = max(np.sqrt(np.average(residuals**2, weights=weights)), 1e-4)
        robust = 1 / (1 + (residuals / (_OUTLIER_SIGMAS * noise)) ** 2)
        sigma = _SIGMA_INFLATION * noise * np.sqrt(covariance[2, 2])
    return plane, sigma
