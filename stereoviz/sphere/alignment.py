"""Aligning a small window of the left photograph to the right one (Lucas–Kanade, inverse compositional).

Windows are rotated so that x runs along the epipolar circle. The geometry then fixes their relative height,
and a slanted surface can only stretch and shear x, which leaves four unknowns. Gain and offset are removed.
"""

from dataclasses import dataclass

import numpy as np

from stereoviz import parallel
from stereoviz.geometry.epipolar import along_circle, epipolar_frames, parallax, plane_homography
from stereoviz.geometry.matches import Matches
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.pose_uncertainty import PoseUncertainty
from stereoviz.geometry.rays import cross, dot, frame_from, unit, upright_frame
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
    [(_WEIGHTS > 0) & (_X * np.cos(angle) + _Y * np.sin(angle) > 1.1) for angle in np.arange(8) * np.pi / 4],
    np.float32,
)
_HALVES /= _HALVES.sum(axis=1, keepdims=True)
_NOISE = np.float32(2 / 255)
_RAYS = np.stack([_X, _Y, np.ones_like(_X)])
_WIDE_RAYS = np.array([*np.mgrid[-6:7, -6:7][::-1].reshape(2, -1), np.ones(_WIDE**2)], np.float32)
# Weak priors that hold the parameters near their start: both shifts, then the warp's x row and y row.
_PRIOR = np.array([0.001, 0.004, 0.01, 0.01, 0.01, 0.01])
_WINDOWS_PER_TASK = 512
_MAX_STEPS = 10
_SETTLED = 0.02
_LOST = 4.0
# Neighbouring pixels share their errors; a window holds about this many independent ones.
_INDEPENDENT = 20.0
_MIN_ZOOM = 0.25
_MIN_CORNER_SHARPNESS = 0.04


@dataclass(frozen=True, eq=False)
class Alignment(Rows):
    """The converged alignment of each window. `warp` takes its pixels (x, y, 1) to rays of the right view.

    `contrast` is the left window's standard deviation of grey, and `ncc` its correlation with the aligned
    one; both are zero where a mask intrudes. `along` and `across` say how sharply the texture fixes the
    position, in 1/pixel². `weakest_half` is how well gradients agree, from −1 to 1, in the worst half of the
    window. Gradients are normalised, so one strong edge cannot hide a background that does not match.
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
        """The standard deviation of the position along the circle, in radians of the left view."""
        variance = 2 * np.maximum(1 - self.ncc, 1e-3) / _INDEPENDENT
        return self.pitch * np.sqrt(variance / np.maximum(self.along, 1e-9))

    @property
    def right_sigma(self) -> Array:
        """The same in the right view, where the window may be stretched."""
        step, centre = self.warp[..., 0], self.warp[..., 2]
        normal = cross(step, centre)
        return self.sigma * np.sqrt(dot(normal, normal)) / (dot(centre, centre) * self.pitch)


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


def align(
    pair: StereoPair, rows: int, left_rays: Array, right_rays: Array, planes: Array | None = None
) -> Alignment:
    """Align the window around each left ray, starting near its right ray, at the level of `rows` rows.

    With the surface's `planes`, each right window starts with the warp that its plane gives it.
    """
    pose, pitch = pair.known_pose, np.pi / rows
    if planes is None:
        return _align(pair, rows, *window_frames(pose, left_rays, right_rays, pitch), _PRIOR[:4])
    left = frame_from(left_rays, -pose.left_epipole) * [pitch, pitch, 1]
    right = plane_homography(pose, planes) @ left
    x, y, centre = right[..., 0], right[..., 1], right[..., 2]
    # The window slides along the circle until the right ray is in its middle column.
    normal = cross(right_rays, y)
    with np.errstate(divide="ignore", invalid="ignore"):
        centre -= np.nan_to_num(dot(normal, centre) / dot(normal, x), posinf=0, neginf=0)[:, None] * x
    return _align(pair, rows, left, right, _PRIOR[:4])


def pose_uncertainty(pose: Pose, left_rays: Array, aligned: Alignment, rows: int) -> PoseUncertainty:
    """Uses only well-aligned corners: a window on a straight edge stays where the pose put it."""
    corners = (aligned.ncc > MIN_NCC) & (np.minimum(aligned.along, aligned.across) > _MIN_CORNER_SHARPNESS)
    return PoseUncertainty.of(pose, Matches(left_rays[corners], aligned.ray[corners], np.pi / rows))


def align_affine(pair: StereoPair, rows: int, left_warps: Array, right_warps: Array) -> Alignment:
    """With no pose, all six affine parameters are free. A warp takes a window's pixels (x, y, 1) to rays."""
    return _align(pair, rows, left_warps, right_warps, _PRIOR)


def _align(pair: StereoPair, rows: int, left_warps: Array, right_warps: Array, prior: Array) -> Alignment:
    left, right = parallel.imap(lambda view: view.image.level(rows), (pair.left, pair.right))
    frames, warps = np.ascontiguousarray(left_warps), np.array(right_warps, order="C")

    def measured(part: slice) -> Array:
        measures = np.zeros((5, len(frames[part])))
        work = (
            *np.empty((2, _WIDE**2), np.float32), np.empty((2, _WIDE**2), np.float32),
            *np.zeros((2, _PIXELS), np.float32), np.zeros((len(prior), _PIXELS), np.float32),
            np.empty((len(prior), len(prior))), *np.zeros((3, 6)), _RAYS, _WIDE_RAYS,
        )  # fmt: skip
        _align_windows(left.padded, right.padded, frames[part], warps[part], prior, work, measures)
        return measures

    measures = np.hstack(list(parallel.imap(measured, parallel.chunks(len(warps), _WINDOWS_PER_TASK))))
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
def _linearise(wide: Array, template: Array, jacobian: Array) -> np.float32:
    """Fill the standardised template, and its Jacobian by the unknowns; return its contrast."""
    for i in range(WINDOW * WINDOW, _PIXELS):
        template[i] = jacobian[0, i] = jacobian[1, i] = 0
    for row in range(WINDOW):
        for column in range(WINDOW):
            at, i = (row + 1) * _WIDE + column + 1, row * WINDOW + column
            template[i] = wide[at]
            jacobian[0, i], jacobian[1, i] = wide[at + 1] - wide[at - 1], wide[at + _WIDE] - wide[at - _WIDE]
    contrast = _standardise(template)
    scale = np.float32(0.5) / contrast
    for i in range(_PIXELS):
        jacobian[0, i] *= scale
        jacobian[1, i] *= scale
        jacobian[2, i], jacobian[3, i] = jacobian[0, i] * _X[i], jacobian[0, i] * _Y[i]
    if len(jacobian) == 6:
        for i in range(_PIXELS):
            jacobian[4, i], jacobian[5, i] = jacobian[1, i] * _X[i], jacobian[1, i] * _Y[i]
    for unknown in range(len(jacobian)):
        # What a change of offset or gain would explain says nothing of the position.
        derivative = jacobian[unknown]
        offset, gain = _weighted(derivative, _RAYS[2], _WEIGHTS), _weighted(derivative, template, _WEIGHTS)
        for i in range(_PIXELS):
            derivative[i] -= offset + gain * template[i]
    return contrast


@kernel
def _weakest_half(left: Array, right: Array, gain: np.float32, agreement: Array) -> np.float32:
    for row in range(WINDOW):
        for column in range(WINDOW):
            at = (row + 1) * _WIDE + column + 1
            left_x, left_y = left[at + 1] - left[at - 1], left[at + _WIDE] - left[at - _WIDE]
            right_x, right_y = right[at + 1] - right[at - 1], right[at + _WIDE] - right[at - _WIDE]
            energy = left_x * left_x + left_y * left_y + _NOISE * _NOISE
            energy += gain * gain * (right_x * right_x + right_y * right_y)
            agreement[row * WINDOW + column] = (gain + gain) * (left_x * right_x + left_y * right_y) / energy
    weakest = np.float32(1)
    for half in range(len(_HALVES)):
        mean = _weighted(agreement, _RAYS[2], _HALVES[half])
        weakest = weakest if mean >= weakest else mean
    return weakest


@kernel
def _invert(matrix: Array) -> None:
    """Gauss–Jordan in place; a positive definite matrix needs no pivoting."""
    for pivot in range(len(matrix)):
        scale = 1 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1
        for column in range(len(matrix)):
            matrix[pivot, column] *= scale
        for row in range(len(matrix)):
            if row != pivot:
                factor, matrix[row, pivot] = matrix[row, pivot], 0
                for column in range(len(matrix)):
                    matrix[row, column] -= factor * matrix[pivot, column]


@kernel
def _align_windows(
    left: Array,
    right: Array,
    left_frames: Array,
    warps: Array,
    prior: Array,
    work: tuple[Array, ...],
    measures: Array,
) -> None:
    unknowns = len(prior)
    (
        wide,
        other_wide,
        scratch,
        template,
        seen,
        jacobian,
        covariance,
        gradient,
        step,
        moved,
        rays,
        wide_rays,
    ) = work
    for index in range(len(warps)):
        read_rays(left, left_frames[index], wide_rays, scratch, wide)
        contrast = _linearise(wide, template, jacobian)
        if not contrast > 1e-5:
            continue
        for row in range(unknowns):
            for column in range(row + 1):
                covariance[row, column] = covariance[column, row] = _weighted(
                    jacobian[row], jacobian[column], _WEIGHTS
                )
            covariance[row, row] += prior[row]
        _invert(covariance)
        warp, ncc = warps[index], np.float32(0)
        for unknown in range(unknowns):
            moved[unknown] = 0
        for _ in range(_MAX_STEPS):
            read_rays(right, warp, rays, scratch, seen)
            other_contrast = _standardise(seen)
            ncc = _weighted(seen, template, _WEIGHTS)
            if not ncc > 0:
                break
            for unknown in range(unknowns):
                gradient[unknown] = (
                    -_weighted(jacobian[unknown], seen, _WEIGHTS) - prior[unknown] * moved[unknown]
                )
            for unknown in range(unknowns):
                step[unknown] = 0
                for other in range(unknowns):
                    step[unknown] += covariance[unknown, other] * gradient[other]
                moved[unknown] += step[unknown]
            for axis in range(3):
                x, y = warp[axis, 0], warp[axis, 1]
                warp[axis, 0], warp[axis, 1] = x + step[2] * x + step[4] * y, y + step[3] * x + step[5] * y
                warp[axis, 2] += step[0] * x + step[1] * y
            if max(max(abs(step[0]), abs(step[1])), max(abs(step[2]), abs(step[3]))) < _SETTLED:
                break
            if max(abs(moved[0]), abs(moved[1])) > _LOST:
                ncc = np.float32(0)
                break
        measures[0, index], measures[1, index] = contrast, ncc
        measures[2, index] = 1 / covariance[0, 0] - prior[0]
        measures[3, index] = 1 / covariance[1, 1] - prior[1]
        if ncc > MIN_NCC:
            read_rays(right, warp, wide_rays, scratch, other_wide)
            measures[4, index] = _weakest_half(wide, other_wide, contrast / other_contrast, seen)
