"""What the Compress layout's jobs deliver. Importing this module loads none of the coder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from stereoviz.coding.limits import Kind
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage

if TYPE_CHECKING:
    from stereoviz.coding.pursuit import Pursuit
    from stereoviz.coding.stream import Stream

Curve: TypeAlias = Kind | Literal["jpeg2000"]
Fate: TypeAlias = Literal["full", "right", "wrong", "lost"]

# In bits a pixel. The slider spans them.
CURVE_RATES = (0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2)
RATED_CURVES: tuple[Curve, ...] = ("alone", "depth", "coset", "jpeg2000")


@dataclass(frozen=True, eq=False)
class Prepared:
    """All that depends on neither the rate nor the pose: the left stream, and the right view's atoms.

    `blank` is the share of the right sphere that is masked or unseen.
    """

    reference: "Stream"
    reference_bytes: int
    reference_psnr: float
    pursuit: "Pursuit"
    blank: float


@dataclass(frozen=True, eq=False)
class Painted:
    """A quantity in false colour. `values` lie evenly along the ramp through `colours`."""

    image: SphereImage
    colours: tuple[str, ...]
    values: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Pictures:
    """Of the right view, turned into the left camera's axes. `outlines` are (atoms, points, 3) rays."""

    original: SphereImage
    alone: SphereImage
    decoded: SphereImage | None
    error: Painted | None
    depth: Painted | None
    outlines: Mapping[Fate, Array]


@dataclass(frozen=True, eq=False)
class Coded:
    """One stream, decoded from its bytes. If the decoder refused it, `psnr` is NaN."""

    bpp: float
    scheme: Kind
    size: int
    psnr: float
    alone_psnr: float
    fell_back: bool
    pictures: Pictures

    @property
    def refused(self) -> bool:
        return self.pictures.decoded is None

    def count(self, *fates: Fate) -> int:
        """Of the atoms sent: all, or those with these fates."""
        return sum(len(rims) for fate, rims in self.pictures.outlines.items() if fate in fates or not fates)


@dataclass(frozen=True, eq=False)
class RateCurves:
    """PSNRs by curve and rate, NaN where the decoder refused. `warped` costs no bits, so has no rate."""

    points: Mapping[tuple[Curve, float], float] = field(default_factory=dict)
    warped: float | None = None

    @property
    def missing(self) -> list[tuple[Curve, float]]:
        wanted = ((curve, bpp) for bpp in CURVE_RATES for curve in RATED_CURVES)
        return [point for point in wanted if point not in self.points]
