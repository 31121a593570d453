"""Brush strokes on a sphere, kept as rays, and the mask that they add up to."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from stereoviz.errors import require_range
from stereoviz.geometry.rays import lonlat_from_ray, require_rays
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage

Fill: TypeAlias = Literal["none", "above", "below"]

MASK_ROWS = 512
_LATITUDES = np.pi * (0.5 - (np.arange(MASK_ROWS) + 0.5) / MASK_ROWS)
_DABS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Stroke:
    """Discs of `radius` radians around some rays and, with a `fill`, all from there to one pole."""

    rays: Array
    radius: float
    erase: bool = False
    fill: Fill = "none"

    def __post_init__(self) -> None:
        require_rays("A stroke", self.rays)
        require_range("A stroke's radius", self.radius, 0, np.pi)

    @cached_property
    def bits(self) -> Array:
        """The pixels that it covers, packed, so that replaying hundreds of strokes takes no time."""
        covered = np.zeros((MASK_ROWS, 2 * MASK_ROWS), bool)
        for start in range(0, len(self.rays), _DABS_AT_ONCE):
            covered |= _discs(self.rays[start : start + _DABS_AT_ONCE], self.radius)
        bits = np.packbits(covered, axis=1)
        if self.fill != "none":
            towards_pole = bits[::-1] if self.fill == "above" else bits
            towards_pole[:] = np.bitwise_or.accumulate(towards_pole, axis=0)
        return bits


def painted(image: SphereImage, strokes: Iterable[Stroke]) -> SphereImage:
    """The image with what the strokes cover ignored too. Erasing leaves the image's own mask as it is."""
    bits = np.zeros((MASK_ROWS, MASK_ROWS // 4), np.uint8)
    for stroke in strokes:
        bits = bits & ~stroke.bits if stroke.erase else bits | stroke.bits
    return image.masked(np.unpackbits(bits, axis=1) == 0) if bits.any() else image


def _discs(rays: Array, radius: float) -> Array:
    """A disc meets each row in one run of columns, whose half-width the law of cosines gives."""
    lon, lat = lonlat_from_ray(rays)
    dab, row = np.nonzero(np.abs(_LATITUDES - lat[:, None]) <= radius)
    cosine = (np.cos(radius) - np.sin(_LATITUDES[row]) * np.sin(lat[dab])) / np.maximum(
        np.cos(_LATITUDES[row]) * np.cos(lat[dab]), 1e-12
    )
    columns = 2 * MASK_ROWS
    middle = (lon[dab] / np.pi + 1) * MASK_ROWS - 0.5
    half = np.arccos(cosine.clip(-1, 1)) / np.pi * MASK_ROWS
    first = np.ceil(middle - half).astype(int)
    length = np.minimum(np.floor(middle + half).astype(int) + 1 - first, columns)
    # Rows are laid out twice as long, so that a run over the seam stays one run.
    starts = row * 2 * columns + first % columns
    edges = np.zeros(MASK_ROWS * 2 * columns, np.int16)
    np.add.at(edges, starts, 1)
    np.add.at(edges, starts + length, -1)
    covered = np.cumsum(edges, dtype=np.int16).reshape(MASK_ROWS, 2 * columns) > 0
    return covered[:, :columns] | covered[:, columns:]
