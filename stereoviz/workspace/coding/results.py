"""What the Compress layout's jobs deliver. Importing this module loads none of the coder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from stereoviz.coding.settings import Kind
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage

if TYPE_CHECKING:
    from stereoviz.coding.pursuit import ImagePursuit
    from stereoviz.coding.stream import Stream

CurveName: TypeAlias = Kind | Literal["jpeg2000"]
AtomOutcome: TypeAlias = Literal["full", "correct", "wrong", "undecoded"]

# In bits per pixel. The slider spans them.
CURVE_RATES = (0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2)
RATED_CURVES: tuple[CurveName, ...] = ("alone", "depth", "coset", "jpeg2000")


@dataclass(frozen=True, eq=False)
class PreparedViews:
    """What depends on neither the rate nor the pose: the left stream, and the right view's atoms.

    `masked_fraction` is the part of the right sphere that is masked or outside the photograph.
    """

    reference: "Stream"
    reference_bytes: int
    reference_psnr: float
    pursuit: "ImagePursuit"
    masked_fraction: float


@dataclass(frozen=True, eq=False)
class FalseColourImage:
    """A quantity in false colour. `values` are evenly spaced along the colour map through `colours`."""

    image: SphereImage
    colours: tuple[str, ...]
    values: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class CodingImages:
    """Images of the right view, rotated into the left camera's frame.

    `outlines` are rays, (atoms, points, 3).
    """

    original: SphereImage
    alone: SphereImage
    decoded: SphereImage | None
    error: FalseColourImage | None
    depth: FalseColourImage | None
    outlines: Mapping[AtomOutcome, Array]


@dataclass(frozen=True, eq=False)
class CodedView:
    """One stream, decoded from its bytes. If the decoder refused it, `psnr` is NaN."""

    bpp: float
    scheme: Kind
    size: int
    psnr: float
    alone_psnr: float
    fell_back: bool
    images: CodingImages

    @property
    def refused(self) -> bool:
        return self.images.decoded is None

    def count(self, *outcomes: AtomOutcome) -> int:
        """The number of atoms sent: all of them, or those with these outcomes."""
        return sum(
            len(rays) for outcome, rays in self.images.outlines.items() if outcome in outcomes or not outcomes
        )


@dataclass(frozen=True, eq=False)
class RateCurves:
    """PSNRs by curve and rate, NaN where the decoder refused. `warped` costs no bits, so has no rate."""

    points: Mapping[tuple[CurveName, float], float] = field(default_factory=dict)
    warped: float | None = None

    @property
    def missing(self) -> list[tuple[CurveName, float]]:
        wanted = ((curve, bpp) for bpp in CURVE_RATES for curve in RATED_CURVES)
        return [point for point in wanted if point not in self.points]
