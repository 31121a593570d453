"""Aligning a small window of the left photograph to the right one (Lucas–Kanade, inverse compositional).

Windows are turned so that x runs along the epipolar circle. The geometry then fixes their relative height,
and a slanted surface can only stretch and shear x, which leaves four unknowns. Gain and offset are removed.
"""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.epipolar import along_circle, epipolar_frames, parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import unit, upright_frame
from stereoviz.kernels import kernel
from stereoviz.records import Array, Rows
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.sampling import read_rays

WINDOW = 11
MIN_NCC = 0.9
_WIDE = WINDOW + 2
# Padded with pixels of no weight to a multiple of the vector width.
_PIXELS = 128
_X, _Y = (np.resize(axis, _PIXELS).astype(np.float32) for axis in np.mgrid[-5:6, -5:6][::-1])
_WEIGHTS = (np.exp(-(_X**2 + _Y**2) / (2 * 4.0**2)) * (np.arange(_PIXELS) < WINDOW**2)).astype(np.float32)
_WEIGHTS /= _WEIGHTS.sum()
# Eight halves of the window, each without the pixels nearest to the centre.
_HALVES = np.array(
    [(_WEIGHTS > 0) & (_X * np.cos(turn) + _Y * np.sin(turn) > 1.1) for turn in np.arange(8) * np.pi / 4],
    np.float32,
)
_HALVES /= _HALVES.sum(axis=1, keepdims=True)
_NOISE = np.float32(2 / 255)
_RAYS = np.stack([_X, _Y, np.ones_like(_X)])
_WIDE_RAYS = np.array([*np.mgrid[-6:7, -6:7][::-1].reshape(2, -1), np.ones(_WIDE**2)], np.float32)
# A weak pull of the shift along and across the circle, the stretch and the shear towards their starts.
_PRIOR = np.array([0.001, 0.004, 0.01, 0.01])
_MAX_STEPS = 10
_SETTLED = 0.02
_LOST = 4.0
# Neighbouring pixels share their errors; a window holds about this many independent ones.
_INDEPENDENT = 20.0
_MIN_ZOOM = 0.25


@dataclass(frozen=True, eq=False)
class Alignment(Rows):
    """Where each window settled. `warp` takes its pixels (x, y, 1) to rays of the right view.

    `contrast` is the left window's standard deviation of grey, and `ncc` its correlation with the aligned
    one; both are zero where a mask intrudes. `along` and `across` say how sharply the texture fixes the
    position, in 1/pixel². `weakest_half` is how well gradients agree, from −1 to 1, in the worst half of the
    window: faint ones count as much as strong ones, so one edge cannot carry a background that does not fit.
    """

    warp: Array
    contrast: Array
    ncc: Array
    along: Array
    across: Array
    weakest_half: Array
    pitch: Array

    @property
    def ray(self) -> Array:
        return unit(self.warp[..., 2])

    @property
    def sigma(self) -> Array:
        """The standard deviation of the position along the circle, in radians."""
        variance = 2 * np.maximum(1 - self.ncc, 1e-3) / _INDEPENDENT
        return self.pitch * np.sqrt(variance / np.maximum(self.along, 1e-9))


def window_frames(pose: Pose, left_rays: Array, right_rays: Array, pitch: float) -> tuple[Array, Array]:
    """The matrices that take a window's pixels (x, y, 1) to rays in each view, before any alignment.

    The right window starts on the circle, at the point nearest to the right ray.
    """
    if pose.rotation_only:
        left = upright_frame(left_rays) * [pitch, pitch, 1]
        return left, pose.R @ left
    on_circle = along_circle(pose, left_rays, parallax(pose, left_rays, right_rays))
    left, right = epipolar_frames(pose, left_rays, on_circle)
    # The first axes point away from the epipole, so these are the sines of the angles from it.
    zoom = (right[:, :, 0] @ pose.right_epipole) / np.maximum(-left[:, :, 0] @ pose.left_epipole, 1e-9)
    right[:, :, :2] *= pitch * np.clip(zoom, _MIN_ZOOM, 1 / _MIN_ZOOM)[:, None, None]
    return left * [pitch, pitch, 1], right


def align(pair: StereoPair, rows: int, left_rays: Array, right_rays: Array) -> Alignment:
    """Align the window round each left ray, starting near its right ray, at the level of `rows` rows."""
    left, right = pair.left.image.level(rows), pair.right.image.level(rows)
    left_frames, warps = window_frames(pair.known_pose, left_rays, right_rays, left.pitch)
    warps, measures = np.ascontiguousarray(warps), np.zeros((5, len(left_rays)))
    _align_windows(left.padded, right.padded, np.ascontiguousarray(left_frames), warps, measures)
    contrast, ncc, along, across, weakest_half = np.nan_to_num(measures)
    return Alignment(warps, contrast, ncc, along, across, weakest_half, np.full(len(warps), left.pitch))


@kernel
def _weighted(first: Array, second: Array, weights: Array) -> np.float32:
    total = np.float32(0)
    for i in range(_PIXELS):
        total += weights[i] * first[i] * second[i]
    return total


@kernel
def _standardise(values: Array) -> np.float32:
    """Remove the mean and scale to variance 1; return the standard deviation that there was."""
    mean = _weighted(values, _RAYS[2], _WEIGHTS)
    for i in range(_PIXELS):
        values[i] -= mean
    deviation = np.sqrt(_weighted(values, values, _WEIGHTS))
    scale = np.float32(1) / deviation
    for i in range(_PIXELS):
        values[i] *= scale
    return deviation


@kernel
def _linearise(wide: Array, template: Array, slopes: Array) -> np.float32:
    """Fill the standardised template, and its slopes by the four unknowns; return its contrast."""
    template[:], slopes[:] = 0, 0
    for row in range(WINDOW):
        for column in range(WINDOW):
            at, i = (row + 1) * _WIDE + column + 1, row * WINDOW + column
            template[i] = wide[at]
            slopes[0, i], slopes[1, i] = wide[at + 1] - wide[at - 1], wide[at + _WIDE] - wide[at - _WIDE]
    contrast = _standardise(template)
    scale = np.float32(0.5) / contrast
    for i in range(_PIXELS):
        slopes[0, i] *= scale
        slopes[1, i] *= scale
        slopes[2, i], slopes[3, i] = slopes[0, i] * _X[i], slopes[0, i] * _Y[i]
    for unknown in range(4):
        # What a change of offset or gain would explain says nothing of the position.
        slope = slopes[unknown]
        offset, gain = _weighted(slope, _RAYS[2], _WEIGHTS), _weighted(slope, template, _WEIGHTS)
        for i in range(_PIXELS):
            slope[i] -= offset + gain * template[i]
    return contrast


@kernel
def _weakest_half(left: Array, right: Array, gain: np.float32, agreement: Array) -> np.float32:
    for row in range(WINDOW):
        for column in range(WINDOW):
            at = (row + 1) * _WIDE + column + 1
            left_x, left_y = left[at + 1] - left[at - 1], left[at + _WIDE] - left[at - _WIDE]
            right_x, right_y = right[at + 1] - right[at - 1], right[at + _WIDE] - right[at - _WIDE]
            energy = left_x**2 + left_y**2 + gain**2 * (right_x**2 + right_y**2) + _NOISE**2
            agreement[row * WINDOW + column] = (gain + gain) * (left_x * right_x + left_y * right_y) / energy
    weakest = np.float32(1)
    for half in range(len(_HALVES)):
        mean = _weighted(agreement, _RAYS[2], _HALVES[half])
        weakest = weakest if mean >= weakest else mean
    return weakest


@kernel
def _invert(matrix: Array) -> None:
    """Gauss–Jordan in place; a positive definite matrix needs no pivoting."""
    for pivot in range(4):
        scale = 1 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1
        for column in range(4):
            matrix[pivot, column] *= scale
        for row in range(4):
            if row != pivot:
                factor, matrix[row, pivot] = matrix[row, pivot], 0
                for column in range(4):
                    matrix[row, column] -= factor * matrix[pivot, column]


@kernel
def _align_windows(left: Array, right: Array, left_frames: Array, warps: Array, measures: Array) -> None:
    wide, scratch = np.empty(_WIDE**2, np.float32), np.empty((2, _WIDE**2), np.float32)
    template, seen = np.empty(_PIXELS, np.float32), np.empty(_PIXELS, np.float32)
    slopes, covariance = np.empty((4, _PIXELS), np.float32), np.empty((4, 4))
    pull, step, moved = np.empty(4), np.empty(4), np.empty(4)
    rays, wide_rays, other_wide = _RAYS.copy(), _WIDE_RAYS.copy(), np.empty_like(wide)
    for index in range(len(warps)):
        read_rays(left, left_frames[index], wide_rays, scratch, wide)
        contrast = _linearise(wide, template, slopes)
        if not contrast > 1e-5:
            continue
        for row in range(4):
            for column in range(row + 1):
                covariance[row, column] = covariance[column, row] = _weighted(
                    slopes[row], slopes[column], _WEIGHTS
                )
            covariance[row, row] += _PRIOR[row]
        _invert(covariance)
        warp, ncc = warps[index], np.float32(0)
        moved[:] = 0
        for _ in range(_MAX_STEPS):
            read_rays(right, warp, rays, scratch, seen)
            other_contrast = _standardise(seen)
            ncc = _weighted(seen, template, _WEIGHTS)
            if not ncc > 0:
                break
            for unknown in range(4):
                pull[unknown] = -_weighted(slopes[unknown], seen, _WEIGHTS) - _PRIOR[unknown] * moved[unknown]
            for unknown in range(4):
                step[unknown] = 0
                for other in range(4):
                    step[unknown] += covariance[unknown, other] * pull[other]
                moved[unknown] += step[unknown]
            for axis in range(3):
                x, y = warp[axis, 0], warp[axis, 1]
                warp[axis, 0], warp[axis, 1] = x + step[2] * x, y + step[3] * x
                warp[axis, 2] += step[0] * x + step[1] * y
            if max(abs(step[0]), abs(step[1]), abs(step[2]), abs(step[3])) < _SETTLED:
                break
            if max(abs(moved[0]), abs(moved[1])) > _LOST:
                ncc = np.float32(0)
                break
        measures[0, index], measures[1, index] = contrast, ncc
        measures[2, index] = 1 / covariance[0, 0] - _PRIOR[0]
        measures[3, index] = 1 / covariance[1, 1] - _PRIOR[1]
        if ncc > MIN_NCC:
            read_rays(right, warp, wide_rays, scratch, other_wide)
            measures[4, index] = _weakest_half(wide, other_wide, contrast / other_contrast, seen)
