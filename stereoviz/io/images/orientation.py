"""EXIF orientation: an image is shown upright, but its pixel coordinates refer to the image as stored."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.cameras import Camera
from stereoviz.records import Array

SIDEWAYS = (5, 6, 7, 8)
# For each EXIF orientation: whether the upright image's u and its v run against the stored axes.
_REVERSED = {
    2: (True, False),
    3: (True, True),
    4: (False, True),
    5: (False, False),
    6: (True, False),
    7: (True, True),
    8: (False, True),
}


def as_stored(upright: Array, orientation: int) -> Array:
    """An upright image as its file stores it."""
    across, down = _REVERSED.get(orientation, (False, False))
    flipped = upright[:: -1 if down else 1, :: -1 if across else 1]
    return np.ascontiguousarray(flipped.swapaxes(0, 1) if orientation in SIDEWAYS else flipped)


def as_upright(stored: Array, orientation: int) -> Array:
    """The inverse of `as_stored`."""
    return stored if orientation == 1 else as_stored(stored, {6: 8, 8: 6}.get(orientation, orientation))


def upright_from_stored(orientation: int) -> Array:
    """The rotation about a calibrated lens's axis that shows its image upright."""
    cosine, sine = {3: (-1, 0), 6: (0, 1), 8: (0, -1)}.get(orientation, (1, 0))
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]], float)


@dataclass(frozen=True)
class Reoriented:
    """The camera of the stored pixels, given that of the upright image and an orientation from 2 to 8."""

    upright: Camera
    orientation: int

    @property
    def width(self) -> int:
        return self.upright.height if self.orientation in SIDEWAYS else self.upright.width

    @property
    def height(self) -> int:
        return self.upright.width if self.orientation in SIDEWAYS else self.upright.height

    def ray_from_pixel(self, pixels: Array) -> Array:
        return self.upright.ray_from_pixel(self._flipped(self._swapped(pixels)))

    def pixel_from_ray(self, rays: Array) -> Array:
        return self._swapped(self._flipped(self.upright.pixel_from_ray(rays)))

    def _swapped(self, pixels: Array) -> Array:
        return pixels[..., ::-1] if self.orientation in SIDEWAYS else pixels

    def _flipped(self, pixels: Array) -> Array:
        last = np.array([self.upright.width - 1, self.upright.height - 1])
        return np.where(_REVERSED[self.orientation], last - pixels, pixels)
