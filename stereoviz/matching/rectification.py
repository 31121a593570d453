"""Both views resampled so that rows are epipolar circles.

The map is Mercator's, with its pole at the epipole: columns are even steps of u = log tan(θ/2), where θ
is the angle from the epipole. A point that moves from θ to θ′ grows by sin θ′ / sin θ, and so do the
map's pixels, so partners have the same size in it. As those pixels shrink towards the epipoles, the
sphere is cut into bands, each with the step that keeps them near the working pitch.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import upright_frame
from stereoviz.records import Array
from stereoviz.sphere.image import Level
from stereoviz.sphere.patches import PATCH_SIZE
from stereoviz.sphere.sampling import sample_in_frames

EPIPOLE_MARGIN = 8
_MIDDLE = (PATCH_SIZE - 1) / 2
# Pixels searched beyond infinity, which an imperfect pose needs.
_BEYOND_INFINITY = 2
# A point that much nearer to one camera than to the other is not recognised anyway.
_MAX_ZOOM = 2.5


@dataclass(frozen=True, eq=False)
class Band:
    """Columns `step` apart in u, the first window's centre at `start`; rows are `step` apart too.

    `own` is the range of windows that the band is for. `spans` is as `search_strips` takes it.
    """

    step: float
    start: float
    own: range
    spans: Array

    @classmethod
    def between(cls, low: float, high: float, step: float, pitch: float, max_parallax: float) -> "Band":
        """The band for the windows centred from u = `low` up to `high`, and at least for the first."""
        # The search back from the nearest partner reaches as far again on the other side.
        before = int(np.ceil((low + _farthest(-low, pitch, max_parallax)) / step)) + _BEYOND_INFINITY
        after = int(np.ceil((_farthest(high, pitch, max_parallax) - low) / step)) + _BEYOND_INFINITY
        windows = np.arange(before + after + PATCH_SIZE)
        start = low - before * step
        reach = np.ceil((_farthest(start + step * windows, pitch, max_parallax) - start) / step).astype(int)
        ends = np.minimum(np.maximum.accumulate(np.maximum(reach, windows)) + 1, len(windows))
        forth = np.column_stack([np.maximum(windows - _BEYOND_INFINITY, 0), ends])
        back = np.column_stack(
            [
                np.searchsorted(ends, windows, "right"),
                np.minimum(windows + _BEYOND_INFINITY + 1, len(windows)),
            ]
        )
        own = range(before, before + max(round((high - low) / step), 1))
        return cls(step, start, own, np.stack([forth, back]))

    def rays(self, windows: Array) -> Array:
        """The windows' centres in the frame of their circle."""
        u = self.start + self.step * windows
        return np.stack([1 / np.cosh(u), np.zeros_like(u), -np.tanh(u)], axis=-1)

    def sample(self, level: Level, frames: Array) -> Array:
        """One row for each circle's frame."""
        columns = np.arange(self.spans.shape[1] + PATCH_SIZE - 1) - _MIDDLE
        return sample_in_frames(level, frames, self.rays(columns))


@lru_cache(maxsize=16)
def bands(pitch: float, max_parallax: float, spacing: int) -> list[Band]:
    """Bands that cover the sphere but for the epipoles, each a whole number of `spacing` rows round."""
    least = EPIPOLE_MARGIN * pitch
    sines = [*(sine for sine in 0.5 ** (np.arange(1, 40) / 2) if sine > 1.2 * least), least]
    edges = np.arccosh(1 / np.array(sines))
    found = []
    for low, high in pairwise([*-edges[::-1], *edges]):
        widest = 1.0 if low < 0 < high else 1 / np.cosh(min(abs(low), abs(high)))
        circles = max(round(2 * np.pi * 0.9 * widest / (pitch * spacing)), 3)
        found.append(Band.between(low, high, 2 * np.pi / (circles * spacing), pitch, max_parallax))
    return found


def circle_frames(pose: Pose, angles: Array) -> Array:
    """Left frames whose last axis is the epipole, and whose first points at the circle `angles` round it."""
    cosine, sine, zero = np.cos(angles), np.sin(angles), np.zeros_like(angles)
    spin = np.stack([cosine, -sine, zero, sine, cosine, zero, zero, zero, zero + 1], axis=-1)
    return upright_frame(pose.left_epipole) @ spin.reshape(*angles.shape, 3, 3)


def mercator(angle: Array | float) -> Array:
    """u at an angle from the epipole."""
    return np.log(np.tan(angle / 2))


def _farthest(u: Array | float, pitch: float, max_parallax: float) -> Array:
    """The largest u at which the partner of a point at `u` is sought."""
    angle = 2 * np.arctan(np.exp(u))
    sine = np.sin(angle)
    grown = np.where(
        (angle < np.pi / 2) & (sine * _MAX_ZOOM < 1), np.arcsin(np.minimum(sine * _MAX_ZOOM, 1)), np.pi
    )
    shrunk = np.pi - np.arcsin(np.maximum(sine / _MAX_ZOOM, EPIPOLE_MARGIN * pitch / 2))
    return np.maximum(mercator(np.minimum(np.minimum(grown, shrunk), angle + max_parallax)), u)
