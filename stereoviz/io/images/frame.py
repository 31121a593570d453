"""An image in its camera's own pixels, before it is mapped to the sphere."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from stereoviz.io.images.orientation import SIDEWAYS, as_stored
from stereoviz.records import Array
from stereoviz.sphere.image_circle import Ring, find_ring

if TYPE_CHECKING:
    from stereoviz.io.images.optics import Split


def is_two_to_one(width: int, height: int) -> bool:
    # Resizing to an odd width leaves a panorama one pixel off.
    return abs(width - 2 * height) <= 1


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

    def ring(self) -> Ring:
        """The image circle inside a dark border, or else the largest circle that fits."""
        if found := find_ring(self.colour):
            u, v = ((each + 0.5) / self.scale - 0.5 for each in found.centre)
            return Ring((u, v), found.inner / self.scale, found.outer / self.scale)
        return Ring(((self.width - 1) / 2, (self.height - 1) / 2), 0.0, min(self.width, self.height) / 2)

    def looks_split(self, split: "Split") -> bool:
        """Whether the two halves are nearly the same image."""
        small = (
            cv2.resize(self.half(split, eye).colour, (32, 16), interpolation=cv2.INTER_AREA) for eye in (0, 1)
        )
        first, second = (each - each.mean(axis=(0, 1)) for each in small)
        return bool(np.sum((first - second) ** 2) < 0.1 * np.sum(first**2 + second**2))
