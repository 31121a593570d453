"""Crops a photograph of any size into textures that are quick to upload and within OpenGL's limits.

A small texture covers the whole sphere. When the screen can show more detail, a second one covers just the
visible region. Slow crops run on a thread, so the window never waits for one.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from stereoviz.geometry.rays import lonlat_from_ray
from stereoviz.gui.canvas.projections import ScreenProjection
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage

BASE_ROWS = 1024
DETAIL_PIXELS = 3_000_000
_MAX_SIDE = 4096
_PREVIEW_ROWS = 512
_MIN_DETAIL_GAIN = 1.3
_PROBES = 17


class CropRegion(NamedTuple):
    """A region of a photograph in its pixels, and the `size` to resample it to. Columns wrap at the seam."""

    left: int
    top: int
    width: int
    height: int
    size: tuple[int, int]


@dataclass(frozen=True, eq=False)
class PhotoTexture:
    """RGBA pixels whose alpha is the mask; `extent` is left, top, width and height, from 0 to 1."""

    pixels: Array
    extent: Array


class PhotoTextures:
    """The textures of one sphere."""

    def __init__(self) -> None:
        self.whole: PhotoTexture | None = None
        self.detail: PhotoTexture | None = None
        self._image: SphereImage | None = None
        self._whole_is_preview = False
        self._region: CropRegion | None = None
        self._cropping: tuple[ThreadPoolExecutor, Future[PhotoTexture]] | None = None
        self._crop_is_stale = False

    def show(self, image: SphereImage | None) -> None:
        before, self._image = self._image, image
        if image is before:
            return
        self.detail = self._region = None
        self._crop_is_stale = True
        self._whole_is_preview = image is not None and image.rows > BASE_ROWS
        if image is None:
            self.whole = None
        elif not self._whole_is_preview:
            self.whole = crop(image, _whole_region(image, BASE_ROWS))
        elif before is None or before.colour is not image.colour:
            self.whole = crop(image, _whole_region(image, _PREVIEW_ROWS), cv2.INTER_NEAREST)

    def refine(
        self,
        projection: ScreenProjection | None,
        ratio: float,
        budget: int = DETAIL_PIXELS,
        wait: bool = False,
    ) -> bool:
        """Take a finished crop, and start the next one that is needed. Returns True when none is needed."""
        while self._image is not None:
            if self._cropping is not None:
                worker, future = self._cropping
                if not (wait or future.done()):
                    return False
                self._cropping = None
                worker.shutdown()
                if self._crop_is_stale:
                    continue
                if self._whole_is_preview:
                    self.whole, self._whole_is_preview = future.result(), False
                else:
                    self.detail = future.result()
            if self._whole_is_preview:
                self._start_crop(self._image, _whole_region(self._image, BASE_ROWS))
                continue
            region = None if projection is None else visible_region(self._image, projection, ratio, budget)
            if region == self._region:
                break
            self._region = region
            if region is None:
                self.detail = None
            else:
                self._start_crop(self._image, region)
        return True

    def join(self) -> None:
        """Wait for the cropping thread."""
        if self._cropping is not None:
            self._cropping[0].shutdown()

    def _start_crop(self, image: SphereImage, region: CropRegion) -> None:
        worker = ThreadPoolExecutor(1, "textures")
        self._cropping = worker, worker.submit(crop, image, region)
        self._crop_is_stale = False
        worker.shutdown(wait=False)


def crop(image: SphereImage, region: CropRegion, interpolation: int = cv2.INTER_AREA) -> PhotoTexture:
    extent = np.divide(region[:4], (2 * image.rows, image.rows) * 2)
    rows_of_image = image.colour[region.top : region.top + region.height]
    wrapped = region.left + region.width - rows_of_image.shape[1]
    part = rows_of_image[:, region.left : region.left + region.width]
    if wrapped > 0:
        part = np.concatenate([part, rows_of_image[:, :wrapped]], axis=1)
    pixels = cv2.cvtColor(cv2.resize(part, region.size, interpolation=interpolation), cv2.COLOR_RGB2RGBA)
    if image.valid is not None:
        columns, rows = (
            ((start + span * (np.arange(count) + 0.5) / count) * cells).astype(np.intp) % cells
            for start, span, count, cells in zip(
                extent[:2], extent[2:], region.size, image.valid.shape[::-1], strict=True
            )
        )
        pixels[..., 3] = image.valid[rows].take(columns, axis=1) * np.uint8(255)
    return PhotoTexture(pixels, extent)


def visible_region(
    image: SphereImage, projection: ScreenProjection, ratio: float, budget: int
) -> CropRegion | None:
    """The visible region at the screen's resolution, or None if the whole-sphere texture is sharp enough."""
    sharp_rows = min(np.pi * projection.scale * ratio, image.rows)
    if image.rows <= BASE_ROWS or np.pi * projection.scale * ratio < _MIN_DETAIL_GAIN * BASE_ROWS:
        return None
    box = projection.box
    grid = np.meshgrid(np.linspace(box.left, box.right, _PROBES), np.linspace(box.top, box.bottom, _PROBES))
    lon, lat = lonlat_from_ray(projection.unproject(np.stack(grid, axis=-1))[0])
    middle = lon[_PROBES // 2, _PROBES // 2]
    lon = (lon - middle + np.pi) % (2 * np.pi) - np.pi
    margin = 0.08 * min(max(box.width, box.height) / projection.scale, 1)
    west, east, north, south = lon.min() - margin, lon.max() + margin, lat.max() + margin, lat.min() - margin
    if projection.locate(np.array([0, -1, 0])) is not None:
        west, east, north = -np.pi, np.pi, np.pi / 2
    if projection.locate(np.array([0, 1, 0])) is not None:
        west, east, south = -np.pi, np.pi, -np.pi / 2

    per_radian = image.rows / np.pi
    left = int((middle + west + np.pi) * per_radian) % (2 * image.rows)
    top = max(int((np.pi / 2 - north) * per_radian), 0)
    width = min(int((east - west) * per_radian) + 2, 2 * image.rows)
    height = min(int((np.pi / 2 - south) * per_radian) + 2, image.rows) - top
    shrink = min(sharp_rows / image.rows, np.sqrt(budget / (width * height)))
    size = min(round(width * shrink), _MAX_SIDE), min(round(height * shrink), _MAX_SIDE)
    return CropRegion(left, top, width, height, size)


def _whole_region(image: SphereImage, rows: int) -> CropRegion:
    rows = min(rows, image.rows)
    return CropRegion(0, 0, 2 * image.rows, image.rows, (2 * rows, rows))
