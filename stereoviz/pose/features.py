"""Features of one image, and the matches between two that need no pose."""

from dataclasses import dataclass

import numpy as np

from stereoviz import parallel
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.rays import dot, fibonacci_rays, upright_frame
from stereoviz.records import Array, Rows
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair

FEATURES_RANGE = (8, 20_000)
_FULL_SPHERE_ROWS = 512
_MIN_ROWS = 128
_MIN_SHARE = 1 / 64
_BLOCK = 512
# Features this many pixels apart, or fewer, stand for one point.
_SAME_POINT = 3.0


@dataclass(frozen=True, eq=False)
class Features(Rows):
    """`descriptors` are float32 rows of length 1."""

    rays: Array
    descriptors: Array


def seen_share(pair: StereoPair) -> float:
    """The share of the sphere that the narrower view shows."""
    return min(_shares(pair))


def _shares(pair: StereoPair) -> list[float]:
    return [max(view.image.share, _MIN_SHARE) for view in (pair.left, pair.right)]


def working_rows(pair: StereoPair) -> int:
    """The level at which the views hold about as many pixels as a whole sphere of 512 rows."""
    images = pair.left.image, pair.right.image
    shares = np.array(_shares(pair))
    doublings = int(0.4 - np.log2(max(np.sqrt(shares.prod()), shares.max() / 4)) / 2)
    return max(min(_FULL_SPHERE_ROWS * 2**doublings, *(image.rows for image in images)), _MIN_ROWS)


def sample_frames(image: SphereImage, spacing: float) -> Array:
    """Upright frames `spacing` radians apart, over the part of the sphere that is not masked."""
    rays = fibonacci_rays(round(4 * np.pi / spacing**2))
    if image.valid is not None:
        rows, columns = image.valid.shape
        u, v = np.round(Equirectangular(columns, rows).pixel_from_ray(rays)).astype(int).T
        rays = rays[image.valid[np.clip(v, 0, rows - 1), u % columns]]
    return upright_frame(rays)


def mutual_best(
    left: Features, right: Features, ratio: float, pitch: float, *, either_way_up: bool = False
) -> tuple[Array, Array]:
    """The rows of features that are each other's nearest, by `ratio` nearer than any at another point.

    With `either_way_up`, a descriptor is a window that may also match in reverse order.
    """
    if min(len(left), len(right)) < 2:
        return np.empty(0, int), np.empty(0, int)
    targets = [right.descriptors, *([right.descriptors[:, ::-1].copy()] if either_way_up else [])]
    right_rays = right.rays.astype(np.float32)

    def compare(rows: slice) -> tuple[Array, ...]:
        scores = left.descriptors[rows] @ targets[0].T
        for target in targets[1:]:
            np.maximum(scores, left.descriptors[rows] @ target.T, out=scores)
        best, best_back = scores.argmax(axis=1), scores.max(axis=0)
        score = scores[np.arange(len(best)), best]
        scores[right_rays[best] @ right_rays.T > np.float32(np.cos(_SAME_POINT * pitch))] = -1
        return best, score, scores.max(axis=1), best_back[None]

    parts = list(parallel.imap(compare, parallel.chunks(len(left), _BLOCK)))
    best, score, runner_up, best_back = (np.concatenate(column) for column in zip(*parts, strict=True))
    # Squared distances between unit vectors are 2 − 2·score. Two perfect scores must count as a tie.
    clear = np.maximum(1 - score, 1e-4) < ratio**2 * (1 - runner_up)
    kept = np.flatnonzero(clear & (score >= best_back.max(axis=0)[best]))
    return kept, best[kept]


def standardised(windows: Array) -> Array:
    """Rows with no mean and of length 1, so that their products are correlations."""
    centred = windows - windows.mean(axis=-1, keepdims=True)
    return centred / np.maximum(np.sqrt(dot(centred, centred)), np.float32(1e-9))[..., None]
