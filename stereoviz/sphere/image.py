"""A photograph mapped to the sphere, and its grey levels at any resolution."""

import threading
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from stereoviz.geometry.cameras import Equirectangular
from stereoviz.records import Array

_KEPT_LEVELS = 8
_OUTLINE_ROWS = 128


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

    @cached_property
    def outline(self) -> Array:
        """The fraction of each pixel of a small panorama that is not ignored."""
        size = (2 * _OUTLINE_ROWS, _OUTLINE_ROWS)
        if self.valid is None:
            return np.ones(size[::-1])
        return cv2.resize(self.valid * np.uint8(255), size, interpolation=cv2.INTER_AREA) / 255

    @property
    def share(self) -> float:
        """How much of the sphere is not ignored."""
        if self.valid is None:
            return 1.0
        areas = np.sin(np.pi * (np.arange(_OUTLINE_ROWS) + 0.5) / _OUTLINE_ROWS)
        return float(np.average(self.outline.mean(axis=1), weights=areas))

    def may_show(self, rays: Array) -> Array:
        """False only for rays that are certainly masked."""
        near = cv2.dilate((self.outline > 0).astype(np.uint8), np.ones((3, 3), np.uint8))
        pixels = np.rint(Equirectangular(*near.shape[::-1]).pixel_from_ray(rays)).astype(int)
        return near[pixels[..., 1].clip(0, len(near) - 1), pixels[..., 0] % near.shape[1]] > 0

    def colour_at(self, rays: Array) -> Array:
        """The colour of the pixel nearest to each ray."""
        return values_at(self.colour, rays)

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
        padded = np.full((rows + 2, 2 * rows + 2), np.nan, np.float32)
        grey, (source, target) = padded[1:-1, 1:-1], self._seen_boxes(rows)
        colour, size = self.colour[source], grey[target].shape[::-1]
        # A huge photograph is first reduced in bytes, which spares a float copy of all of it.
        if self.rows > 4 * rows:
            colour = _resize(colour, (2 * size[0], 2 * size[1]))
        seen = _resize(cv2.cvtColor(colour.astype(np.float32), cv2.COLOR_RGB2GRAY), size) / np.float32(255)
        if self.valid is not None:
            alike = len(self.valid) == self.rows
            seen[~(all_valid(self.valid[source], size) if alike else resize_mask(self.valid, rows))] = np.nan
        grey[target] = seen
        _smooth_polar_rows(grey, target[0])
        return _wrapped(padded)

    def chroma(self, rows: int) -> tuple[Level, Level]:
        """Red and blue less grey, without regard to masks. They are not kept."""
        source, target = self._seen_boxes(rows)
        padded = np.zeros((2, rows + 2, 2 * rows + 2), np.float32)
        inner = padded[:, 1:-1, 1:-1][:, *target]
        red, green, blue = cv2.split(_resize(self.colour[source], inner.shape[:0:-1]))
        for out, own, other, weight in ((inner[0], red, blue, 0.114), (inner[1], blue, red, 0.299)):
            rest = cv2.addWeighted(green, 0.587 / 255, other, weight / 255, 0, dtype=cv2.CV_32F)
            out[:] = cv2.addWeighted(own, (0.587 + weight) / 255, rest, -1, 0, dtype=cv2.CV_32F)
        return _wrapped(padded[0]), _wrapped(padded[1])

    def _seen_boxes(self, rows: int) -> list[tuple[slice, slice]]:
        """The bounding box of the unmasked region, in this image's pixels and in a level's."""
        cells = int(np.gcd.reduce([rows, self.rows, _OUTLINE_ROWS]))
        if self.valid is None or len(self.valid) != self.rows or not self.outline.any():
            return [np.s_[:, :]] * 2
        seen = self.outline.reshape(cells, -1, 2 * cells, _OUTLINE_ROWS // cells).max(axis=(1, 3))
        down, across = np.flatnonzero(seen.any(axis=1)), np.flatnonzero(seen.any(axis=0))
        return [
            np.s_[down[0] * cell : (down[-1] + 1) * cell, across[0] * cell : (across[-1] + 1) * cell]
            for cell in (self.rows // cells, rows // cells)
        ]

    def __reduce__(self) -> tuple[type, tuple[Array, Array | None]]:
        return SphereImage, (self.colour, self.valid)


def values_at(panorama: Array, rays: Array) -> Array:
    """The nearest pixels of an equirectangular image."""
    rows = len(panorama)
    pixels = np.rint(np.nan_to_num(Equirectangular(2 * rows, rows).pixel_from_ray(rays))).astype(int)
    return panorama[pixels[..., 1].clip(0, rows - 1), pixels[..., 0] % (2 * rows)]


def resize_mask(valid: Array, rows: int) -> Array:
    """An equirectangular mask at another size; a pixel is valid only if all that it covers is."""
    return all_valid(valid, (2 * rows, rows))


def all_valid(valid: Array, size: tuple[int, ...]) -> Array:
    return cv2.resize(~valid * np.uint8(255), size, interpolation=cv2.INTER_AREA) == 0


def _wrapped(padded: Array) -> Level:
    padded[[0, -1], 1:-1] = np.roll(padded[[1, -2], 1:-1], len(padded) - 2, axis=1)
    padded[:, [0, -1]] = padded[:, [-2, 1]]
    return Level(padded)


def _resize(image: Array, size: tuple[int, ...]) -> Array:
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[1] <= len(image) else cv2.INTER_CUBIC)


def _smooth_polar_rows(grey: Array, seen: slice) -> None:
    """Rows near a pole hold finer detail than the pitch; blur it away, or it aliases."""
    rows = len(grey)
    crowding = 1 / np.sin(np.pi * (np.arange(rows) + 0.5) / rows)
    sigmas = np.minimum(np.sqrt((crowding**2 - 1) / 12), rows / 4)
    for row in np.arange(rows)[seen][sigmas[seen] > 0.3]:
        reach = int(np.ceil(2.5 * sigmas[row]))
        weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigmas[row]) ** 2).astype(np.float32)
        wrapped = np.concatenate([grey[row, -reach:], grey[row], grey[row, :reach]])
        grey[row] = np.convolve(wrapped, weights / weights.sum(), mode="valid")
