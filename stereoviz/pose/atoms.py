"""Matches between the atoms of two independent pursuits, with no pose to start from.

An atom fixes a place and, but for half a turn, a direction. A blurred window in that frame describes it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.table import AtomTable, atom_tables
from stereoviz.geometry.rays import dot, frame_from, unit
from stereoviz.pose.features import Features, Matches, mutual_best, probe_frames, standardised
from stereoviz.progress import Job, Progress
from stereoviz.pursuit.correlator import Correlator
from stereoviz.pursuit.residuals import Residuals
from stereoviz.records import Array
from stereoviz.sphere.image import Level, SphereImage
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, contrast
from stereoviz.sphere.sampling import sample_in_frames, sample_windows
from stereoviz.sphere.whitening import MARGIN, whiten

_STAGE = "Matching atoms"
_ORIENTATIONS = 8
_ATOMS = 2
# Narrow atoms, as only they fix a place: (α, β) at the paper's pitch.
_SCALES = np.array([[10.0, 10.0], [16.0, 14.0], [26.0, 20.0]])
# Each level's size and share of the features.
_LEVELS = ((1.0, 0.5), (0.71, 0.3), (0.5, 0.2))
_FEATURES = 6000
# With fewer features, both images must pick the same ones: one atom at each of the best coarse corners.
_FEW, _FEW_LEVELS = 600, ((0.5, 1.0),)
_SPACING = 6
_PATCHES_PER_TASK = 256
_WINDOW, _WINDOW_STEP = 13, 1.5
_RATIO = 0.85

_X, _Y = (axis.ravel().astype(np.float32) for axis in np.mgrid[-6:7, -6:7][::-1])
_PIXELS = np.column_stack([_X, _Y, np.ones_like(_X)])
_TAPER = np.exp(-(_X**2 + _Y**2) / (4 * 4.0**2))
_ALIGNING_STEPS = 8
_DAMPING = 1e-3 * np.array([30, 30, 1, 30, 30, 1], np.float32)
_MIN_NCC = 0.85
_MIN_SHARPNESS = 0.015


@dataclass(frozen=True, eq=False)
class _AtomFeatures(Features):
    """`warps` take the pixels (x, y, 1) of each atom's window to rays."""

    warps: Array


def pursued(table: AtomTable, windows: Array, frames: Array, count: int) -> Atom:
    """Matching pursuit in unwhitened windows: (windows, count) atoms in the camera's axes."""
    residuals = Residuals(whiten(windows), Correlator(table))
    index, coefficients = np.empty((len(windows), count), int), np.empty((len(windows), count))
    for step in range(count):
        index[:, step] = np.abs(residuals.correlations()).argmax(axis=1)
        coefficients[:, step] = residuals.remove(index[:, step])
    return table.atoms(index, coefficients).rotated(frames[:, None])


def atom_match_steps(pair: StereoPair, rows: int, features: int | None = None) -> Job[Matches]:
    """Matches between at most `features` atoms of each image."""
    pitch, most = np.pi / rows, features or _FEATURES
    few = most < _FEW
    # Shapes in pixels hardly depend on the pitch, so one table serves all levels.
    table = atom_tables(Dictionary(_SCALES, _SCALES, orientations=_ORIENTATIONS), PATCH_SIZE, pitch)[0]
    sides: list[_AtomFeatures] = []
    for view in (pair.left, pair.right):
        levels = []
        for size, share in _FEW_LEVELS if few else _LEVELS:
            levels.append(_features(view.image, table, pitch, size, int(np.ceil(most * share)), few))
            yield Progress(0.4 * (len(sides) + len(levels) / len(_LEVELS)), _STAGE)
        sides.append(_AtomFeatures.concatenate(levels)[:most])
    left, right = sides
    ours, theirs = mutual_best(left, right, _RATIO, pitch, half_turns=True)
    yield Progress(0.9, _STAGE)
    left_warps, right_warps = left.warps[ours], right.warps[theirs]
    windows, partners = left.descriptors[ours], right.descriptors[theirs]
    right_warps[dot(windows, partners[:, ::-1]) > dot(windows, partners), :, :2] *= -1
    right_rays, sound = _aligned(pair, rows, left_warps, right_warps)
    yield Progress(1.0, _STAGE, Matches(left.rays[ours], right_rays, pitch)[sound].distinct())


def _features(
    image: SphereImage, table: AtomTable, pitch: float, size: float, most: int, few: bool
) -> _AtomFeatures:
    """The atoms of the most textured patches at a level of `size` times the working one."""
    rows = round(size * np.pi / pitch)
    level, blurred = image.level(rows), image.level(round(rows / 2))
    frames = probe_frames(image, _SPACING * level.pitch / (3 if few else 1))
    windows = sample_windows(level, frames, PATCH_SIZE + 2 * MARGIN)
    lively = np.flatnonzero(contrast(windows) > FLAT_BELOW)
    lively = lively[np.argsort(-_cornerness(windows[lively]), kind="stable")]
    if few:
        close = KDTree(frames[lively, :, 2]).query_pairs(_SPACING * level.pitch, output_type="ndarray")
        lively = np.delete(lively, close[:, 1])
    per_patch = 1 if few else _ATOMS
    lively = lively[: -(-most // per_patch)]

    def frames_of(part: slice) -> Array:
        chosen = lively[part]
        local = pursued(table, windows[chosen], np.eye(3)[None], per_patch)
        rays = unit(local.ray * [level.pitch / pitch, level.pitch / pitch, 1])
        return (frames[chosen, None] @ frame_from(rays, local.across)).reshape(-1, 3, 3)

    atoms = np.vstack(list(parallel.imap(frames_of, parallel.chunks(len(lively), _PATCHES_PER_TASK))))
    descriptors = _described(sample_windows(blurred, atoms, _WINDOW, _WINDOW_STEP * level.pitch))
    found = _AtomFeatures(atoms[:, :, 2], descriptors, atoms * [level.pitch, level.pitch, 1])
    return found[np.isfinite(descriptors[:, 0])]


def _described(windows: Array) -> Array:
    return standardised(standardised(windows) * _TAPER)


def _cornerness(windows: Array) -> Array:
    """The energy of the slopes in their weakest direction: nothing along a plain edge."""
    side = PATCH_SIZE + 2 * MARGIN
    core = windows.reshape(-1, side, side)[:, 3:-3, 3:-3]
    falling, rising = (
        slopes.reshape(len(core), (side - 7) ** 2)
        for slopes in (core[:, 1:, 1:] - core[:, :-1, :-1], core[:, 1:, :-1] - core[:, :-1, 1:])
    )
    return _least_eigenvalue(dot(falling, falling), dot(rising, rising), dot(falling, rising))


def _least_eigenvalue(xx: Array, yy: Array, xy: Array) -> Array:
    return (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)


def _aligned(pair: StereoPair, rows: int, left_warps: Array, right_warps: Array) -> tuple[Array, Array]:
    """The right rays to a fraction of a pixel (affine Lucas–Kanade), and which of them can be trusted.

    Atoms sit on their patches' pixels, and slide along their ridges.
    """
    left, right = pair.left.image.level(rows), pair.right.image.level(rows)

    def seen(level: Level, warps: Array, shift: ArrayLike = 0) -> Array:
        return np.nan_to_num(_described(sample_in_frames(level, warps, _PIXELS + shift)))

    template = seen(left, left_warps)
    by_shift = [seen(left, left_warps, half) - seen(left, left_warps, -half) for half in np.eye(3)[:2] / 2]
    slopes = np.stack([slope * factor for slope in by_shift for factor in _PIXELS.T], axis=1)
    normal = slopes @ np.swapaxes(slopes, 1, 2)
    solver = np.linalg.inv(normal + np.diag(_DAMPING)) @ slopes
    for _ in range(_ALIGNING_STEPS):
        step = (solver @ (template - seen(right, right_warps))[..., None]).reshape(-1, 2, 3)
        right_warps = right_warps + right_warps[:, :, :2] @ step
    sharp = _least_eigenvalue(normal[:, 2, 2], normal[:, 5, 5], normal[:, 2, 5]) > _MIN_SHARPNESS
    return unit(right_warps[:, :, 2]), sharp & (dot(template, seen(right, right_warps)) > _MIN_NCC)
