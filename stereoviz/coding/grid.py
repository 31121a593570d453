"""The working image's pixels: their rays and areas, and the tiles in which kernels read them."""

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
class Grid:
    """`rays` and `area`, which is cos(lat), go pixel by pixel along the rows.

    `pixels`, (tiles, 32), numbers each tile's pixels. `tiles`, (tiles, 128), holds their x, y, z and area,
    which is zero where a tile overhangs the image. `bounds`, (4, tiles), is a ball round each tile.
    """

    rows: int
    rays: Array
    area: Array
    pixels: Array
    tiles: Array
    bounds: Array

    @property
    def layout(self) -> tuple[Array, Array, int]:
        """What kernels need."""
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
def grid_of(rows: int) -> Grid:
    steps = (np.arange(2 * rows) + 0.5) * np.pi / rows
    rays = ray_from_lonlat(steps[None, :] - np.pi, np.pi / 2 - steps[:rows, None]).reshape(-1, 3)
    area = np.repeat(np.sin(steps[:rows]), 2 * rows)
    overhang = (0, -rows % TILE_ROWS), (0, -2 * rows % TILE_COLUMNS)
    numbers = np.arange(2 * rows * rows, dtype=np.int32).reshape(rows, -1)
    pixels = _in_tiles(np.pad(numbers, overhang, mode="edge"))
    areas = _in_tiles(np.pad(area.reshape(rows, -1), overhang))
    members = rays[pixels]
    centres = unit(members.mean(axis=1))
    radii = np.linalg.norm(members - centres[:, None], axis=-1).max(axis=1)
    tiles = np.hstack([*np.moveaxis(members, -1, 0), areas]).astype(np.float32)
    return Grid(rows, rays, area, pixels, tiles, np.array([*centres.T, radii], np.float32))


def _in_tiles(image: Array) -> Array:
    return (
        image.reshape(-1, TILE_ROWS, image.shape[1] // TILE_COLUMNS, TILE_COLUMNS)
        .swapaxes(1, 2)
        .reshape(-1, TILE)
    )


def level_of(image: Array, rows: int) -> Level:
    """An image ready to be sampled, reduced first if it has more than `rows` rows."""
    grey: Array = np.asarray(image, np.float32)
    if rows < len(grey):
        grey = cv2.resize(grey, (2 * rows, rows), interpolation=cv2.INTER_AREA)
    poles = np.roll(grey[[0, -1]], len(grey), axis=1)
    return Level(np.pad(np.vstack([poles[0], grey, poles[1]]), ((0, 0), (1, 1)), mode="wrap"))


def blurred(image: Array, sigma: float) -> Array:
    """Blurred by `sigma` pixels, across the seam too."""
    reach = min(int(4 * sigma) + 1, image.shape[1])
    wrapped = np.pad(np.asarray(image, np.float32), ((0, 0), (reach, reach)), mode="wrap")
    return cv2.GaussianBlur(wrapped, (0, 0), sigma)[:, reach:-reach]


def working_grey(image: SphereImage, rows: int) -> Array:
    """What the coder sees: (rows, 2·rows) grey levels from 0 to 255. Masked parts get a smooth filling."""
    grey = image.level(rows).grey * np.float32(255)
    seen = np.isfinite(grey)
    if not seen.any():
        raise InputError(
            f"At {rows} rows, no whole pixel of the image is unmasked. Give more rows, or mask less."
        )
    if not seen.all():
        known = np.where(seen, grey, 0)
        filling = np.full_like(grey, known.sum() / seen.sum())
        for sigma in np.geomspace(rows / 8, 1, 5):
            filling = (blurred(known, sigma) + 0.05 * filling) / (blurred(seen, sigma) + 0.05)
        grey = np.where(seen, grey, filling)
    return grey.clip(0, 255)
