"""The decoder of the `depth` scheme: it estimates the depth map at which the reference explains the stream.

Y is the image that the side stream gives by itself, P the projection onto its atoms, V the warped reference,
and T the magnitude of the weakest atoms. The inverse depth s minimises ‖P(V − Y)‖²/σ² + ‖V − Y‖²/τ² under a
smoothness prior. The output is Y + (I − P)V, with the added detail attenuated wherever V is unreliable.

Gauss–Newton from one constant depth converges to the wrong period of a repeated texture, such as a tiled
floor. So depth sweeps with wide windows initialise it, each sweep relative to the surface of the one before.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from stereoviz import parallel
from stereoviz.coding.atom_matrix import AtomMatrix
from stereoviz.coding.grid import blurred, pixel_grid
from stereoviz.coding.stream import Stream
from stereoviz.coding.warping import CONSTANT_INVERSE_DEPTHS, Warp, control_points, prior_sigma
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array

# Each sweep's range to either side, in multiples of the prior mean of s, and its window's σ in radians.
_SWEEPS = ((2.0, 0.3), (1.0, 0.2), (1.0, 0.15))
_OFFSET_STEP, _MAX_OFFSETS = 0.02, 30
# A sweep penalises values of s below this fraction of the prior mean; negative ones are impossible.
_MIN_RELATIVE_INVERSE_DEPTH = 0.15
_GAUSS_NEWTON_STEPS = 4
_DAMPING = 0.7
# In units of T: σ without the quantisation noise, τ, and the error near a control point that costs one nat.
_ATOM_NOISE, _PIXEL_NOISE, _SWEEP_NOISE = 0.2, 0.32, 0.1
# In units of T: the local strength of the detail, or of P(V − Y), at which the detail is halved.
_STRONG_DETAIL, _STRONG_RESIDUAL = 0.33, 0.055
# The warp is averaged over this many standard deviations of s to either side.
_AVERAGING_SIGMAS = 1.4
# Any image can match a handful of atoms. This bound keeps the agreement low when there are so few.
_MIN_EXPECTED_NCC = 0.4
_STAGE = "Estimating depth"


@dataclass(frozen=True, eq=False)
class DepthDecoding:
    """`inverse_depth` is None for a rotation-only pose. `agreement` is near 1 if V explains Y.

    `cost` is the value of the `data` term at the final V.
    """

    image: Array
    inverse_depth: Array | None
    agreement: float
    data: "DataTerm"
    cost: float


class DataTerm:
    """Compares a warped reference V with the side stream's image Y."""

    def __init__(self, stream: Stream, atoms: AtomMatrix, coefficients: Array) -> None:
        self.atoms, self.grid, self.image = atoms, atoms.grid, stream.mean + atoms.synthesise(coefficients)
        inverse = np.linalg.inv(self.atoms.gram + 2e-3 * np.eye(len(coefficients)))
        self.orthonormaliser = np.linalg.cholesky(inverse).T
        self.weakest = float(np.quantile(np.abs(coefficients) / np.sqrt(inverse.diagonal()), 0.15))
        self.atom_variance = stream.step**2 / 12 + (_ATOM_NOISE * self.weakest) ** 2
        self.pixel_variance = (_PIXEL_NOISE * self.weakest) ** 2

    def residuals(self, warped: Array) -> tuple[Array, Array]:
        """V − Y in an orthonormal basis of the atoms, and V − Y per pixel with its mean removed."""
        difference = (warped - self.image).ravel()
        return self.orthonormaliser @ self.atoms.analyse(difference), difference - self.grid.mean(difference)

    def cost(self, warped: Array) -> float:
        on_atoms, on_pixels = self.residuals(warped)
        return float(
            on_atoms @ on_atoms / self.atom_variance + self.grid.area @ on_pixels**2 / self.pixel_variance
        )

    def detail(self, warped: Array) -> Array:
        """(I − P)V."""
        coefficients = self.orthonormaliser.T @ (self.orthonormaliser @ self.atoms.analyse(warped))
        return warped - self.grid.mean(warped) - self.atoms.synthesise(coefficients)

    def fuse(self, warped: Array) -> Array:
        """Y plus V's detail.

        The detail is attenuated where V disagrees with the atoms, and where it is so strong that the encoder
        would have coded it.
        """
        detail = self.detail(warped)
        residual = warped - self.image - detail
        residual -= self.grid.mean(residual)
        strength = blurred(detail**2, 4) / _STRONG_DETAIL**2 + blurred(residual**2, 6) / _STRONG_RESIDUAL**2
        return self.image + self.detail(detail / (1 + strength / self.weakest**2))

    def agreement(self, warped: Array) -> float:
        """NCC(V, Y) divided by NCC(V, PV), which is the value expected if V were the right image."""
        # The high-pass filter removes shading, which says little about the geometry.
        full, sent, projected = (
            each - blurred(each, self.grid.rows / 20)
            for each in (warped, self.image, warped - self.detail(warped))
        )
        return self._ncc(full, sent) / max(self._ncc(full, projected), _MIN_EXPECTED_NCC)

    def _ncc(self, first: Array, second: Array) -> float:
        powers = self.grid.mean(first**2) * self.grid.mean(second**2)
        return self.grid.mean(first * second) / max(float(np.sqrt(powers)), 1e-9)


def decode_depth_steps(stream: Stream, warp: Warp, has_translation: bool) -> Job[DepthDecoding]:
    """Fuse a side stream, which must hold at least one atom, with the warped reference."""
    yield Progress(0.0, _STAGE)
    with parallel.serial_blas():
        data = DataTerm(stream, AtomMatrix(stream.shapes, stream.indices), stream.coefficients)
        interpolation = control_points(stream.rows).interpolation
    inverse_depth = sigma = np.zeros(interpolation.shape[1])
    if has_translation:
        inverse_depth, sigma = yield from as_part(_inverse_depth_steps(data, warp), 0.05, 0.95)
    with parallel.serial_blas():
        # Averaging over the likely depths blurs only the detail whose position is uncertain.
        offsets = np.linspace(-_AVERAGING_SIGMAS, _AVERAGING_SIGMAS, 5)
        warped = np.mean([warp(interpolation @ (inverse_depth + each * sigma)) for each in offsets], axis=0)
        field = (interpolation @ inverse_depth).reshape(stream.rows, -1) if has_translation else None
        decoding = DepthDecoding(data.fuse(warped), field, data.agreement(warped), data, data.cost(warped))
    yield Progress(1.0, _STAGE, decoding)


def _inverse_depth_steps(data: DataTerm, warp: Warp) -> Job[tuple[Array, Array]]:
    """The inverse depth at the control points, and its posterior standard deviation."""
    points, rounds = control_points(warp.rows), 1 + len(_SWEEPS) + _GAUSS_NEWTON_STEPS
    with parallel.serial_blas():
        prior_mean = min(CONSTANT_INVERSE_DEPTHS, key=lambda each: data.cost(warp(each)))
    inverse_depth = np.full(len(points.rays), prior_mean)
    for done, (relative_range, window) in enumerate(_SWEEPS, 1):
        yield Progress(done / rounds, _STAGE)
        with parallel.serial_blas():
            inverse_depth = _sweep(data, warp, prior_mean, inverse_depth, relative_range, window)
    precision = points.precision / prior_sigma(prior_mean) ** 2
    for done in range(rounds - _GAUSS_NEWTON_STEPS, rounds):
        yield Progress(done / rounds, _STAGE)
        with parallel.serial_blas():
            hessian, gradient = normal_equations(data, warp, points.interpolation, inverse_depth)
            gradient = gradient + precision @ (inverse_depth - prior_mean)
            factor = linalg.cholesky(hessian + precision, lower=True, check_finite=False)
            step = linalg.cho_solve((factor, True), gradient, check_finite=False)
            inverse_depth = np.maximum(inverse_depth - _DAMPING * step, 0)
    with parallel.serial_blas():
        sigma = np.linalg.norm(linalg.lapack.dtrtri(factor, lower=True)[0], axis=0)
    yield Progress(1.0, _STAGE, (inverse_depth, sigma))


def _sweep(
    data: DataTerm, warp: Warp, prior_mean: float, inverse_depth: Array, relative_range: float, window: float
) -> Array:
    """Improve `inverse_depth`: build a cost volume over offsets from it, and smooth its soft arg min."""
    points, area = control_points(warp.rows), pixel_grid(warp.rows).area.astype(np.float32)
    noise_variance, max_offset = (
        (_SWEEP_NOISE * data.weakest) ** 2,
        relative_range * prior_mean + _OFFSET_STEP,
    )
    count = 2 * int(np.clip(max_offset / _OFFSET_STEP, 5, _MAX_OFFSETS)) + 1
    offsets = np.linspace(-max_offset, max_offset, count)
    field, errors = points.interpolation @ inverse_depth, []
    for offset in offsets:
        difference = (warp(field + offset) - data.image).ravel()
        errors.append(points.interpolation.T @ (area * (difference - area @ difference / area.sum()) ** 2))
    windows = np.exp(-0.5 * (points.distances / window) ** 2)
    cost = windows @ np.transpose(errors) / (noise_variance * windows.sum(axis=1, keepdims=True))
    too_far = inverse_depth[:, None] + offsets < _MIN_RELATIVE_INVERSE_DEPTH * prior_mean
    cost += 2 * (offsets / max_offset) ** 2 + 50 * too_far
    weights = np.exp(cost.min(axis=1, keepdims=True) - cost)
    weights /= weights.sum(axis=1, keepdims=True)
    shift = weights @ offsets
    # Windows overlap, so each counts for less than an independent measurement.
    variance = (weights @ offsets**2 - shift**2 + (_OFFSET_STEP / 2) ** 2) * (1 + (window / 0.1) ** 2)
    prior = prior_sigma(prior_mean) ** 2 * points.covariance
    factor = linalg.cho_factor(prior + np.diag(variance), lower=True, check_finite=False)
    return prior_mean + prior @ linalg.cho_solve(
        factor, inverse_depth + shift - prior_mean, check_finite=False
    )


def normal_equations(
    data: DataTerm,
    warp: Warp,
    interpolation: sparse.csr_array,
    inverse_depth: Array,
    more: Array | None = None,
) -> tuple[Array, Array]:
    """The data term's Gauss–Newton Hessian and its gradient, with respect to s at the control points.

    `more`, of shape (pixels, n), holds the derivatives of V by n further unknowns, which follow those.
    """
    field, area, delta = interpolation @ inverse_depth, data.grid.area, 0.6 * np.pi / warp.rows
    derivative = (warp(field + delta) - warp(field - delta)).ravel() / np.float32(2 * delta)
    on_atoms, on_pixels = data.residuals(warp(field))
    pixel_jacobian, weighted = (
        sparse.diags_array(each.astype(np.float32)) @ interpolation
        for each in (derivative, derivative * area)
    )
    if more is not None:
        pixel_jacobian = sparse.hstack([pixel_jacobian, sparse.csr_array(more)], "csr")
        weighted = sparse.hstack([weighted, sparse.csr_array(more * area[:, None].astype(np.float32))], "csr")
    products = (data.atoms.matrix @ weighted).toarray() - np.outer(data.atoms.means, weighted.sum(axis=0))
    atom_jacobian = data.orthonormaliser @ products
    hessian = (
        atom_jacobian.T @ atom_jacobian / data.atom_variance
        + (pixel_jacobian.T @ weighted).toarray() / data.pixel_variance
    )
    gradient = atom_jacobian.T @ on_atoms / data.atom_variance + weighted.T @ on_pixels / data.pixel_variance
    return hessian, gradient
