"""What a user may choose about matching."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from stereoviz.errors import require_choice, require_range, whole_number
from stereoviz.pursuit.energy import MAX_RHO
from stereoviz.sphere.pair import ROWS_RANGE

Placement: TypeAlias = Literal["guided", "same-centre"]

PARALLAX_RANGE_DEG = (1.0, 180.0)


@dataclass(frozen=True)
class MatchSettings:
    """The settings with which correspondences were found; see `match`.

    Attributes
    ----------
    placement : {"guided", "same-centre"}
    rho : float
        The weight of the epipolar and coefficient terms.
    rows : int
        The resolution, as the height of an equirectangular image.
    max_parallax_deg : float
        The limit on disparity, in degrees; 180 is no limit.

    Examples
    --------
    >>> sv.match(sv.open_pair("left.jpg", "right.jpg", "pose.json"), rows=64).settings.rows
    64
    """

    placement: Placement = "guided"
    rho: float = 1.0
    rows: int = 512
    max_parallax_deg: float = PARALLAX_RANGE_DEG[1]

    def __post_init__(self) -> None:
        require_choice("placement", self.placement, Placement)
        require_range("rho", self.rho, 0, MAX_RHO)
        object.__setattr__(self, "rows", whole_number("The number of rows", self.rows, *ROWS_RANGE))
        require_range("The parallax limit in degrees", self.max_parallax_deg, *PARALLAX_RANGE_DEG)
