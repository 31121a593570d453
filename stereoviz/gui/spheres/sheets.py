"""Cuts a photograph of any size into textures that are quick to upload and within every OpenGL limit.

A small sheet covers the whole sphere. When the screen can show more than it holds, a second sheet
covers just what is in sight. Slow cuts run on a thread, so the window never waits for one.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from stereoviz.geometry.rays import lonlat_from_ray
from stereoviz.gui.spheres.lenses import Lens
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage

WHOLE_ROWS = 1024
DETAIL_PIXELS = 3_000_000
_WIDEST = 4096
_PREVIEW_ROWS = 512
_WORTH_DETAIL = 1.3
_PROBES = 17


class Window(NamedTuple):
    """A part of a photograph, in its pixels, and the size to cut it to. Columns wrap at the seam."""

    left: int
    top: int
    width: int
    height: int
    size: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Sheet:
    """RGBA pixels whose alpha is the mask; `extent` is left, top, width and height, from 0 to 1."""

    pixels: Array
    extent: Array


class Sheets:
    """The sheets of one sphere."""

    def __init__(self) -> None:
        self.whole: Sheet | None = None
        self.detail: Sheet | None = None
        self._image: SphereImage | None = None
        self._whole_is_draft = False
        self._window: Window | None = None
        self._cutting: tuple[ThreadPoolExecutor, Future[Sheet]] | None = None
        self._cut_is_stale = False

    def show(self, image: SphereImage | None) -> None:
        before, self._image = self._image, image
        if image is before:
            return
        self.detail = self._window = None
        self._cut_is_stale = True
        self._whole_is_draft = image is not None and image.rows > WHOLE_ROWS
        if image is None:
            self.whole = None
        elif not self._whole_is_draft:
            self.whole = cut(image, _whole_window(image, WHOLE_ROWS))
        elif before is None or before.colour is not image.colour:
            self.whole = cut(image, _whole_window(image, _PREVIEW_ROWS), cv2.INTER_NEAREST)

    def refine(
        self, lens: Lens | None, ratio: float, budget: int = DETAIL_PIXELS, wait: bool = False
    ) -> bool:
        """Take up a finished cut and start the next that the lens needs. True when none is needed."""
        while self._image is not None:
            if self._cutting is not None:
                worker, future = self._cutting
                if not (wait or future.done()):
                    return False
                self._cutting = None
                worker.shutdown()
                if self._cut_is_stale:
                    continue
                if self._whole_is_draft:
                    self.whole, self._whole_is_draft = future.result(), False
                else:
                    self.detail = future.result()
            if self._whole_is_draft:
                self._start_cut(self._image, _whole_window(self._image, WHOLE_ROWS))
                continue
            window = None if lens is None else window_in_sight(self._image, lens, ratio, budget)
            if window == self._window:
                break
            self._window = window
            if window is None:
                self.detail = None
            else:
                self._start_cut(self._image, window)
        return True

    def join(self) -> None:
        """Let a cut's thread end."""
        if self._cutting is not None:
            self._cutting[0].shutdown()

    def _start_cut(self, image: SphereImage, window: Window) -> None:
        worker = ThreadPoolExecutor(1, "sheets")
        self._cutting = worker, worker.submit(cut, image, window)
        self._cut_is_stale = False
        worker.shutdown(wait=False)


def cut(image: SphereImage, window: Window, interpolation: int = cv2.INTER_AREA) -> Sheet:
    extent = np.divide(window[:4], (2 * image.rows, image.rows) * 2)
    band = image.colour[window.top : window.top + window.height]
    wrapped = window.left + window.width - band.shape[1]
    part = band[:, window.left : window.left + window.width]
    if wrapped > 0:
        part = np.concatenate([part, band[:, :wrapped]], axis=1)
    pixels = cv2.cvtColor(cv2.resize(part, window.size, interpolation=interpolation), cv2.COLOR_RGB2RGBA)
    if image.valid is not None:
        columns, rows = (
            ((start + span * (np.arange(count) + 0.5) / count) * cells).astype(np.intp) % cells
            for start, span, count, cells in zip(
                extent[:2], extent[2:], window.size, image.valid.shape[::-1], strict=True
            )
        )
        pixels[..., 3] = image.valid[rows].take(columns, axis=1) * np.uint8(255)
    return Sheet(pixels, extent)


def window_in_sight(image: SphereImage, lens: Lens, ratio: float, budget: int) -> Window | None:
    """What the lens shows, at the screen's sharpness; None if the whole sheet is sharp enough."""
    sharp_rows = min(np.pi * lens.scale * ratio, image.rows)
    if image.rows <= WHOLE_ROWS or np.pi * lens.scale * ratio < _WORTH_DETAIL * WHOLE_ROWS:
        return None
    box = lens.box
    grid = np.meshgrid(np.linspace(box.left, box.right, _PROBES), np.linspace(box.top, box.bottom, _PROBES))
    lon, lat = lonlat_from_ray(lens.unproject(np.stack(grid, axis=-1))[0])
    middle = lon[_PROBES // 2, _PROBES // 2]
    lon = (lon - middle + np.pi) % (2 * np.pi) - np.pi
    margin = 0.08 * min(max(box.width, box.height) / lens.scale, 1)
    west, east, north, south = lon.min() - margin, lon.max() + margin, lat.max() + margin, lat.min() - margin
    if lens.locate(np.array([0, -1, 0])) is not None:
        west, east, north = -np.pi, np.pi, np.pi / 2
    if lens.locate(np.array([0, 1, 0])) is not None:
        west, east, south = -np.pi, np.pi, -np.pi / 2

    per_radian = image.rows / np.pi
    left = int((middle + west + np.pi) * per_radian) % (2 * image.rows)
    top = max(int((np.pi / 2 - north) * per_radian), 0)
    width = min(int((east - west) * per_radian) + 2, 2 * image.rows)
    height = min(int((np.pi / 2 - south) * per_radian) + 2, image.rows) - top
    shrink = min(sharp_rows / image.rows, np.sqrt(budget / (width * height)))
    size = min(round(width * shrink), _WIDEST), min(round(height * shrink), _WIDEST)
    return Window(left, top, width, height, size)


def _whole_window(image: SphereImage, rows: int) -> Window:
    rows = min(rows, image.rows)
    return Window(0, 0, 2 * image.rows, image.rows, (2 * rows, rows))
