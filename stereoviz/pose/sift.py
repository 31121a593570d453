"""RootSIFT on six stereographic faces, which keep shapes and have neither a seam nor poles.

It uses no kernel, so that a command can detect features while numba loads.
"""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache, partial
from operator import call
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from stereoviz import parallel
from stereoviz.geometry.matches import Matches
from stereoviz.geometry.rays import fibonacci_rays, ray_from_plane, upright_frame
from stereoviz.pose.features import Features, mutual_best, working_rows
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.sphere.image import Level
from stereoviz.sphere.pair import StereoPair

_STAGE = "Finding SIFT features"
_FACES = upright_frame(np.vstack([np.eye(3), -np.eye(3)]))
# The stereographic coordinate of a cube's edge, and the pixels that a face reaches beyond it.
_HALF_FACE = 2 * np.tan(np.pi / 8)
_MARGIN = 16
_CONTRAST_THRESHOLD = 0.01
_MAX_FEATURES = 4000
_RATIO = 0.8
_MAX_GAIN = 8.0
_PROBE_STEP = 8
# The number of features that a cell keeps before other cells' come first, and the number of cells.
_FREE_RANKS, _CELLS = 20, 100


@dataclass(frozen=True, eq=False)
class _Keypoints(Features):
    strength: Array

    def strongest(self, count: int) -> "_Keypoints":
        """The strongest of each part of the view in turn, so that a carpet cannot crowd out the walls."""
        ranked = self[np.argsort(-self.strength, kind="stable")]
        cells = (ranked.rays @ fibonacci_rays(_CELLS).T).argmax(axis=1)
        order = np.argsort(cells, kind="stable")
        rank_in_cell = np.empty_like(order)
        rank_in_cell[order] = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
        return ranked[np.argsort(np.maximum(rank_in_cell, _FREE_RANKS), kind="stable")[:count]]


_started: WeakKeyDictionary[StereoPair, tuple[int, list[Future[_Keypoints]]]] = WeakKeyDictionary()


def first_rows(pair: StereoPair) -> int:
    """Half the working resolution takes a quarter of the time, and settles most image pairs' poses."""
    return working_rows(pair) // 2


def start_detecting(pair: StereoPair) -> None:
    """Begin the first step of estimating this image pair's pose on the pool, and return at once."""
    rows = first_rows(pair)
    _started[pair] = rows, [parallel.submit(task) for task in _detection_tasks(pair, rows)]


def sift_match_steps(pair: StereoPair, rows: int, features: int | None = None) -> Job[Matches]:
    """Matches between at most `features` features of each image."""
    started_rows, started = _started.pop(pair, (None, []))
    found = []
    for part in (
        map(Future.result, started)
        if started_rows == rows
        else parallel.imap(call, _detection_tasks(pair, rows))
    ):
        found.append(part)
        yield Progress(len(found) / (2 * len(_FACES) + 2), _STAGE)
    left, right = (
        _Keypoints.concatenate(side).strongest(features or _MAX_FEATURES)
        for side in (found[: len(_FACES)], found[len(_FACES) :])
    )
    ours, theirs = mutual_best(left, right, _RATIO, np.pi / rows)
    yield Progress(1.0, _STAGE, Matches(left.rays[ours], right.rays[theirs], np.pi / rows).distinct())


def _detection_tasks(pair: StereoPair, rows: int) -> list[Callable[[], _Keypoints]]:
    levels = parallel.imap(lambda view: view.image.level(rows), (pair.left, pair.right))
    return [
        partial(_face_features, level, span, face)
        for level in levels
        for span in [_grey_span(level)]
        for face in range(len(_FACES))
    ]


def _grey_span(level: Level) -> tuple[float, float]:
    """The darkest grey and the range to stretch, so that a dark exposure gives as many features."""
    sample = level.grey[::2, ::4]
    sample = sample[np.isfinite(sample)]
    low, high = (sample.min(), sample.max()) if len(sample) else (0.0, 1.0)
    return float(low), max(float(high - low), 1 / _MAX_GAIN)


def _face_features(level: Level, span: tuple[float, float], face: int) -> _Keypoints:
    found = _Keypoints(np.empty((0, 3)), np.empty((0, 128), np.float32), np.empty(0))
    xs, ys = _seen_part(level, face)
    if min(len(xs), len(ys)) < _MARGIN:
        return found
    grey, inside = _sample(level, face, xs, ys)
    seen = np.isfinite(grey)
    own = seen & inside
    if not own.any():
        return found
    grey[~seen] = grey[seen].mean()
    image = cv2.convertScaleAbs(grey - np.float32(span[0]), alpha=255 / span[1])
    detector = cv2.SIFT.create(0, 3, _CONTRAST_THRESHOLD, 10, 1.6, True)
    points, descriptors = detector.detectAndCompute(image, own.astype(np.uint8))
    if not points:
        return found
    x, y, size, response = np.array([(*point.pt, point.size, point.response) for point in points]).T
    roots = np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))
    rays = ray_from_plane((xs[0] + x) * level.pitch, (ys[0] + y) * level.pitch)
    found = _Keypoints(rays @ _FACES[face].T, roots, response)
    if seen.all():
        return found
    # A mask's border moves with the camera, and would vote for no motion.
    clearance = cv2.distanceTransform(seen.astype(np.uint8), cv2.DIST_L2, 3)
    return found[clearance[y.astype(int), x.astype(int)] > 2 * size]


def _seen_part(level: Level, face: int) -> tuple[range, range]:
    """The face's pixel coordinates, cut to the box around what is not masked."""
    reach = round(_HALF_FACE / level.pitch) + _MARGIN
    steps = range(-reach, reach + 1)
    seen = np.isfinite(_sample(level, face, steps[::_PROBE_STEP], steps[::_PROBE_STEP])[0])
    if not seen.any():
        return steps[:0], steps[:0]
    xs, ys = (
        steps[max(probes[0] - _PROBE_STEP, 0) : probes[-1] + _PROBE_STEP]
        for probes in (_PROBE_STEP * np.flatnonzero(seen.any(axis=axis)) for axis in (0, 1))
    )
    return xs, ys


def _sample(level: Level, face: int, xs: range, ys: range) -> tuple[Array, Array]:
    """The grey values, and which pixels are nearer to this face than to any other."""
    columns, rows, inside = _face_map(len(level.grey), face, xs, ys)
    return cv2.remap(level.padded, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), inside


@lru_cache(2 * len(_FACES))
def _face_map(rows: int, face: int, xs: range, ys: range) -> tuple[Array, Array, Array]:
    pitch = np.float32(np.pi / rows)
    x, y = np.array(xs, np.float32)[None, :] * pitch, np.array(ys, np.float32)[:, None] * pitch
    # The third component of a stereographic point's ray, up to the ray's length.
    z = 1 - (x * x + y * y) / 4
    right, down, forward = (a * x + b * y + c * z for a, b, c in _FACES[face].astype(np.float32))
    return (
        rows + 0.5 + np.arctan2(right, forward) / pitch,
        (rows + 1) / 2 + np.arctan2(down, np.sqrt(right * right + forward * forward)) / pitch,
        z >= np.maximum(np.abs(x), np.abs(y)),
    )
