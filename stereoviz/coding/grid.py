"""The grey equirectangular image that is coded: its pixels' rays and areas, and its division into tiles."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry.rays import ray_from_lonlat, unit
from stereoviz.records import Array
from stereoviz.sphere.image import Level, SphereImage

TILE_ROWS, TILE_COLUMNS = 4, 8
TILE = TILE_ROWS * TILE_COLUMNS


@dataclass(frozen=True, eq=False)
class PixelGrid:
    """`rays` and `area`, which is cos(latitude), list the pixels in row-major order.

    `pixels`, (tiles, 32), holds each tile's pixel numbers. `tiles`, (tiles, 128), holds their x, y, z and
    area; the area is zero where a tile extends beyond the image. `bounds`, (4, tiles), is the centre and
    radius of each tile's bounding sphere.
    """

    rows: int
    rays: Array
    area: Array
    pixels: Array
    tiles: Array
    bounds: Array

    @property
    def layout(self) -> tuple[Array, Array, int]:
        """The fields that the kernels read."""
        return self.tiles, self.bounds, self.rows

    def tiled(self, image: Array) -> Array:
        return image.ravel()[self.pixels].astype(np.float32)

    def untiled(self, tiled: Array) -> Array:
        image = np.empty(len(self.area), np.float32)
        image[self.pixels] = tiled
        return image.reshape(self.rows, -1)

    def mean(self, image: Array) -> float:
        return float(np.sum(self.area * image.ravel()) / self.area.sum())


@lru_cache(maxsize=4)
def pixel_grid(rows: int) -> PixelGrid:
    steps = (np.arange(2 * rows) + 0.5) * np.pi / rows
    rays = ray_from_lonlat(steps[None, :] - np.pi, np.pi / 2 - steps[:rows, None]).reshape(-1, 3)
    area = np.repeat(np.sin(steps[:rows]), 2 * rows)
    padding = (0, -rows % TILE_ROWS), (0, -2 * rows % TILE_COLUMNS)
    numbers = np.arange(2 * rows * rows, dtype=np.int32).reshape(rows, -1)
    pixels = _split_into_tiles(np.pad(numbers, padding, mode="edge"))
    areas = _split_into_tiles(np.pad(area.reshape(rows, -1), padding))
    members = rays[pixels]
    centres = unit(members.mean(axis=1))
    radii = np.linalg.norm(members - centres[:, None], axis=-1).max(axis=1)
    tiles = np.hstack([*np.moveaxis(members, -1, 0), areas]).astype(np.float32)
    return PixelGrid(rows, rays, area, pixels, tiles, np.array([*centres.T, radii], np.float32))


def _split_into_tiles(image: Array) -> Array:
    return (
        image.reshape(-1, TILE_ROWS, image.shape[1] // TILE_COLUMNS, TILE_COLUMNS)
        .swapaxes(1, 2)
        .reshape(-1, TILE)
    )


def level_of(image: Array, rows: int) -> Level:
    """An image padded for sampling on the sphere, and downsampled first if it has more than `rows` rows."""
    grey: Array = np.asarray(image, np.float32)
    if rows < len(grey):
        grey = cv2.resize(grey, (2 * rows, rows), interpolation=cv2.INTER_AREA)
    poles = np.roll(grey[[0, -1]], len(grey), axis=1)
    return Level(np.pad(np.vstack([poles[0], grey, poles[1]]), ((0, 0), (1, 1)), mode="wrap"))


def blurred(image: Array, sigma: float) -> Array:
    """A Gaussian blur of `sigma` pixels that wraps around in longitude."""
    margin = min(int(4 * sigma) + 1, image.shape[1])
    wrapped = np.pad(np.asarray(image, np.float32), ((0, 0), (margin, margin)), mode="wrap")
    return cv2.GaussianBlur(wrapped, (0, 0), sigma)[:, margin:-margin]


def working_grey(image: SphereImage, rows: int) -> Array:
    """The coder's input: (rows, 2·rows) grey levels from 0 to 255. Masked regions are inpainted."""
    grey = image.level(rows).grey * np.float32(255)
    valid = np.isfinite(grey)
    if not valid.any():
        raise InputError(
            f"At {rows} rows, every pixel is at least partly masked. Give more rows, or mask less."
        )
    if not valid.all():
        known = np.where(valid, grey, 0)
        inpainted = np.full_like(grey, known.sum() / valid.sum())
        for sigma in np.geomspace(rows / 8, 1, 5):
            inpainted = (blurred(known, sigma) + 0.05 * inpainted) / (blurred(valid, sigma) + 0.05)
        grey = np.where(valid, grey, inpainted)
    return grey.clip(0, 255)
