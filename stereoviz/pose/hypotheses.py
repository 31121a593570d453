"""Rival poses from feature matches. The largest consensus is wrong when clouds or a carpet hold most."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import cv2
import numpy as np

from stereoviz import parallel
from stereoviz.geometry.matches import INLIER_WITHIN, Matches, match_errors
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.pose_refinement import refined
from stereoviz.pose.inliers import coverage, inliers_of, main_plane
from stereoviz.pose.ransac import MIN_MATCHES, robust_pose, robust_rotation
from stereoviz.pose.scene import Scene

_MAX_FALSE_ALARMS = 1e-2
_SHUFFLES = 20
_MAX_REFITS = 3
# A pose has no rival worth seeking if it has these shares of the matches, of the view, and of the view off
# its main plane. A pure rotation has no depth to show, so it needs more of the matches.
_DOMINANT_INLIERS, _DOMINANT_COVERAGE, _DOMINANT_OFF_PLANE = 0.6, 0.25, 0.12
_DOMINANT_ROTATION_INLIERS = 0.9
_MOSTLY_PLANAR = 0.7
# The error, in pixels, below which a match counts for one pose and is left out when fitting the next.
_EXPLAINED_WITHIN = 2.0


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """`significant` says that more matches agree than by chance; `dominant`, that it has no rival."""

    pose: Pose
    significant: bool
    dominant: bool = False


def hypotheses(scene: Scene, matches: Matches, seed: int) -> Iterator[Hypothesis]:
    """The likeliest first. Some may be the same pose."""
    rng = np.random.default_rng(seed)
    ground = matches[~scene.may_be_sky(matches.left)]
    if len(ground) < 2 * MIN_MATCHES:
        ground = matches
    if len(ground) < MIN_MATCHES:
        return
    first = _fitted(ground, rng)
    simpler = _without_moving_objects(first.pose, ground, rng)
    if first.significant and not simpler and _is_dominant(first.pose, ground, scene.seen):
        yield Hypothesis(first.pose, True, dominant=True)
        return
    yield from (*simpler, first, *_homography_poses(first, ground))
    if len(ground) < len(matches):
        yield _fitted(matches, rng)
    last, rest = first, ground
    for _ in range(_MAX_REFITS):
        rest = rest[match_errors(last.pose, rest.left, rest.right) > _EXPLAINED_WITHIN * rest.pitch]
        if len(rest) < MIN_MATCHES:
            return
        # A repeating floor gives the right rotation with a wrong translation.
        last = _fitted(rest, rng, first.pose if first.significant else None)
        yield last
        if not last.significant:
            return


def same_pose(first: Pose, second: Pose, within: float) -> bool:
    return first.status == second.status and max(pose_difference(first, second)) < within


@parallel.serial_blas()
def _fitted(matches: Matches, rng: np.random.Generator, likely: Pose | None = None) -> Hypothesis:
    pose = robust_pose(matches, rng, likely)
    inliers = len(inliers_of(pose, matches))
    significant = inliers >= MIN_MATCHES and _false_alarms(pose, matches, inliers, rng) < _MAX_FALSE_ALARMS
    return Hypothesis(pose, bool(significant))


def _false_alarms(pose: Pose, matches: Matches, inliers: int, rng: np.random.Generator) -> float:
    """How many poses with as many inliers are expected if left and right rays have nothing in common."""
    left, right = np.tile(matches.left, (_SHUFFLES, 1)), np.tile(matches.right, (_SHUFFLES, 1))
    by_chance = len(inliers_of(pose, Matches(left, rng.permutation(right), matches.pitch)))
    # A shuffle keeps one true match on average.
    chance = max((by_chance - _SHUFFLES * inliers / len(matches)) / len(left), INLIER_WITHIN * matches.pitch)
    sample = 2 if pose.rotation_only else 5
    return comb(len(matches), sample) * _binomial_tail(inliers - sample, len(matches) - sample, chance)


def _binomial_tail(successes: int, trials: int, chance: float) -> float:
    """The probability of at least this number of `successes`."""
    counts, chance = np.arange(1, trials + 1), min(chance, 0.999)
    ratios = (trials - counts + 1) / counts * chance / (1 - chance)
    return float(np.exp(trials * np.log1p(-chance) + np.cumsum(np.log(ratios)))[successes - 1 :].sum())


def _is_dominant(pose: Pose, matches: Matches, seen: float) -> bool:
    inliers = inliers_of(pose, matches)
    if len(inliers) < _DOMINANT_INLIERS * len(matches) or coverage(inliers.left, seen) < _DOMINANT_COVERAGE:
        return False
    if pose.rotation_only:
        return len(inliers) >= _DOMINANT_ROTATION_INLIERS * len(matches)
    off_plane = inliers[~main_plane(pose, inliers)[1]]
    outvoted = len(off_plane) < len(matches) - len(inliers)
    return not outvoted and coverage(off_plane.left, seen) >= _DOMINANT_OFF_PLANE


def _without_moving_objects(pose: Pose, matches: Matches, rng: np.random.Generator) -> list[Hypothesis]:
    """A pure rotation, if the translation rests on a minority of matches, which may lie on passers-by."""
    if pose.rotation_only:
        return []
    static = match_errors(robust_rotation(matches, rng), matches.left, matches.right) < matches.pitch
    displaced = ~static & (match_errors(pose, matches.left, matches.right) < INLIER_WITHIN * matches.pitch)
    if static.sum() < max(displaced.sum(), MIN_MATCHES):
        return []
    rest = _fitted(matches[static], rng)
    return [rest] if rest.pose.rotation_only else []


def _homography_poses(hypothesis: Hypothesis, matches: Matches) -> list[Hypothesis]:
    """A plane's homography decomposes into two poses. Both pass cheirality unless it fills a wide view."""
    pose = hypothesis.pose
    if pose.rotation_only or not hypothesis.significant:
        return []
    inliers = inliers_of(pose, matches)
    plane, on_plane = main_plane(pose, inliers)
    if on_plane.mean() < _MOSTLY_PLANAR:
        return []
    _, rotations, translations, _ = cv2.decomposeHomographyMat(pose.R + np.outer(pose.t, plane), np.eye(3))
    poses = [Pose(R, t) for R, t in zip(rotations, translations, strict=True) if np.isfinite(R + t).all()]
    return [
        Hypothesis(refined(each, inliers[on_plane]), True)
        for each in poses
        if not each.rotation_only and len(inliers_of(each, inliers[on_plane])) > 0.9 * on_plane.sum()
    ]
