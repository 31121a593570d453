"""A pose from matches of which many are false: a pure rotation, unless travel explains them better."""

import numpy as np
import poselib

from stereoviz.geometry.epipolar import epipolar_frames, parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import dot, unit
from stereoviz.matching.pose.features import Matches
from stereoviz.matching.pose.refine import best_rotations, refined
from stereoviz.matching.pose.support import INLIER_WITHIN, inliers_of, match_errors, motion_errors
from stereoviz.records import Array

LEAST_MATCHES = 8
_BATCH = 250
_LEAST_SAMPLES, _MOST_SAMPLES = 500, 10_000
_MISS_CHANCE = 1e-3
_MOST_SCORED = 500
_TRIAL_STEPS = 4
# Radians. No single match, which may be false, outvotes many.
_LARGEST_VOTE = 0.1
# Pixels. Less movement along the circles is within the bias of any detector.
_LEAST_PARALLAX = 0.05
_CLEAR_PARALLAX = 2.0


def robust_pose(matches: Matches, rng: np.random.Generator) -> Pose:
    """The best pose for at least `LEAST_MATCHES` matches, however poor."""
    scored = matches[rng.permutation(len(matches))[:_MOST_SCORED]]
    rotation = refined(_sampled_rotation(scored, rng), matches)
    motion = _sampled_motion(scored, rng)
    if motion is None:
        return rotation
    motion = refined(facing_forward(motion, matches), matches)
    motion = refined(facing_forward(motion, matches), matches)
    return motion if _shows_travel(motion, rotation, matches) else rotation


def facing_forward(pose: Pose, matches: Matches) -> Pose:
    """The pose with the sign of t that puts the scene in front of the cameras.

    Votes are weighted by parallax: far things say little, and drifting clouds say something false.
    """
    errors, parallaxes = motion_errors(pose.R[None], pose.right_epipole[None], matches.left, matches.right)
    return pose if vote(parallaxes[errors < INLIER_WITHIN * matches.pitch]) >= 0 else Pose(pose.R, -pose.t)


def vote(parallaxes: Array) -> float:
    """How strongly parallaxes speak for the direction of travel under which they were measured."""
    clipped = np.clip(parallaxes, -_LARGEST_VOTE, _LARGEST_VOTE)
    return float(clipped @ np.abs(clipped))


def _samples(rng: np.random.Generator, count: int, size: int) -> Array:
    return np.argpartition(rng.random((_BATCH, count)), size, axis=1)[:, :size]


def _gain(errors: Array, pitch: float) -> Array:
    """The number of inliers, each counted by how well it fits (MSAC)."""
    return np.maximum(1 - (errors / (INLIER_WITHIN * pitch)) ** 2, 0).sum(axis=-1)


def _sampled_rotation(matches: Matches, rng: np.random.Generator) -> Pose:
    samples = _samples(rng, len(matches), 2)
    rotations = best_rotations(matches.left[samples], matches.right[samples])
    cosines = dot(matches.left @ np.swapaxes(rotations, 1, 2), matches.right)
    return Pose(rotations[_gain(np.sqrt(np.abs(1 - cosines)), matches.pitch).argmax()], np.zeros(3))


def _sampled_motion(matches: Matches, rng: np.random.Generator) -> Pose | None:
    """Five-point RANSAC. The best pose of each batch is refined before it competes."""
    best, best_gain, drawn, needed = None, 0.0, 0, _MOST_SAMPLES
    while drawn < needed:
        drawn += _BATCH
        samples = _samples(rng, len(matches), 5)
        solutions = [
            solution.Rt
            for left, right in zip(matches.left[samples], matches.right[samples], strict=True)
            for solution in poselib.relpose_5pt(left, right)
        ]
        poses = np.reshape(solutions, (-1, 3, 4))
        poses = poses[np.isfinite(poses).all(axis=(1, 2))]
        if not len(poses):
            needed = min(needed, 2 * _LEAST_SAMPLES)
            continue
        rotations, directions = poses[:, :, :3], unit(poses[:, :, 3])
        errors, parallaxes = motion_errors(rotations, directions, matches.left, matches.right)
        gains = _gain(np.where(parallaxes > -matches.pitch, errors, np.pi), matches.pitch)
        winner = gains.argmax()
        if gains[winner] < 0.7 * best_gain:
            continue
        pose = refined(Pose(rotations[winner], directions[winner]), matches, _TRIAL_STEPS)
        gain = float(_gain(match_errors(pose, matches.left, matches.right), matches.pitch))
        if gain > best_gain:
            best, best_gain = pose, gain
            clean = min(gain / len(matches), 0.99) ** 5
            needed = int(np.clip(np.log(_MISS_CHANCE) / np.log1p(-clean), _LEAST_SAMPLES, _MOST_SAMPLES))
    return best


def _shows_travel(motion: Pose, rotation: Pose, matches: Matches) -> bool:
    """Whether what the best rotation leaves unexplained runs along the circles, and one way."""
    inliers = inliers_of(motion, matches)
    if len(inliers) < LEAST_MATCHES:
        return len(inliers) > 2 * len(inliers_of(rotation, matches))
    left_over = inliers.right - inliers.left @ rotation.R.T
    frames = epipolar_frames(motion, inliers.left, inliers.right)[1]
    along = np.abs(dot(left_over, frames[..., 0])) / matches.pitch
    across = np.sqrt(2) * match_errors(motion, inliers.left, inliers.right) / matches.pitch
    # Near things in a far scene; a few false matches always line up with some direction of travel.
    clear = np.sum(along > _CLEAR_PARALLAX)
    strays = len(matches) - len(inliers)
    if clear >= max(
        min(2 * LEAST_MATCHES, len(inliers) / 2), 0.02 * len(inliers), min(strays, len(inliers)) / 2
    ):
        return True
    chance = 3 / np.sqrt(len(inliers))
    forward = np.mean(parallax(motion, inliers.left, inliers.right) > 0)
    stretched = np.median(along) > max((1.2 + 2 * chance) * np.median(across), _LEAST_PARALLAX)
    return bool(stretched and forward > 0.6 + chance / 2)
