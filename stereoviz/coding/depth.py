"""The `depth` scheme's decoder: it finds the depths at which the reference explains the atoms sent.

Y is the side stream's own image, P the projection onto its atoms, V the warped reference, and T the size
of the weakest atoms. The nearness s minimises ‖P(V − Y)‖²/σ² + ‖V − Y‖²/τ² under a smooth prior, and the
output is Y + (I − P)V, with the added detail damped wherever V is not to be trusted.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from stereoviz import parallel
from stereoviz.coding.basis import Basis
from stereoviz.coding.grid import blurred
from stereoviz.coding.stream import Stream
from stereoviz.coding.sweeping import SWEEPS, swept
from stereoviz.coding.warping import NEARNESSES, Warp, nodes_of, prior_spread
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array

_STEPS = 4
_DAMPING = 0.7
# In units of T: σ less the quantiser's share, τ, and the error in a sweep's cell that costs one nat.
_ATOM_NOISE, _PIXEL_NOISE, _CELL_NOISE = 0.2, 0.32, 0.1
# In units of T, how strong the detail, or P(V − Y), is where the detail is halved.
_STRONG_DETAIL, _STRONG_MISFIT = 0.33, 0.055
# The warp is averaged over this many standard deviations to either side.
_DOUBTS = 1.4
# A handful of atoms can be matched by any image, so they never vouch for one.
_MIN_CEILING = 0.4
_STAGE = "Finding the depths"


@dataclass(frozen=True, eq=False)
class Fused:
    """`nearness` is None for a pose with no translation. `agreement` is near 1 if V explains Y."""

    image: Array
    nearness: Array | None
    agreement: float


class _Side:
    """What the side stream says of its image."""

    def __init__(self, stream: Stream) -> None:
        self.basis = Basis(stream.shapes, stream.codes)
        self.grid, self.image = self.basis.grid, stream.mean + self.basis.image(stream.coefficients)
        inverse = np.linalg.inv(self.basis.gram + 2e-3 * np.eye(len(stream.codes)))
        self.whitener = np.linalg.cholesky(inverse).T
        self.weakest = float(np.quantile(np.abs(stream.coefficients) / np.sqrt(inverse.diagonal()), 0.15))
        self.atom_variance = stream.step**2 / 12 + (_ATOM_NOISE * self.weakest) ** 2
        self.pixel_variance = (_PIXEL_NOISE * self.weakest) ** 2

    def misfits(self, warped: Array) -> tuple[Array, Array]:
        """V − Y: in an orthonormal basis of the atoms, and pixel by pixel less its mean."""
        difference = (warped - self.image).ravel()
        return self.whitener @ self.basis.products(difference), difference - self.grid.mean(difference)

    def cost(self, warped: Array) -> float:
        on_atoms, on_pixels = self.misfits(warped)
        return float(
            on_atoms @ on_atoms / self.atom_variance + self.grid.area @ on_pixels**2 / self.pixel_variance
        )

    def detail(self, warped: Array) -> Array:
        """(I − P)V."""
        projected = self.basis.image(self.whitener.T @ (self.whitener @ self.basis.products(warped)))
        return warped - self.grid.mean(warped) - projected

    def enriched(self, warped: Array) -> Array:
        """Y with V's detail, damped where V misses the atoms or holds more than the encoder would leave."""
        detail = self.detail(warped)
        misfit = warped - self.image - detail
        misfit -= self.grid.mean(misfit)
        strength = blurred(detail**2, 4) / _STRONG_DETAIL**2 + blurred(misfit**2, 6) / _STRONG_MISFIT**2
        return self.image + self.detail(detail / (1 + strength / self.weakest**2))

    def agreement(self, warped: Array) -> float:
        """How alike V is to Y, over how alike it is to PV, which Y would be if V were the image."""
        whole, sent, projected = (
            each - blurred(each, self.grid.rows / 20)  # What is as broad as lighting says little.
            for each in (warped, self.image, warped - self.detail(warped))
        )
        ceiling = max(self._correlation(whole, projected), _MIN_CEILING)

        return self._correlation(whole, sent) / ceiling

    def _correlation(self, first: Array, second: Array) -> float:
        powers = self.grid.mean(first**2) * self.grid.mean(second**2)
        return self.grid.mean(first * second) / max(float(np.sqrt(powers)), 1e-9)


def fused_steps(stream: Stream, warp: Warp, moved: bool) -> Job[Fused]:
    """`moved` is False for a pose with no translation. The stream must hold atoms."""
    yield Progress(0.0, _STAGE)
    with parallel.serial_blas():
        side, spread = _Side(stream), nodes_of(stream.rows).spread
    nearness = doubt = np.zeros(spread.shape[1])
    if moved:
        nearness, doubt = yield from as_part(_nearness_steps(side, warp), 0.05, 0.95)
    with parallel.serial_blas():
        # Averaging over the likely depths blurs just the detail whose place is in doubt.
        offsets = np.linspace(-_DOUBTS, _DOUBTS, 5)
        warped = np.mean([warp(spread @ (nearness + offset * doubt)) for offset in offsets], axis=0)
        field = (spread @ nearness).reshape(stream.rows, -1) if moved else None
        fused = Fused(side.enriched(warped), field, side.agreement(warped))
    yield Progress(1.0, _STAGE, fused)


def _nearness_steps(side: _Side, warp: Warp) -> Job[tuple[Array, Array]]:
    """The nearness at the nodes, and its standard deviation."""
    nodes, rounds = nodes_of(warp.rows), 1 + len(SWEEPS) + _STEPS
    with parallel.serial_blas():
        usual = min(NEARNESSES, key=lambda each: side.cost(warp(each)))
    nearness = np.full(len(nodes.rays), usual)
    for done, sweep in enumerate(SWEEPS, 1):
        yield Progress(done / rounds, _STAGE)
        with parallel.serial_blas():
            nearness = swept(warp, side.image, (_CELL_NOISE * side.weakest) ** 2, usual, nearness, sweep)
    prior = nodes.precision / prior_spread(usual) ** 2
    for done in range(rounds - _STEPS, rounds):
        yield Progress(done / rounds, _STAGE)
        with parallel.serial_blas():
            curvature, slope = _normal_equations(side, warp, nodes.spread, nearness)
            factor = linalg.cholesky(curvature + prior, lower=True, check_finite=False)
            change = linalg.cho_solve((factor, True), slope + prior @ (nearness - usual), check_finite=False)
            nearness = np.maximum(nearness - _DAMPING * change, 0)
    with parallel.serial_blas():
        doubt = np.linalg.norm(linalg.lapack.dtrtri(factor, lower=True)[0], axis=0)
    yield Progress(1.0, _STAGE, (nearness, doubt))


def _normal_equations(
    side: _Side, warp: Warp, spread: sparse.csr_array, nearness: Array
) -> tuple[Array, Array]:
    """Gauss–Newton's curvature and slope."""
    field, area, reach = spread @ nearness, side.grid.area, 0.6 * np.pi / warp.rows
    rate = (warp(field + reach) - warp(field - reach)).ravel() / np.float32(2 * reach)
    on_atoms, on_pixels = side.misfits(warp(field))
    plain, weighted = (sparse.diags_array(each.astype(np.float32)) @ spread for each in (rate, rate * area))
    products = (side.basis.matrix @ weighted).toarray() - np.outer(side.basis.means, weighted.sum(axis=0))
    jacobian = side.whitener @ products
    curvature = (
        jacobian.T @ jacobian / side.atom_variance + (plain.T @ weighted).toarray() / side.pixel_variance
    )
    return (
        curvature,
        jacobian.T @ on_atoms / side.atom_variance + weighted.T @ on_pixels / side.pixel_variance,
    )
