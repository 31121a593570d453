"""Whether a given pose agrees with the images.

A valid pose is usually accepted on its own surface, which is quick. Any other is compared with an estimate.
"""

from dataclasses import dataclass

import numpy as np

from stereoviz.errors import NoAnswerError
from stereoviz.geometry.matches import Matches, match_errors
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.pose_refinement import refined
from stereoviz.pose.dense import Evidence, evidence_steps, refined_evidence_steps
from stereoviz.pose.inliers import inliers_of
from stereoviz.pose.ransac import with_cheirality
from stereoviz.pose.result import NoPoseError
from stereoviz.pose.scene import Scene
from stereoviz.pose.select import choose_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.pair import StereoPair

_STAGE = "Checking the pose"
# The explained fractions, off the main plane or in all, at which a pose is accepted without an estimate.
_CLEAR_OFF_PLANE, _CLEAR_SHARE = 0.2, 0.8
# A calibration may be this many pixels out, and keep this share of the matches, without a warning.
_TOLERANCE = 1.5
_MIN_SHARE = 0.6
_MIN_OFF_PLANE = 50
_FEW_SAMPLES = 1000
# A pose is rough if its errors' upper quartile exceeds both this in pixels and this multiple of the best's.
_ROUGH, _ROUGH_TIMES = 0.5, 2.5


@dataclass(frozen=True)
class PoseCheck:
    """`warning` is None if the pose fits. `no_answer` is set too if the images share nothing at all."""

    warning: str | None = None
    inverse_fits: bool = False
    no_answer: str | None = None


def check_pose_steps(pair: StereoPair, seed: int = 0) -> Job[PoseCheck]:
    yield Progress(0.0, _STAGE)
    for scene, start, end in ((Scene(pair, _FEW_SAMPLES), 0.0, 0.15), (Scene(pair), 0.15, 0.2)):
        given = yield from as_part(evidence_steps(scene, pair), start, end, _STAGE)
        if _clearly_fits(given):
            yield Progress(1.0, _STAGE, PoseCheck())
            return
    try:
        choice = yield from as_part(choose_steps(scene, "auto", None, seed), 0.2, 0.9, _STAGE)
    except NoAnswerError as error:
        yield Progress(1.0, _STAGE, _without_estimate(given, error))
        return
    best = choice.evidence or (
        yield from as_part(refined_evidence_steps(scene, choice.pose), 0.9, 1.0, _STAGE)
    )
    # A wrong pose may explain one plane as well as the right one does.
    off_plane = best.explained & ~best.on_plane
    matches = best.matches[off_plane if off_plane.sum() >= _MIN_OFF_PLANE else best.explained]
    matches = matches if best.above_chance else choice.matches
    yield Progress(1.0, _STAGE, _compare_with_estimate(given.pose, best.pose, matches))


def _clearly_fits(given: Evidence) -> bool:
    pose, matches = given.pose, given.matches[given.aligned]
    if not given.confirms or (given.share < _CLEAR_SHARE and given.share_off_plane < _CLEAR_OFF_PLANE):
        return False
    forwards = pose.rotation_only or with_cheirality(pose, matches) is pose
    return forwards and not _is_rough(pose, refined(pose, matches), matches)


def _without_estimate(given: Evidence, error: NoAnswerError) -> PoseCheck:
    """Too few features may match across a wide baseline, where a pose given by hand is most needed."""
    reason = error.reason if isinstance(error, NoPoseError) else "unrelated"
    if given.confirms:
        return PoseCheck()
    doubt = f"The images do not bear out the given pose, which explains {given.share:.0%} of their texture."
    if reason == "unrelated" and not given.above_chance:
        return PoseCheck(f"{doubt} {error}", no_answer=f"{doubt} {error}")
    return PoseCheck(f"{doubt} They give no pose of their own either, so check the results with care.")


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
    ours, least = (
        np.percentile(match_errors(pose, inliers.left, inliers.right), 75) for pose in (given, estimate)
    )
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
