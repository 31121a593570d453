"""A photograph mapped to the sphere, and its grey levels at any working size."""

import threading
from dataclasses import dataclass, field

import cv2
import numpy as np

from stereoviz.records import Array

_KEPT_LEVELS = 8


@dataclass(frozen=True, eq=False)
class Level:
    """Grey values from 0 to 1, NaN where masked, with a border that wraps at the seam and the poles."""

    padded: Array

    @property
    def grey(self) -> Array:
        return self.padded[1:-1, 1:-1]

    @property
    def pitch(self) -> float:
        return np.pi / len(self.grey)


@dataclass(frozen=True, eq=False)
class SphereImage:
    """An equirectangular RGB image, (rows, 2·rows, 3) uint8. `valid`, of any size, is False where ignored."""

    colour: Array
    valid: Array | None = None
    _levels: dict[int, Level] = field(default_factory=dict, init=False, repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    @property
    def rows(self) -> int:
        return len(self.colour)

    def masked(self, valid: Array) -> "SphereImage":
        """This image with the False parts of an equirectangular mask ignored too."""
        if self.valid is not None:
            rows = max(len(valid), len(self.valid))
            valid = resize_mask(valid, rows) & resize_mask(self.valid, rows)
        return SphereImage(self.colour, valid)

    def level(self, rows: int) -> Level:
        """The image with the same sharpness everywhere, for sampling at a pitch of π/rows."""
        with self._lock:
            if rows not in self._levels:
                if len(self._levels) == _KEPT_LEVELS:
                    del self._levels[next(iter(self._levels))]
                self._levels[rows] = self._make_level(rows)
            return self._levels[rows]

    def _make_level(self, rows: int) -> Level:
        # A huge photograph is first reduced in bytes, which spares a float copy of all of it.
        colour = self.colour if self.rows <= 4 * rows else _resize(self.colour, 2 * rows)
        grey = _resize(cv2.cvtColor(colour.astype(np.float32), cv2.COLOR_RGB2GRAY), rows) / np.float32(255)
        if self.valid is not None:
            grey[~resize_mask(self.valid, rows)] = np.nan
        _smooth_polar_rows(grey)
        over_poles = np.roll(grey[[0, -1]], rows, axis=1)
        return Level(np.pad(np.vstack([over_poles[0], grey, over_poles[1]]), ((0, 0), (1, 1)), mode="wrap"))

    def __reduce__(self) -> tuple[type, tuple[Array, Array | None]]:
        return SphereImage, (self.colour, self.valid)


def resize_mask(valid: Array, rows: int) -> Array:
    """An equirectangular mask at another size; a pixel is valid only if all that it covers is."""
    ignored = np.where(valid, np.uint8(0), np.uint8(255))
    return cv2.resize(ignored, (2 * rows, rows), interpolation=cv2.INTER_AREA) == 0


def _resize(image: Array, rows: int) -> Array:
    interpolation = cv2.INTER_AREA if rows <= len(image) else cv2.INTER_CUBIC
    return cv2.resize(image, (2 * rows, rows), interpolation=interpolation)


def _smooth_polar_rows(grey: Array) -> None:
    """Rows near a pole hold finer detail than the pitch; blur it away, or it aliases."""
    rows = len(grey)
    crowding = 1 / np.sin(np.pi * (np.arange(rows) + 0.5) / rows)
    sigmas = np.minimum(np.sqrt((crowding**2 - 1) / 12), rows / 4)
    for row in np.flatnonzero(sigmas > 0.3):
        reach = int(np.ceil(2.5 * sigmas[row]))
        weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigmas[row]) ** 2).astype(np.float32)
        wrapped = np.concatenate([grey[row, -reach:], grey[row], grey[row, :reach]])
        grey[row] = np.convolve(wrapped, weights / weights.sum(), mode="valid")
