"""What a user may choose about matching."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from stereoviz.errors import require_choice, require_range, whole_number
from stereoviz.pursuit.energy import MAX_RHO
from stereoviz.sphere.pair import ROWS_RANGE

Placement: TypeAlias = Literal["guided", "same-centre"]

PARALLAX_RANGE_DEG = (1.0, 120.0)


@dataclass(frozen=True)
class MatchSettings:
    """`rows` is the working height of the panoramas; partners are sought up to `max_parallax_deg` apart."""

    placement: Placement = "guided"
    rho: float = 1.0
    rows: int = 512
    max_parallax_deg: float = 45.0

    def __post_init__(self) -> None:
        require_choice("placement", self.placement, Placement)
        require_range("rho", self.rho, 0, MAX_RHO)
        object.__setattr__(self, "rows", whole_number("The number of rows", self.rows, *ROWS_RANGE))
        require_range("The parallax limit in degrees", self.max_parallax_deg, *PARALLAX_RANGE_DEG)
