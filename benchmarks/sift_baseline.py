"""The baseline: RootSIFT on the panoramas, a mutual ratio test, five-point RANSAC and robust refinement.

It shares no code with the product's pose estimation.
"""

import cv2
import numpy as np
import poselib
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from stereoviz.errors import NoAnswerError
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import dot, unit
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage, resize_mask
from stereoviz.sphere.pair import StereoPair

CONTRAST_THRESHOLD = 0.01
RATIO = 0.8
INLIER_WITHIN = np.radians(0.25)
_LOSS_SCALE = np.radians(0.05)
_MIN_SAMPLES, _MAX_SAMPLES = 200, 5000


def sift_matches(pair: StereoPair, rows: int = 512) -> tuple[Array, Array]:
    """The left and right rays of the matches that pass the ratio test and are each other's nearest."""
    (left_rays, left), (right_rays, right) = (_features(view.image, rows) for view in (pair.left, pair.right))
    if min(len(left), len(right)) < 2:
        return left_rays[:0], right_rays[:0]
    scores, rows_of_left = left @ right.T, np.arange(len(left))
    best, best_back = scores.argmax(axis=1), scores.max(axis=0)
    score = scores[rows_of_left, best]
    scores[rows_of_left, best] = -1
    kept = (1 - score < RATIO**2 * (1 - scores.max(axis=1))) & (score >= best_back[best])
    return left_rays[kept], right_rays[best[kept]]


def sift_pose(pair: StereoPair, seed: int = 0) -> Pose:
    left, right = sift_matches(pair)
    if len(left) < 8:
        raise NoAnswerError("SIFT found fewer than eight matches.")
    rotation, t = _ransac(left, right, np.random.default_rng(seed))
    for _ in range(2):
        inliers = np.abs(_sampson(rotation, t, left, right)) < INLIER_WITHIN
        rotation, t = _refine(rotation, t, left[inliers], right[inliers])
    # Parallax-weighted votes choose the sign of t.
    votes = (right[inliers] - left[inliers] @ rotation.T) @ t
    return Pose(rotation, t if votes.sum() >= 0 else -t)


def _features(image: SphereImage, rows: int) -> tuple[Array, Array]:
    grey = cv2.cvtColor(image.colour, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, (2 * rows, rows), interpolation=cv2.INTER_AREA)
    mask = None if image.valid is None else resize_mask(image.valid, rows).astype(np.uint8)
    # Precise upscaling avoids a bias of a quarter of a pixel.
    detector = cv2.SIFT.create(contrastThreshold=CONTRAST_THRESHOLD, enable_precise_upscale=True)
    points, descriptors = detector.detectAndCompute(grey, mask)
    if not points:
        return np.empty((0, 3)), np.empty((0, 128), np.float32)
    rays = Equirectangular(2 * rows, rows).ray_from_pixel(np.array([point.pt for point in points]))
    return rays, np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))


def _sampson(rotation: Array, t: Array, left: Array, right: Array) -> Array:
    essential = np.array([[0, -t[2], t[1]], [t[2], 0, -t[0]], [-t[1], t[0], 0]]) @ rotation
    right_lines, left_lines = left @ essential.T, right @ essential
    squared_gradient = dot(right_lines, right_lines) + dot(left_lines, left_lines)
    return dot(right_lines, right) / np.sqrt(squared_gradient + 1e-18)


def _ransac(left: Array, right: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    best, best_cost, drawn, needed = (np.eye(3), np.array([1.0, 0, 0])), np.inf, 0, _MAX_SAMPLES
    while drawn < needed:
        drawn += 1
        sample = rng.choice(len(left), 5, replace=False)
        for solution in poselib.relpose_5pt(left[sample], right[sample]):
            errors = np.abs(_sampson(solution.R, unit(solution.t), left, right))
            cost = np.sum(np.minimum(errors, INLIER_WITHIN) ** 2)
            if cost < best_cost:
                best, best_cost = (solution.R, unit(solution.t)), cost
                all_inliers = np.clip(np.mean(errors < INLIER_WITHIN), 0.01, 0.99) ** 5
                needed = np.clip(np.log(1e-4) / np.log1p(-all_inliers), _MIN_SAMPLES, _MAX_SAMPLES)
    return best


def _refine(rotation: Array, t: Array, left: Array, right: Array) -> tuple[Array, Array]:
    tangents = np.linalg.svd(t[None])[2][1:]

    def moved(step: Array) -> tuple[Array, Array]:
        return Rotation.from_rotvec(step[:3]).as_matrix() @ rotation, unit(t + step[3:] @ tangents)

    fit = least_squares(
        lambda step: _sampson(*moved(step), left, right) / _LOSS_SCALE, np.zeros(5), loss="cauchy"
    )
    return moved(fit.x)
