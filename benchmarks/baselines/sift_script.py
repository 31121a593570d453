"""RootSIFT, a mutual ratio test, five-point RANSAC and robust refinement, with no code from stereoviz.

As a script, it writes the pose and the inliers of two panoramas: `sift_script.py LEFT RIGHT OUTPUT.json`.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import poselib
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

CONTRAST_THRESHOLD = 0.01
RATIO = 0.8
INLIER_WITHIN = np.radians(0.25)
_LOSS_SCALE = np.radians(0.05)
_MIN_SAMPLES, _MAX_SAMPLES = 200, 5000
_FACE_MARGIN = 16

Array = np.ndarray
# Rays and descriptors.
Features = tuple[Array, Array]


def main(left_file: str, right_file: str, output: str) -> None:
    images = (cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in (left_file, right_file))
    reduced = (cv2.resize(image, (1024, 512), interpolation=cv2.INTER_AREA) for image in images)
    left, right = matches(*(panorama_features(image, None) for image in reduced))
    rotation, t, inliers = relative_pose(left, right)
    found = {"R": rotation, "t": t, "left": left[inliers], "right": right[inliers]}
    Path(output).write_text(json.dumps({name: array.tolist() for name, array in found.items()}))


def panorama_features(grey: Array, mask: Array | None) -> Features:
    points, descriptors = _root_sift(grey, mask)
    lon, down = ((points + 0.5) * np.pi / len(grey) - (np.pi, np.pi / 2)).T
    rays = np.column_stack([np.cos(down) * np.sin(lon), np.sin(down), np.cos(down) * np.cos(lon)])
    return rays, descriptors


def cube_features(grey: Array, mask: Array | None) -> Features:
    """On six perspective faces, whose centres have the panorama's resolution."""
    rows, found = len(grey), []
    focal = rows / np.pi
    steps = np.arange(-round(focal) - _FACE_MARGIN, round(focal) + _FACE_MARGIN + 1) / focal
    x, y = np.meshgrid(steps, steps)
    inside = (np.maximum(abs(x), abs(y)) <= 1).astype(np.uint8)
    angles = [(0, 0), (90, 0), (180, 0), (270, 0), (0, 90), (0, -90)]
    for face in Rotation.from_euler("yx", angles, degrees=True).as_matrix():
        right, down, forward = np.moveaxis(np.dstack([x, y, np.ones_like(x)]) @ face.T, -1, 0)
        u = (focal * np.arctan2(right, forward) + rows - 0.5).astype(np.float32)
        v = (focal * np.arctan2(down, np.hypot(right, forward)) + rows / 2 - 0.5).astype(np.float32)
        image = cv2.remap(grey, u, v.clip(0, rows - 1), cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
        wanted = inside if mask is None else inside * cv2.remap(mask, u, v, cv2.INTER_NEAREST)
        points, descriptors = _root_sift(image, wanted)
        rays = np.column_stack([steps[0] + points / focal, np.ones(len(points))])
        found.append((_unit(rays) @ face.T, descriptors))
    rays, descriptors = (np.vstack(column) for column in zip(*found, strict=True))
    return rays, descriptors


def matches(left_features: Features, right_features: Features) -> tuple[Array, Array]:
    """The left and right rays of the matches that pass the ratio test and are each other's nearest."""
    (left_rays, left), (right_rays, right) = left_features, right_features
    if min(len(left), len(right)) < 2:
        return left_rays[:0], right_rays[:0]
    scores, rows_of_left = left @ right.T, np.arange(len(left))
    best, best_back = scores.argmax(axis=1), scores.max(axis=0)
    score = scores[rows_of_left, best]
    scores[rows_of_left, best] = -1
    kept = (1 - score < RATIO**2 * (1 - scores.max(axis=1))) & (score >= best_back[best])
    return left_rays[kept], right_rays[best[kept]]


def relative_pose(left: Array, right: Array, seed: int = 0) -> tuple[Array, Array, Array]:
    """R, t and the inliers."""
    rotation, t = _ransac(left, right, np.random.default_rng(seed))
    for _ in range(2):
        inliers = np.abs(_sampson(rotation, t, left, right)) < INLIER_WITHIN
        rotation, t = _refine(rotation, t, left[inliers], right[inliers])
    # Disparity-weighted votes choose the sign of t.
    votes = (right[inliers] - left[inliers] @ rotation.T) @ t
    return rotation, t if votes.sum() >= 0 else -t, inliers


def _root_sift(grey: Array, mask: Array | None) -> tuple[Array, Array]:
    # Precise upscaling avoids a bias of a quarter of a pixel.
    detector = cv2.SIFT.create(contrastThreshold=CONTRAST_THRESHOLD, enable_precise_upscale=True)
    points, descriptors = detector.detectAndCompute(grey, mask)
    if not points:
        return np.empty((0, 2)), np.empty((0, 128), np.float32)
    roots = np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))
    return np.array([point.pt for point in points]), roots


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _sampson(rotation: Array, t: Array, left: Array, right: Array) -> Array:
    essential = np.array([[0, -t[2], t[1]], [t[2], 0, -t[0]], [-t[1], t[0], 0]]) @ rotation
    right_lines, left_lines = left @ essential.T, right @ essential
    squared_gradient = np.sum(right_lines**2 + left_lines**2, axis=1)
    return np.sum(right_lines * right, axis=1) / np.sqrt(squared_gradient + 1e-18)


def _ransac(left: Array, right: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    best, best_cost, drawn, needed = (np.eye(3), np.array([1.0, 0, 0])), np.inf, 0, _MAX_SAMPLES
    while drawn < needed:
        drawn += 1
        sample = rng.choice(len(left), 5, replace=False)
        for solution in poselib.relpose_5pt(left[sample], right[sample]):
            errors = np.abs(_sampson(solution.R, _unit(solution.t), left, right))
            cost = np.sum(np.minimum(errors, INLIER_WITHIN) ** 2)
            if cost < best_cost:
                best, best_cost = (solution.R, _unit(solution.t)), cost
                all_inliers = np.clip(np.mean(errors < INLIER_WITHIN), 0.01, 0.99) ** 5
                needed = np.clip(np.log(1e-4) / np.log1p(-all_inliers), _MIN_SAMPLES, _MAX_SAMPLES)
    return best


def _refine(rotation: Array, t: Array, left: Array, right: Array) -> tuple[Array, Array]:
    tangents = np.linalg.svd(t[None])[2][1:]

    def moved(step: Array) -> tuple[Array, Array]:
        return Rotation.from_rotvec(step[:3]).as_matrix() @ rotation, _unit(t + step[3:] @ tangents)

    fit = least_squares(
        lambda step: _sampson(*moved(step), left, right) / _LOSS_SCALE, np.zeros(5), loss="cauchy"
    )
    return moved(fit.x)


if __name__ == "__main__":
    main(*sys.argv[1:])
