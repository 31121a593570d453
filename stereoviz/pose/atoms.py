"""Matches between the atoms of two independent pursuits, with no pose to start from.

An atom fixes a position, and an orientation modulo 180°. A blurred window in that frame describes it.
"""

from dataclasses import dataclass

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.dictionary import PAPER_PITCH
from stereoviz.atoms.functions import PAPER_FUNCTION
from stereoviz.geometry.matches import Matches
from stereoviz.geometry.rays import dot
from stereoviz.pose.features import Features, mutual_best, sample_frames, standardised
from stereoviz.progress import Job, Progress
from stereoviz.pursuit.mp import matching_pursuit
from stereoviz.records import Array
from stereoviz.sphere.alignment import align_affine
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, contrast
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import MARGIN, whiten

_STAGE = "Matching atoms"
_ORIENTATIONS = 8
_ATOMS = 2
# Narrow atoms, as only they are well localised: (α, β) at the paper's pitch.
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
_TAPER = np.exp(-(_X**2 + _Y**2) / (4 * 4.0**2))
_MIN_NCC = 0.85
_MIN_SHARPNESS = 0.01


@dataclass(frozen=True, eq=False)
class _AtomFeatures(Features):
    """`warps` take the pixels (x, y, 1) of each atom's window to rays."""

    warps: Array


def atom_match_steps(pair: StereoPair, rows: int, features: int | None = None) -> Job[Matches]:
    """Matches between at most `features` atoms of each image."""
    pitch, most = np.pi / rows, features or _FEATURES
    few = most < _FEW
    sides: list[_AtomFeatures] = []
    for view in (pair.left, pair.right):
        levels = []
        for size, share in _FEW_LEVELS if few else _LEVELS:
            levels.append(_features(view.image, pitch, size, int(np.ceil(most * share)), few))
            yield Progress(0.4 * (len(sides) + len(levels) / len(_LEVELS)), _STAGE)
        sides.append(_AtomFeatures.concatenate(levels)[:most])
    left, right = sides
    ours, theirs = mutual_best(left, right, _RATIO, pitch, either_way_up=True)
    yield Progress(0.9, _STAGE)
    left_warps, right_warps = left.warps[ours], right.warps[theirs]
    windows, partners = left.descriptors[ours], right.descriptors[theirs]
    right_warps[dot(windows, partners[:, ::-1]) > dot(windows, partners), :, :2] *= -1
    # Atoms sit on their patches' pixels, and their place along the ridge is loose.
    aligned = align_affine(pair, rows, left_warps, right_warps)
    valid = (aligned.ncc > _MIN_NCC) & (np.minimum(aligned.along, aligned.across) > _MIN_SHARPNESS)
    yield Progress(1.0, _STAGE, Matches(left.rays[ours], aligned.ray, pitch)[valid].distinct())


def _features(image: SphereImage, pitch: float, size: float, most: int, few: bool) -> _AtomFeatures:
    """The atoms of the most textured patches at a level of `size` times the working one."""
    rows = round(size * np.pi / pitch)
    level, blurred = image.level(rows), image.level(round(rows / 2))
    frames = sample_frames(image, _SPACING * level.pitch / (3 if few else 1))
    windows = sample_windows(level, frames, PATCH_SIZE + 2 * MARGIN)
    textured = np.flatnonzero(contrast(windows) > FLAT_BELOW)
    textured = textured[np.argsort(-_cornerness(windows[textured]), kind="stable")]
    if few:
        # Here, as importing scipy takes longer than most poses.
        from scipy.spatial import KDTree

        close = KDTree(frames[textured, :, 2]).query_pairs(_SPACING * level.pitch, output_type="ndarray")
        textured = np.delete(textured, close[:, 1])
    per_patch = 1 if few else _ATOMS
    textured = textured[: -(-most // per_patch)]

    def frames_of(part: slice) -> Array:
        chosen = textured[part]
        scales = _SCALES * PAPER_PITCH / level.pitch
        local = matching_pursuit(
            whiten(windows[chosen]), scales, level.pitch, _ORIENTATIONS, PAPER_FUNCTION, per_patch
        )
        return (frames[chosen, None] @ local.frame).reshape(-1, 3, 3)

    atoms = np.vstack(list(parallel.imap(frames_of, parallel.chunks(len(textured), _PATCHES_PER_TASK))))
    descriptors = _described(sample_windows(blurred, atoms, _WINDOW, _WINDOW_STEP * level.pitch))
    found = _AtomFeatures(atoms[:, :, 2], descriptors, atoms * [level.pitch, level.pitch, 1])
    return found[np.isfinite(descriptors[:, 0])]


def _described(windows: Array) -> Array:
    return standardised(standardised(windows) * _TAPER)


def _cornerness(windows: Array) -> Array:
    """The structure tensor's smaller eigenvalue (Shi and Tomasi), which is zero along a straight edge."""
    side = PATCH_SIZE + 2 * MARGIN
    core = windows.reshape(-1, side, side)[:, 3:-3, 3:-3]
    falling, rising = (
        jacobian.reshape(len(core), (side - 7) ** 2)
        for jacobian in (core[:, 1:, 1:] - core[:, :-1, :-1], core[:, 1:, :-1] - core[:, :-1, 1:])
    )
    xx, yy, xy = dot(falling, falling), dot(rising, rising), dot(falling, rising)
    return (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
