"""The correspondences that show the method best: clear corners, which both atoms mark alike."""

import numpy as np

from stereoviz.geometry.epipolar import plane_homography
from stereoviz.geometry.rays import angle_between, dot
from stereoviz.matching.pairs import Pairs, Verdict
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.matching.quantities import MatchSubset

# The number that are looked up in the photograph. It is small, because this runs on the window's thread.
_SHORTLIST = 600
_EXAMPLES = 12
_MIN_SEPARATION = np.radians(8)
# The window for the structure tensor: its samples along a side, and its width and σ in matching pixels.
_SAMPLES, _WIDTH, _SIGMA = 14, 14, 3.0
# α in 1/pixel, for an atom about five pixels across.
_SHARP_SCALE = 0.4
_WRONG = (Verdict.POOR_ALIGNMENT, Verdict.OFF_THE_CIRCLE)


def clear_examples(shown: MatchSubset) -> list[int]:
    """Indices of some correspondences that lie apart from each other, the clearest first."""
    scores = _pursuit_scores(shown) * _viewing_scores(shown)
    shortlist = np.argsort(-scores, kind="stable")[:_SHORTLIST]
    corners = corner_strength(shown.match.image_pair.left.image, shown.correspondences[shortlist])
    rays = shown.correspondences.left.ray
    chosen: list[int] = []
    for index in shortlist[np.argsort(-scores[shortlist] * corners**2, kind="stable")]:
        if len(chosen) < _EXAMPLES and (rays[chosen] @ rays[index] < np.cos(_MIN_SEPARATION)).all():
            chosen.append(int(index))
    return chosen


def corner_strength(image: SphereImage, correspondences: Pairs) -> Array:
    """The gradient around each left atom in its weakest direction (Shi–Tomasi), which is zero on a line.

    Spots and fine texture have one too, but their gradients cancel, so they count for less than corners.
    """
    x, y = np.meshgrid(*2 * [(np.arange(_SAMPLES) - (_SAMPLES - 1) / 2) * _WIDTH / _SAMPLES])
    frames = correspondences.left.frame
    frames[..., :2] *= correspondences.origin.pitch[:, None, None]
    rays = np.stack([x, y, np.ones_like(x)], axis=-1).reshape(-1, 3) @ np.swapaxes(frames, 1, 2)
    grey = image.colour_at(rays.reshape(-1, 3)).mean(axis=1).reshape(-1, _SAMPLES, _SAMPLES)
    gradients = np.stack(np.gradient(grey, axis=(1, 2)), axis=-1).reshape(len(grey), -1, 2)
    weights = np.exp(-(x**2 + y**2) / (2 * _SIGMA**2)).reshape(-1, 1)
    weighted = gradients * weights / weights.sum()
    weakest, strongest = np.linalg.eigvalsh(np.swapaxes(weighted, 1, 2) @ gradients).clip(1e-9).T
    coherence = np.linalg.norm(weighted.sum(axis=1), axis=-1) / np.sqrt(weakest + strongest)
    return np.sqrt(weakest) * (weakest / strongest) ** 0.25 * (0.05 + coherence)


def _pursuit_scores(shown: MatchSubset) -> Array:
    """High for a strong, sharp first atom pair whose Q follows the surface, and whose successors align."""
    found, verdicts = shown.correspondences, shown.match.correspondences.verdict
    left, right, origin, pose = found.left, found.mvmp_right, found.origin, found.pose
    expected = left.warped(pose.R if origin.plane is None else plane_homography(pose, origin.plane))
    misfit = np.abs(np.log([right.alpha / expected.alpha, right.beta / expected.beta])).sum(axis=0)
    # A patch's atom pairs are consecutive rows.
    successors = verdicts.take(shown.rows + np.array([[1], [2]]), mode="clip")
    return (
        np.minimum(np.abs(left.coefficient), np.abs(right.coefficient)) ** 3
        * np.nan_to_num(found.ncc).clip(0.1) ** 8
        * np.minimum(left.alpha * origin.pitch, _SHARP_SCALE) ** 2
        * np.exp(-2 * misfit)
        * (0.01 + dot(right.across, expected.across) ** 8)
        * 0.3 ** np.isin(successors, _WRONG).sum(axis=0)
        * np.where(found.verified, 1, 1e-6)
        * np.where(origin.step == 0, 1, 1e-2)
    )


def _viewing_scores(shown: MatchSubset) -> Array:
    """High in the middle of a patch that is nearly upright, near the horizon, and far from the epipoles."""
    found, axes = shown.correspondences, shown.match.image_pair.left.upright
    ray, frames = found.left.ray, found.origin.left_frame
    x, y, height = ((np.eye(3) if axes is None else axes)[:, 1] @ frames).T
    off_centre = angle_between(ray, frames[..., 2]) / found.origin.pitch
    towards_epipole = 0 if found.pose.rotation_only else ray @ found.pose.left_epipole
    return (
        np.exp(-((off_centre / 3.2) ** 2))
        * (1 - 0.7 * np.sin(2 * np.arctan2(x, y)) ** 2)
        * (1 - 0.7 * height**2)
        * (1 - towards_epipole**2)
    )
