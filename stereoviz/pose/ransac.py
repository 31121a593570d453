"""A pose from matches of which many are false: a pure rotation, unless translation explains them better."""

import numpy as np

from stereoviz.geometry.epipolar import epipolar_frames, parallax
from stereoviz.geometry.matches import INLIER_WITHIN, Matches, match_errors, sampson_errors
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.pose_refinement import best_rotations, refined
from stereoviz.geometry.rays import dot, unit
from stereoviz.pose.five_point import five_point_poses
from stereoviz.pose.inliers import inliers_of
from stereoviz.records import Array

MIN_MATCHES = 8
_BATCH = 250
_MIN_SAMPLES, _MAX_SAMPLES = 500, 10_000
_FAILURE_PROBABILITY = 1e-3
_MAX_SCORED = 500
_LOCAL_STEPS = 4
# The largest parallax that counts in a cheirality vote, in radians, so that one outlier cannot outvote many.
_LARGEST_VOTE = 0.1
# The least median disparity of a translation, in pixels. Less is within the bias of any detector.
_MIN_PARALLAX = 0.05
_CLEAR_PARALLAX = 2.0


def robust_pose(matches: Matches, rng: np.random.Generator, likely: Pose | None = None) -> Pose:
    """The best pose for at least `MIN_MATCHES` matches, however poor. A `likely` rotation is tried too."""
    scored = matches[rng.permutation(len(matches))[:_MAX_SCORED]]
    rotation = refined(_sampled_rotation(scored, rng), matches)
    motion = _sampled_motion(scored, [rotation, *([Pose(likely.R, np.zeros(3))] * 3 if likely else [])], rng)
    if motion is None:
        return rotation
    motion = refined(with_cheirality(motion, matches), matches)
    motion = refined(with_cheirality(motion, matches), matches)
    return motion if _shows_translation(motion, rotation, matches) else rotation


def robust_rotation(matches: Matches, rng: np.random.Generator) -> Pose:
    return refined(_sampled_rotation(matches[rng.permutation(len(matches))[:_MAX_SCORED]], rng), matches)


def with_cheirality(pose: Pose, matches: Matches) -> Pose:
    """The pose with the sign of t that puts the scene in front of the cameras.

    Votes are weighted by parallax: far things say little, and drifting clouds say something false.
    """
    errors, parallaxes = sampson_errors(pose.R[None], pose.right_epipole[None], matches.left, matches.right)
    return pose if _vote(parallaxes[errors < INLIER_WITHIN * matches.pitch]) >= 0 else Pose(pose.R, -pose.t)


def _vote(parallaxes: Array) -> float:
    """How strongly parallaxes speak for the translation direction under which they were measured."""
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


def _sampled_motion(matches: Matches, known: list[Pose], rng: np.random.Generator) -> Pose | None:
    """RANSAC. The best pose of each batch is refined before it competes."""
    best, best_gain, drawn, needed = None, 0.0, 0, 2 * _MIN_SAMPLES
    while drawn < needed:
        poses = _five_point_poses(matches, rng)
        if not drawn:
            poses = np.vstack([poses, *(_two_point_poses(matches, rotation, rng) for rotation in known)])
        drawn += _BATCH
        poses = poses[np.isfinite(poses).all(axis=(1, 2)) & poses[:, :, 3].any(axis=1)]
        if not len(poses):
            continue
        rotations, directions = poses[:, :, :3], unit(poses[:, :, 3])
        errors, parallaxes = sampson_errors(rotations, directions, matches.left, matches.right)
        gains = _gain(np.where(parallaxes > -matches.pitch, errors, np.pi), matches.pitch)
        winner = gains.argmax()
        if gains[winner] < 0.7 * best_gain:
            continue
        pose = refined(Pose(rotations[winner], directions[winner]), matches, _LOCAL_STEPS)
        gain = float(_gain(match_errors(pose, matches.left, matches.right), matches.pitch))
        if gain > best_gain:
            best, best_gain = pose, gain
            clean = np.clip(gain / len(matches), 0.01, 0.99) ** 5
            needed = int(np.clip(np.log(_FAILURE_PROBABILITY) / np.log1p(-clean), _MIN_SAMPLES, _MAX_SAMPLES))
    return best


def _five_point_poses(matches: Matches, rng: np.random.Generator) -> Array:
    samples = _samples(rng, len(matches), 5)
    return five_point_poses(matches.left[samples], matches.right[samples])


def _two_point_poses(matches: Matches, rotation: Pose, rng: np.random.Generator) -> Array:
    """In a far scene few samples of five hold two near points; those two fix t once R is known."""
    near = matches[match_errors(rotation, matches.left, matches.right) > INLIER_WITHIN * matches.pitch]
    if len(near) <= 2:
        return np.empty((0, 3, 4))
    rotated, (first, second) = near.left @ rotation.R.T, _samples(rng, len(near), 2).T
    normals = np.cross(rotated, near.right)
    directions = np.cross(normals[first], normals[second])
    directions *= np.sign(dot(directions, (near.right - rotated)[first]))[:, None]
    return np.dstack([np.tile(rotation.R, (_BATCH, 1, 1)), directions])


def _shows_translation(motion: Pose, rotation: Pose, matches: Matches) -> bool:
    """Whether the residuals of the rotation-only model show a consistent disparity."""
    inliers = inliers_of(motion, matches)
    if len(inliers) < MIN_MATCHES:
        return len(inliers) > 2 * len(inliers_of(rotation, matches))
    residuals = inliers.right - inliers.left @ rotation.R.T
    frames = epipolar_frames(motion, inliers.left, inliers.right)[1]
    along = np.abs(dot(residuals, frames[..., 0])) / matches.pitch
    across = np.sqrt(2) * match_errors(motion, inliers.left, inliers.right) / matches.pitch
    # Near things in a far scene. Some false matches always line up with a translation direction.
    by_chance = min(len(matches) - len(inliers), 2 * len(inliers)) / 4
    enough = max(min(2 * MIN_MATCHES, len(inliers) / 2), 0.02 * len(inliers), by_chance)
    if np.sum(along > _CLEAR_PARALLAX) >= enough:
        return True
    chance = 3 / np.sqrt(len(inliers))
    forward = np.mean(parallax(motion, inliers.left, inliers.right) > 0)
    stretched = np.median(along) > max((1.2 + 2 * chance) * np.median(across), _MIN_PARALLAX)
    return bool(stretched and forward > 0.6 + chance / 2)
