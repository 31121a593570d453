"""An image in its camera's own pixels, before it is mapped to the sphere."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from stereoviz.io.images.orientation import SIDEWAYS, as_stored
from stereoviz.records import Array
from stereoviz.sphere.image_circle import ImageCircle, find_image_circle, looks_unstitched

if TYPE_CHECKING:
    from stereoviz.io.images.optics import Split

_MAX_SQUARED_SIDE = 8192
_SEAM_ROWS = 64


def is_two_to_one(width: int, height: int) -> bool:
    # Resizing to an odd width leaves a panorama one pixel off.
    return abs(width - 2 * height) <= 1


def same_shape(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Whether two sizes have one aspect ratio. Resizing rounds, so the smaller may be off by a pixel."""
    return abs(first[0] * second[1] - first[1] * second[0]) <= max(*first, *second)


@dataclass(frozen=True, eq=False)
class Frame:
    """The pixels, perhaps downsampled, of an image that is `width` by `height` in its file."""

    colour: Array
    usable: Array | None
    width: int
    height: int

    @property
    def scale(self) -> float:
        return self.colour.shape[1] / self.width

    @property
    def is_two_to_one(self) -> bool:
        return is_two_to_one(self.width, self.height)

    @property
    def lens_layout(self) -> "Split":
        """How two fisheye images would lie in a frame of this shape."""
        return "top-bottom" if self.height > self.width else "side-by-side"

    def with_square_pixels(self, pixel_aspect: float) -> "Frame":
        """The same width, and the height at which pixels are square. `colour` is enlarged, not reduced."""
        height = max(round(self.height / pixel_aspect), 1)
        scale = min(self.scale * max(pixel_aspect, 1), _MAX_SQUARED_SIDE / max(self.width, height))
        size = max(round(self.width * scale), 1), max(round(height * scale), 1)
        return Frame(
            cv2.resize(self.colour, size, interpolation=cv2.INTER_CUBIC), self.usable, self.width, height
        )

    def stored(self, orientation: int) -> "Frame":
        size = (self.height, self.width) if orientation in SIDEWAYS else (self.width, self.height)
        usable = None if self.usable is None else as_stored(self.usable, orientation)
        return Frame(as_stored(self.colour, orientation), usable, *size)

    def half(self, split: "Split | None", which: int) -> "Frame":
        if split is None:
            return self
        axis = int(split == "side-by-side")
        count = max(self.colour.shape[axis] // 2, 1)
        part = (slice(None),) * axis + (slice(-count, None) if which else slice(count),)
        size = (max(self.width // 2, 1), self.height) if axis else (self.width, max(self.height // 2, 1))
        usable = None if self.usable is None else self.usable[part]
        return Frame(np.ascontiguousarray(self.colour[part]), usable, *size)

    def ring(self) -> ImageCircle:
        """The image circle inside a dark border, or else the largest circle that fits."""
        if found := find_image_circle(self.colour):
            u, v = ((each + 0.5) / self.scale - 0.5 for each in found.centre)
            return ImageCircle((u, v), found.inner / self.scale, found.outer / self.scale)
        return ImageCircle(
            ((self.width - 1) / 2, (self.height - 1) / 2), 0.0, min(self.width, self.height) / 2
        )

    def wraps_around(self) -> bool:
        """Whether the right edge continues at the left one, as in a 360° panorama."""
        if self.colour.shape[1] < 8:
            return False
        edges = self.colour[:, [-3, -1, 0, 2]].astype(np.float32)
        before, last, first, after = cv2.resize(
            edges, (4, _SEAM_ROWS), interpolation=cv2.INTER_AREA
        ).swapaxes(0, 1)
        across = np.abs(last - first).mean()
        beside = (np.abs(last - before).mean() + np.abs(first - after).mean()) / 2
        # Plain edges agree in any photograph.
        return bool(across < 2 * beside + 1 and 3 * across < first.std(axis=0).mean())

    def looks_dual_fisheye(self) -> bool:
        """Whether it shows two discs, side by side or stacked."""
        wide = self.stored(5) if self.height > self.width else self
        return wide.is_two_to_one and looks_unstitched(wide.colour)

    def looks_split(self, split: "Split") -> bool:
        """Whether the two halves are nearly the same image."""
        small = (
            cv2.resize(self.half(split, side).colour, (32, 16), interpolation=cv2.INTER_AREA)
            for side in (0, 1)
        )
        first, second = (each - each.mean(axis=(0, 1)) for each in small)
        return bool(np.sum((first - second) ** 2) < 0.1 * np.sum(first**2 + second**2))
