"""Both views resampled so that each row is one epipolar half circle.

A row is an angle φ round the baseline, and a column the angle θ from the direction of the other camera.
So both views have the same form, and a point's two angles add up to π less its disparity. A plane is the
vector p for which p · ray is the inverse depth, in baselines. It puts a pixel's partner at

    θ′ = atan2(sin θ, p · ray − cos θ)
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from stereoviz import parallel
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.rays import upright_frame
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.sampling import sample_in_frames

# One plane is kept for each square of this many pixels a side.
CELL = 4
CELL_CENTRES = np.s_[CELL // 2 :: CELL]


@dataclass(frozen=True, eq=False)
class Grid:
    """The pixels of a rectified view. `axes` takes its rays, whose z is the baseline, to the camera's frame.

    The first pixel's edges are at `phi` and `theta`. Rows wrap round, as a view that does not cover all
    circles has a masked margin.
    """

    axes: Array
    shape: tuple[int, int]
    phi: float
    theta: float
    phi_step: float
    pitch: float

    @cached_property
    def row_trig(self) -> Array:
        """The cosine and sine of each row's φ."""
        angles = self.phi + self.phi_step * (np.arange(self.shape[0]) + 0.5)
        return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)

    @cached_property
    def column_trig(self) -> Array:
        """The cosine and sine of each column's θ."""
        angles = self.theta + self.pitch * (np.arange(self.shape[1]) + 0.5)
        return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)

    @property
    def origin(self) -> float:
        """The θ of the first column's centre."""
        return self.theta + self.pitch / 2

    def local_rays(self, rows: Array, columns: Array) -> Array:
        """The rays of whole pixels, in the rectified frame."""
        (cos_phi, sin_phi), (cos, sin) = self.row_trig.T[:, rows], self.column_trig.T[:, columns]
        return np.stack(np.broadcast_arrays(sin * cos_phi, sin * sin_phi, cos), axis=-1)

    def locate(self, rays: Array) -> tuple[Array, Array]:
        """The row and column nearest to each ray of the camera; those of a border for a ray beyond it."""
        x, y, z = np.moveaxis(rays @ self.axes.astype(rays.dtype), -1, 0)
        rows = (np.arctan2(y, x) - self.phi) % (2 * np.pi) * (1 / self.phi_step)
        columns = (np.arccos(z.clip(-1, 1)) - self.theta) * (1 / self.pitch)
        return (
            np.nan_to_num(rows).clip(0, self.shape[0] - 1).astype(np.int32),
            np.nan_to_num(columns).clip(0, self.shape[1] - 1).astype(np.int32),
        )


@dataclass(frozen=True, eq=False)
class RectifiedView:
    """`channels`, (3, rows, columns) float32, are grey from 0 to 255 and two of chroma; NaN where masked."""

    grid: Grid
    channels: Array

    def halved(self) -> "RectifiedView":
        grid, (rows, columns) = self.grid, self.grid.shape
        halves = [
            cv2.resize(each, (columns // 2, rows // 2), interpolation=cv2.INTER_AREA)
            for each in self.channels
        ]
        coarser = replace(grid, shape=halves[0].shape, phi_step=2 * grid.phi_step, pitch=2 * grid.pitch)
        return RectifiedView(coarser, np.array(halves))


def rectify(pair: StereoPair, rows: int, levels: int) -> tuple[RectifiedView, RectifiedView]:
    """Both views at a pitch of about π/`rows`, cut to what they show, and fit for a pyramid of `levels`."""
    pose, images, block = pair.known_pose, (pair.left.image, pair.right.image), CELL * 2 ** (levels - 1)
    left_axes = upright_frame(pose.left_epipole)
    # The right frame is mirrored, which keeps φ the same in both views.
    axes = left_axes, pose.R @ left_axes * [1, 1, -1]
    columns = block * max(round(rows / block), 1)
    pitch, seen = (
        np.pi / columns,
        [_seen_rays(image) @ frame for image, frame in zip(images, axes, strict=True)],
    )
    margin = max(8 * pitch, np.radians(1.5))
    spans = [_theta_span(rays, margin, pitch, block) for rays in seen]
    widest = max(np.sin(np.clip(np.pi / 2, start, start + count * pitch)) for start, count in spans)
    phi, length = _phi_span(np.concatenate(seen), margin / widest)
    count = block * max(round(length * widest / pitch / block), 1)
    grids = [
        Grid(frame, (count, span[1]), phi, span[0], length / count, pitch)
        for frame, span in zip(axes, spans, strict=True)
    ]
    left, right = parallel.imap(lambda side: _resampled(images[side], grids[side], rows), (0, 1))
    return left, right


def _seen_rays(image: SphereImage) -> Array:
    step = 1 if image.share < 0.5 else 2
    outline = image.outline[::step, ::step]
    pixels = np.argwhere(outline > 0)[:, ::-1] if outline.any() else np.zeros((1, 2))
    return Equirectangular(*outline.shape[::-1]).ray_from_pixel(pixels)


def _theta_span(rays: Array, margin: float, pitch: float, block: int) -> tuple[float, int]:
    """The first angle and the number of columns."""
    low, high = np.arccos(np.clip([rays[:, 2].max(), rays[:, 2].min()], -1, 1))
    start = max(low - 2 * margin, 0)
    count = min(block * int(np.ceil((high + 2 * margin - start) / pitch / block)), round(np.pi / pitch))
    return min(start, np.pi - count * pitch), count


def _phi_span(rays: Array, margin: float) -> tuple[float, float]:
    """The start and the length of the shortest arc that holds all rays."""
    angles = np.sort(np.arctan2(rays[:, 1], rays[:, 0]))
    gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
    widest = gaps.argmax()
    if gaps[widest] < max(4 * margin, np.pi / 4):
        return 0.0, 2 * np.pi
    return angles[widest] + gaps[widest] - margin, 2 * np.pi - gaps[widest] + 2 * margin


def _resampled(image: SphereImage, grid: Grid, rows: int) -> RectifiedView:
    cos, sin = grid.row_trig.T
    frames = np.zeros((len(cos), 3, 3))
    frames[:, 0, 0], frames[:, 1, 0], frames[:, 2, 2] = cos, sin, 1
    rays = np.insert(grid.column_trig[:, ::-1], 1, 0, axis=1)
    levels = image.level(rows), *image.chroma(rows)
    channels = np.array([sample_in_frames(level, grid.axes @ frames, rays) for level in levels])
    channels *= np.float32(255)
    return RectifiedView(grid, channels)
