"""The energy that pursuit and learning both lower (equations 30 and 33):

    E = (‖y_L − Φa‖² + ‖y_R − Ψb‖²)/2σ_I² + ρ ΣW/2σ_D² + ρ Σ(b − a√J)²/2σ_b² + (‖a‖₀ + ‖b‖₀)/2λ

with the sums over the selected pairs, and λ = 1. `mvmp.py` minimises it over the atoms (equation 27), and
`learning/m_step.py` over the scales.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

from stereoviz.atoms.dictionary import PAPER_PITCH
from stereoviz.errors import require_range
from stereoviz.records import Array

MAX_RHO = 100.0
Term = TypeVar("Term", float, Array)


@dataclass(frozen=True, eq=False)
class Energy(Generic[Term]):
    """The four terms of the energy (equation 30), with their weights.

    Each is one number, or an array with one value for each patch pair.

    Attributes
    ----------
    fidelity
        (‖y_L − Φa‖² + ‖y_R − Ψb‖²) / 2σ_I².
    epipolar
        ρ ΣW / 2σ_D²; zero without a translation.
    coefficient
        ρ Σ(b − a√J)² / 2σ_b².
    sparsity
        (‖a‖₀ + ‖b‖₀) / 2.
    total
        Their sum.

    Examples
    --------
    >>> sv.Energy(100.0, 1.0, 2.0, 3.0).total
    106.0
    """

    fidelity: Term
    epipolar: Term
    coefficient: Term
    sparsity: Term

    @property
    def total(self) -> Term:
        return self.fidelity + self.epipolar + self.coefficient + self.sparsity

    def mean(self: "Energy[Array]") -> "Energy[float]":
        return Energy(*(float(term.mean()) for term in vars(self).values()))


@dataclass(frozen=True)
class Variances:
    """The three variances of the energy (equation 30).

    Parameters
    ----------
    image : float, default 0.05
        σ_I², of a whitened pixel's residual.
    epipolar : float, default 2.7e-3
        σ_D², of W, in radians² at a pitch of π/128. The default is the paper's estimate.
    coefficient : float, default 0.047
        σ_b², of b − a√J. The default is the paper's estimate.

    Examples
    --------
    >>> sv.Variances(epipolar=1e-3).image
    0.05
    """

    image: float = 0.05
    epipolar: float = 2.7e-3
    coefficient: float = 0.047

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require_range(f"The {name} variance", value, 1e-9, 1e3)


@dataclass(frozen=True)
class Weights:
    """The factor in front of each of the first three terms."""

    fidelity: float
    epipolar: float
    coefficient: float

    @classmethod
    def of(cls, rho: float, variances: Variances, pitch: float) -> "Weights":
        require_range("rho", rho, 0, MAX_RHO)
        epipolar_variance = variances.epipolar * (pitch / PAPER_PITCH) ** 2
        return cls(0.5 / variances.image, 0.5 * rho / epipolar_variance, 0.5 * rho / variances.coefficient)
