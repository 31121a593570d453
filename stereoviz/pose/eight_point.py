"""The paper's pose estimation (its Section VII-B). Expect errors of degrees.

Independent pursuits run in patches cut at the same place in both images, so the cameras must face about
the same way. Atoms are paired by shape, points are taken through Q, and the eight-point algorithm fits E.
"""

import cv2
import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.epipolar_distance import facing, nodes
from stereoviz.errors import NoAnswerError, require_range
from stereoviz.geometry.matches import Matches, sampson_errors
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, dot
from stereoviz.pose.features import FEATURES_RANGE, sample_frames
from stereoviz.pose.inliers import inliers_of
from stereoviz.pose.ransac import MIN_MATCHES, with_cheirality
from stereoviz.pursuit.mp import matching_pursuit
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, contrast
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import MARGIN, whiten

ATOMS_PER_PATCH = 3
FEATURES = 900
PATCH_SIZE = 24
_SPACING = 4
_MAX_DISSIMILARITY = 1.2
_SAMPLES = 1000


def eight_point_pose(
    pair: StereoPair,
    dictionary: Dictionary,
    patch_size: int = PATCH_SIZE,
    *,
    features: int = FEATURES,
    ransac: bool = True,
    seed: int = 0,
) -> Pose:
    """The pose from `features` atoms of each image, in random patches at the dictionary's pitch.

    The paper's Tables II and III use patches of 40 pixels and 60 features. Nothing here checks that the
    images are related.
    """
    require_range("The patch size", patch_size, 8, 48)
    require_range("The number of features", features, *FEATURES_RANGE)
    rng = np.random.default_rng(seed)
    left, right = _atom_points(pair, dictionary, patch_size, features // ATOMS_PER_PATCH, rng)
    if len(left) < MIN_MATCHES:
        raise NoAnswerError(
            f"Only {len(left)} atoms of {pair.names} have a match of similar shape, and the eight-point "
            "method needs eight. Allow more features, or use the method auto."
        )
    return pose_from_points(left, right, dictionary.pitch, ransac, rng)


def pose_from_points(
    left_points: Array, right_points: Array, pitch: float, ransac: bool, rng: np.random.Generator
) -> Pose:
    """The pose from at least eight matched features, each with its rays: (features, points, 3)."""
    points = Matches(left_points.reshape(-1, 3), right_points.reshape(-1, 3), pitch)
    if not ransac:
        return _fitted(points)
    middle = left_points.shape[1] // 2
    centres = Matches(left_points[:, middle], right_points[:, middle], pitch)
    samples = (rng.choice(len(centres), 8, replace=False) for _ in range(_SAMPLES))
    nodes_at = rng.integers(left_points.shape[1], size=(_SAMPLES, 8))
    poses = [
        _smaller_rotation(points[sample * left_points.shape[1] + node])
        for sample, node in zip(samples, nodes_at, strict=True)
    ]
    rotations, directions = np.array([pose.R for pose in poses]), np.array([pose.t for pose in poses])
    errors, _ = sampson_errors(rotations, directions, centres.left, centres.right)
    best = with_cheirality(poses[np.square(np.minimum(errors, points.pitch)).sum(axis=1).argmin()], centres)
    inliers = inliers_of(best, points)
    return _fitted(inliers) if len(inliers) >= MIN_MATCHES else best


def _atom_points(
    pair: StereoPair, dictionary: Dictionary, size: int, patches: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    pitch = dictionary.pitch
    frames = sample_frames(pair.left.image, _SPACING * pitch)
    windows = [
        sample_windows(view.image.level(round(np.pi / pitch)), frames, size + 2 * MARGIN, pitch)
        for view in (pair.left, pair.right)
    ]
    textured = np.flatnonzero(np.minimum(*map(contrast, windows)) > FLAT_BELOW)
    chosen = rng.permutation(textured)[:patches]
    left, right = (
        matching_pursuit(
            whiten(side[chosen]), scales, pitch, dictionary.orientations, dictionary.function, ATOMS_PER_PATCH
        ).rotated(frames[chosen, None])
        for scales, side in zip((dictionary.left, dictionary.right), windows, strict=True)
    )
    return matched_points(left, right, size * pitch)


def matched_points(left: Atom, right: Atom, width: float) -> tuple[Array, Array]:
    """The nodes of the atoms, (patches, atoms), that are most alike in patches `width` radians wide."""
    cost = _dissimilarity(left[:, :, None], right[:, None, :], width)
    mutual = (cost == cost.min(axis=1, keepdims=True)) & (cost == cost.min(axis=2, keepdims=True))
    patch, ours, theirs = np.nonzero(mutual & (cost < _MAX_DISSIMILARITY))
    left, right = left[patch, ours], right[patch, theirs]
    # Q takes each node of an atom to the same node of its match.
    return nodes(left), nodes(facing(left, right, np.eye(3)))


def _dissimilarity(left: Atom, right: Atom, width: float) -> Array:
    """Zero for atoms of one shape, sign and place; a bright ridge never matches a dark one."""
    stretch = np.abs(np.log(left.alpha / right.alpha)) + np.abs(np.log(left.beta / right.beta))
    angle = np.arccos(np.minimum(np.abs(dot(left.across, right.across)), 1))
    cost = stretch / 2 + angle + 2 * angle_between(left.ray, right.ray) / width
    return np.where(left.coefficient * right.coefficient > 0, cost, np.inf)


def _fitted(points: Matches) -> Pose:
    """Of the four poses with the best E, the one with the smaller rotation that has the scene in front."""
    return with_cheirality(_smaller_rotation(points), Matches(points.left, points.right, np.pi))


def _smaller_rotation(points: Matches) -> Pose:
    constraints = (points.right[:, :, None] * points.left[:, None, :]).reshape(-1, 9).astype(float)
    least_squares = np.linalg.eigh(constraints.T @ constraints).eigenvectors[:, 0].reshape(3, 3)
    first, second, translation = cv2.decomposeEssentialMat(least_squares.copy())
    return Pose(max(first, second, key=np.trace), translation)
