"""The `depth` scheme's decoder: it finds the depths at which the reference explains the atoms sent.

Y is the side stream's own image, P the projection onto its atoms, V the warped reference, and T the size
of the weakest atoms. The nearness s minimises ‖P(V − Y)‖²/σ² + ‖V − Y‖²/τ² under a smooth prior, and the
output is Y + (I − P)V, with the added detail damped where it is stronger than the encoder would have left.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from stereoviz import parallel
from stereoviz.coding.basis import Basis
from stereoviz.coding.grid import blurred
from stereoviz.coding.stream import Stream
from stereoviz.coding.warping import NEARNESSES, Warp, nodes_of, prior_spread
from stereoviz.progress import Job, Progress
from stereoviz.records import Array

_STEPS = 8
_DAMPING = 0.7
# In units of T: σ less the quantiser's share, τ, and the detail at which the damping is one half.
_ATOM_NOISE, _PIXEL_NOISE, _STRONG_DETAIL = 0.3, 0.32, 0.22
_STAGE = "Finding the depths"
_DOUBTS = 1.6


@dataclass(frozen=True, eq=False)
class Fused:
    """`nearness` is None for a pose with no translation. `agreement` is 1 if V matches Y's detail exactly."""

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

    def agreement(self, warped: Array) -> float:
        """The correlation of V and Y, once both have lost what is as broad as lighting."""
        first, second = (each - blurred(each, self.grid.rows / 20) for each in (warped, self.image))
        powers = self.grid.mean(first**2) * self.grid.mean(second**2)
        return self.grid.mean(first * second) / max(float(np.sqrt(powers)), 1e-9)


def fused_steps(stream: Stream, warp: Warp, moved: bool) -> Job[Fused]:
    """`moved` is False for a pose with no translation. The stream must hold atoms."""
    yield Progress(0.0, _STAGE)
    with parallel.serial_blas():
        side = _Side(stream)
        usual = min(NEARNESSES, key=lambda each: side.cost(warp(each))) if moved else 0.0
        nodes = nodes_of(stream.rows)
    nearness, doubt = np.full(len(nodes.rays), usual), np.zeros(len(nodes.rays))
    prior = nodes.precision / prior_spread(usual) ** 2
    for step in range(_STEPS if moved else 0):
        yield Progress((step + 1) / (_STEPS + 2), _STAGE)
        with parallel.serial_blas():
            curvature, slope = _normal_equations(side, warp, nodes.spread, nearness, step)
            factor = linalg.cholesky(curvature + prior, lower=True, check_finite=False)
            change = linalg.cho_solve((factor, True), slope + prior @ (nearness - usual), check_finite=False)
            nearness = np.maximum(nearness - _DAMPING * change, 0)
            if step == _STEPS - 1:
                doubt = np.linalg.norm(linalg.lapack.dtrtri(factor, lower=True)[0], axis=0)
    with parallel.serial_blas():
        # Averaging over the likely depths blurs just the detail whose place is in doubt.
        offsets = np.linspace(-_DOUBTS, _DOUBTS, 5)
        warped = np.mean([warp(nodes.spread @ (nearness + offset * doubt)) for offset in offsets], axis=0)
        detail = side.detail(warped)
    strong = (_STRONG_DETAIL * side.weakest) ** 2
    image = side.image + detail / (1 + blurred(detail**2, 2) / strong)
    field = (nodes.spread @ nearness).reshape(stream.rows, -1) if moved else None
    yield Progress(1.0, _STAGE, Fused(image, field, side.agreement(warped)))


def _normal_equations(
    side: _Side, warp: Warp, spread: sparse.csr_array, nearness: Array, step: int
) -> tuple[Array, Array]:
    """Gauss–Newton's curvature and slope. Early steps take ∂V/∂s over several pixels, to reach further."""
    field, area = spread @ nearness, side.grid.area
    reach = np.pi / warp.rows * max(2.5 - step / 2, 0.5)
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
