"""A view as a small upright panorama, for work that depends on where its top and bottom are."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.records import Array
from stereoviz.sphere.image import resize_mask, values_at
from stereoviz.sphere.pair import View


@dataclass(frozen=True, eq=False)
class UprightPanorama:
    """Its arrays have the shape (rows, 2·rows)."""

    view: View
    rows: int

    @cached_property
    def colour(self) -> Array:
        size = 2 * self.rows, self.rows
        return self.from_camera(cv2.resize(self.view.image.colour, size, interpolation=cv2.INTER_AREA))

    @cached_property
    def seen(self) -> Array:
        valid = self.view.image.valid
        if valid is None:
            return np.ones((self.rows, 2 * self.rows), bool)
        return self.from_camera(resize_mask(valid, self.rows))

    @cached_property
    def areas(self) -> Array:
        """Each pixel's fraction of what the view shows."""
        areas = (
            self.seen * np.sin(np.pi * (np.arange(self.rows, dtype=np.float32) + 0.5) / self.rows)[:, None]
        )
        return areas / max(areas.sum(), 1e-9)

    @cached_property
    def from_top(self) -> Array:
        """For each row, (rows, 1), the fraction of the view that lies above it."""
        return np.cumsum(self.areas.sum(axis=1))[:, None]

    def rays(self, chosen: Array) -> Array:
        """The camera's rays at the pixels where `chosen` is True, row by row."""
        rays = Equirectangular(2 * self.rows, self.rows).ray_from_pixel(np.argwhere(chosen)[:, ::-1])
        return rays if self.view.upright is None else rays @ self.view.upright.T

    def from_camera(self, panorama: Array) -> Array:
        return panorama if self.view.upright is None else _rotated(panorama, self.view.upright)

    def to_camera(self, panorama: Array) -> Array:
        return panorama if self.view.upright is None else _rotated(panorama, self.view.upright.T)


def dilated(mask: Array, pixels: int) -> Array:
    """An equirectangular mask, grown across the seam too."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * pixels + 1,) * 2)
    wrapped = cv2.copyMakeBorder(mask.astype(np.uint8), 0, 0, pixels, pixels, cv2.BORDER_WRAP)
    return cv2.dilate(wrapped, disc)[:, pixels:-pixels] > 0


def connected_to(seeds: Array, mask: Array) -> Array:
    """The connected components of an equirectangular mask that hold a seed."""
    count, components = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
    labels = np.asarray(components, np.int32)
    kept = np.zeros(count, bool)
    kept[labels[seeds]] = True
    seam = labels[mask[:, 0] & mask[:, -1]][:, [0, -1]]
    while (joined := kept[seam[:, 0]] != kept[seam[:, 1]]).any():
        kept[seam[joined]] = True
    return kept[labels] & mask


def _rotated(panorama: Array, source_from_target: Array) -> Array:
    rays = pixel_rays(Equirectangular(2 * len(panorama), len(panorama)))
    return values_at(panorama, rays @ source_from_target.T)
