"""Whether a given pose agrees with the images.

A sparse guided search at a coarse level clears a valid pose quickly. Only a pose that it leaves in doubt is
judged by matches found without it.
"""

from dataclasses import dataclass

import numpy as np

from stereoviz.errors import NoAnswerError
from stereoviz.geometry.epipolar import parallax
from stereoviz.geometry.matches import Matches, match_errors
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.pose.estimate import fit_steps
from stereoviz.pose.features import seen_share, working_rows
from stereoviz.pose.guided import MIN_EXPLAINED, explained_share, sparse_centres
from stereoviz.pose.inliers import inliers_of, support_of
from stereoviz.pose.ransac import vote
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.pair import StereoPair

_STAGE = "Checking the pose"
_MIN_COVERAGE, _MIN_ROTATION_COVERAGE = 0.15, 0.5
# The votes for the translation direction must be so many times those for its reverse.
_LEAD = 2.0
# Pixels of the coarse level.
_LARGEST_MEDIAN = 0.2
# A calibration may be this many pixels out, and keep this share of the matches, without a warning.
_TOLERANCE = 1.5
_MIN_SHARE = 0.6
# A pose whose median error is over so many pixels, and so many times the estimate's, is rough.
_ROUGH, _ROUGH_TIMES = 0.4, 3.0
# Any pose explains under 0.01 of two unrelated images.
_EXPLAINED_BY_CHANCE = 0.02


@dataclass(frozen=True)
class PoseCheck:
    """`warning` is None if the pose fits. `no_answer` is set too if the images share nothing at all."""

    warning: str | None = None
    inverse_fits: bool = False
    no_answer: str | None = None


def check_pose_steps(pair: StereoPair, seed: int = 0) -> Job[PoseCheck]:
    yield Progress(0.0, _STAGE)
    if _plainly_fits(pair):
        yield Progress(1.0, _STAGE, PoseCheck())
        return
    try:
        fit = yield from as_part(fit_steps(pair, "auto", None, seed), 0.2, 1.0, _STAGE)
    except NoAnswerError as error:
        # Too few features may match across a wide baseline, where a pose given by hand is most needed.
        explained = explained_share(pair, pair.known_pose, working_rows(pair))
        doubt = f"The images do not bear out the given pose. {error}" if explained < MIN_EXPLAINED else None
        no_answer = doubt if explained < _EXPLAINED_BY_CHANCE else None
        yield Progress(1.0, _STAGE, PoseCheck(doubt, no_answer=no_answer))
        return
    yield Progress(1.0, _STAGE, _compare_with_estimate(pair.known_pose, fit.pose, fit.matches))


def _plainly_fits(pair: StereoPair) -> bool:
    pose, rows = pair.known_pose, working_rows(pair)
    found = sparse_centres(pair, pose, rows)
    support = support_of(pose, found, seen_share(pair))
    if support.median_error > _LARGEST_MEDIAN * found.pitch or support.coverage < _MIN_COVERAGE:
        return False
    if pose.rotation_only:
        # The far part of any scene fits a pure rotation, and a tripod fits no motion.
        return support.coverage >= _MIN_ROTATION_COVERAGE
    reverse = Pose(pose.R, -pose.t)
    rivals = sparse_centres(pair, reverse, rows)
    return _precise_vote(pose, found) > _LEAD * max(
        _precise_vote(reverse, rivals), found.pitch**2 * len(found) / 16
    )


def _precise_vote(pose: Pose, centres: Matches) -> float:
    """Clouds seldom drift exactly along the circles."""
    precise = inliers_of(pose, Matches(centres.left, centres.right, _LARGEST_MEDIAN * centres.pitch / 2))
    return vote(parallax(pose, precise.left, precise.right))


def _compare_with_estimate(given: Pose, estimate: Pose, matches: Matches) -> PoseCheck:
    rough = _is_rough(given, estimate, matches)
    matches = Matches(matches.left, matches.right, _TOLERANCE * matches.pitch)
    best = len(inliers_of(estimate, matches))

    def share(pose: Pose) -> float:
        return len(inliers_of(pose, matches)) / best

    def fits(pose: Pose) -> bool:
        # With little parallax most matches agree with either translation direction.
        backwards = not (pose.rotation_only or estimate.rotation_only) and pose.t @ estimate.t < 0
        return share(pose) >= _MIN_SHARE and not backwards

    if fits(given):
        if not rough:
            return PoseCheck()
        return PoseCheck(f"The given pose fits the images only roughly: {_how_far_off(given, estimate)}")
    problem = "The given pose disagrees with the images"
    if fits(given.inverse()):
        return PoseCheck(
            f"{problem}, but its inverse fits them. A pose must be right_from_left, X_right = R X_left + t: "
            "invert it, or swap the images.",
            inverse_fits=True,
        )
    if fits(Pose(given.R, -given.t)):
        return PoseCheck(
            f"{problem}, but fits them with the sign of t reversed. It must obey X_right = R X_left + t."
        )
    return PoseCheck(f"{problem}: {_how_far_off(given, estimate)}")


def _is_rough(given: Pose, estimate: Pose, matches: Matches) -> bool:
    """A pose a degree off still finds true pairs, but their depths are wrong by many standard deviations."""
    inliers = inliers_of(estimate, matches)
    ours, least = (np.median(match_errors(pose, inliers.left, inliers.right)) for pose in (given, estimate))
    return bool(ours > max(_ROUGH * matches.pitch, _ROUGH_TIMES * least))


def _how_far_off(given: Pose, estimate: Pose) -> str:
    angle, translation = np.degrees(pose_difference(given, estimate))
    if given.rotation_only != estimate.rotation_only:
        heading = "they show " + ("no translation" if estimate.rotation_only else "a translation")
    else:
        heading = "" if given.rotation_only else f"its translation direction {translation:.1f}°"
    return (
        f"its rotation is {angle:.1f}° from theirs{heading and ', and '}{heading}. "
        "Correct it, or leave it out to have it estimated."
    )
