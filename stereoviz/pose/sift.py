"""RootSIFT on six stereographic faces, which keep shapes and have neither a seam nor poles."""

from dataclasses import dataclass

import cv2
import numpy as np

from stereoviz import parallel
from stereoviz.geometry.matches import Matches
from stereoviz.geometry.rays import even_rays, ray_from_plane, upright_frame
from stereoviz.pose.features import Features, mutual_best
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.sphere.image import Level
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.sampling import sample_in_frames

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
# Beyond so many features in one of so many cells, others come first.
_FREE_RANKS, _CELLS = 20, 100


@dataclass(frozen=True, eq=False)
class _Keypoints(Features):
    strength: Array

    def strongest(self, count: int) -> "_Keypoints":
        """The strongest of each part of the view in turn, so that a carpet cannot crowd out the walls."""
        ranked = self[np.argsort(-self.strength, kind="stable")]
        cells = (ranked.rays @ even_rays(_CELLS).T).argmax(axis=1)
        order = np.argsort(cells, kind="stable")
        rank_in_cell = np.empty_like(order)
        rank_in_cell[order] = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
        return ranked[np.argsort(np.maximum(rank_in_cell, _FREE_RANKS), kind="stable")[:count]]


def sift_match_steps(pair: StereoPair, rows: int, features: int | None = None) -> Job[Matches]:
    """Matches between at most `features` features of each image."""
    levels = [view.image.level(rows) for view in (pair.left, pair.right)]
    tasks = [(level, span, face) for level in levels for span in [_grey_span(level)] for face in _FACES]
    found = []
    for part in parallel.imap(lambda task: _face_features(*task), tasks):
        found.append(part)
        yield Progress(len(found) / (len(tasks) + 2), _STAGE)
    left, right = (
        _Keypoints.concatenate(side).strongest(features or _MAX_FEATURES)
        for side in (found[: len(_FACES)], found[len(_FACES) :])
    )
    ours, theirs = mutual_best(left, right, _RATIO, np.pi / rows)
    yield Progress(1.0, _STAGE, Matches(left.rays[ours], right.rays[theirs], np.pi / rows).distinct())


def _grey_span(level: Level) -> tuple[float, float]:
    """The darkest grey and the range to stretch, so that a dark exposure gives as many features."""
    sample = level.grey[::2, ::4]
    sample = sample[np.isfinite(sample)]
    low, high = (sample.min(), sample.max()) if len(sample) else (0.0, 1.0)
    return float(low), max(float(high - low), 1 / _MAX_GAIN)


def _face_features(level: Level, span: tuple[float, float], face: Array) -> _Keypoints:
    found = _Keypoints(np.empty((0, 3)), np.empty((0, 128), np.float32), np.empty(0))
    xs, ys = _seen_part(level, face)
    if min(len(xs), len(ys)) < _MARGIN:
        return found
    grey, rays = _sample(level, face, xs, ys)
    seen = np.isfinite(grey)
    own = seen & (rays[..., 2] >= np.maximum(np.abs(rays[..., 0]), np.abs(rays[..., 1])))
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
    found = _Keypoints(
        ray_from_plane(xs[0] + x * level.pitch, ys[0] + y * level.pitch) @ face.T, roots, response
    )
    if seen.all():
        return found
    # A mask's border moves with the camera, and would vote for no motion.
    clearance = cv2.distanceTransform(seen.astype(np.uint8), cv2.DIST_L2, 3)
    return found[clearance[y.astype(int), x.astype(int)] > 2 * size]


def _seen_part(level: Level, face: Array) -> tuple[Array, Array]:
    """The face's pixel coordinates, cut to the box round what is not masked."""
    reach = round(_HALF_FACE / level.pitch) + _MARGIN
    steps = np.arange(-reach, reach + 1) * level.pitch
    seen = np.isfinite(_sample(level, face, steps[::_PROBE_STEP], steps[::_PROBE_STEP])[0])
    if not seen.any():
        return steps[:0], steps[:0]
    xs, ys = (
        steps[max(probes[0] - _PROBE_STEP, 0) : probes[-1] + _PROBE_STEP]
        for probes in (_PROBE_STEP * np.flatnonzero(seen.any(axis=axis)) for axis in (0, 1))
    )
    return xs, ys


def _sample(level: Level, face: Array, xs: Array, ys: Array) -> tuple[Array, Array]:
    rays = ray_from_plane(xs[None, :].astype(np.float32), ys[:, None].astype(np.float32))
    return sample_in_frames(level, face[None], rays.reshape(-1, 3)).reshape(len(ys), len(xs)), rays
