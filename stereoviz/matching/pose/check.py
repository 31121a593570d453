"""Whether a given pose agrees with the images.

A sparse guided search at a coarse level clears a sound pose quickly. Only a pose that it leaves in doubt is
judged by matches found without it.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stereoviz.errors import NoAnswerError
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.matching.centres import verified_centres
from stereoviz.matching.pose.estimate import fit_steps
from stereoviz.matching.pose.features import Matches, seen_share, working_rows
from stereoviz.matching.pose.support import inliers_of, support_of
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.pair import StereoPair

_STAGE = "Checking the pose"
_SPACING = 10
_LEAST_COVERAGE = 0.15
# A wrong pose still verifies a few patches; the right one must verify so many times more.
_LEAD = 2.0
# Pixels of the coarse level.
_LARGEST_MEDIAN = 0.25
# A calibration may be this many pixels out, and keep this share of the matches, without a warning.
_TOLERANCE = 1.5
_LEAST_SHARE = 0.6


@dataclass(frozen=True)
class PoseCheck:
    """`warning` is None if the pose fits, or if the images cannot tell."""

    warning: str | None = None
    inverse_fits: bool = False


def check_pose_steps(pair: StereoPair, seed: int = 0) -> Job[PoseCheck]:
    yield Progress(0.0, _STAGE)
    if (yield from as_part(_plainly_fits_steps(pair), 0.0, 0.2, _STAGE)):
        yield Progress(1.0, _STAGE, PoseCheck())
        return
    try:
        fit = yield from as_part(fit_steps(pair, "auto", None, seed), 0.2, 1.0, _STAGE)
    except NoAnswerError:
        yield Progress(1.0, _STAGE, PoseCheck())
        return
    yield Progress(1.0, _STAGE, _judged(pair.known_pose, fit.pose, fit.matches))


def _plainly_fits_steps(pair: StereoPair) -> Job[bool]:
    pose, rows = pair.known_pose, working_rows(pair) // 2

    def centres(pose: Pose, start: float) -> Generator[Progress[Any], None, Matches]:
        job = verified_centres(pair.with_pose(pose), rows, spacing=_SPACING)
        left, right = yield from as_part(job, start, start + 0.5)
        return Matches(left, right, np.pi / rows)

    found = yield from centres(pose, 0.0)
    support = support_of(pose, found, seen_share(pair.left.image))
    fits = support.coverage >= _LEAST_COVERAGE and support.median_error < _LARGEST_MEDIAN * found.pitch
    if fits and not pose.rotation_only:
        # Far things, and things fixed to the camera, fit either direction of travel.
        fits = len(found) > _LEAD * len((yield from centres(Pose(pose.R, -pose.t), 0.5)))
    elif fits:
        fits = (
            support.coverage >= 2 * _LEAST_COVERAGE
            and support.median_error < _LARGEST_MEDIAN * found.pitch / 2
        )
    yield Progress(1.0, _STAGE, fits)


def _judged(given: Pose, estimate: Pose, matches: Matches) -> PoseCheck:
    matches = Matches(matches.left, matches.right, _TOLERANCE * matches.pitch)
    best = len(inliers_of(estimate, matches))

    def share(pose: Pose) -> float:
        return len(inliers_of(pose, matches)) / best

    def fits(pose: Pose) -> bool:
        # With little parallax most matches agree with either direction of travel.
        backwards = not (pose.rotation_only or estimate.rotation_only) and pose.t @ estimate.t < 0
        return share(pose) >= _LEAST_SHARE and not backwards

    if fits(given):
        return PoseCheck()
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
    turn, travel = np.degrees(pose_difference(given, estimate))
    if given.rotation_only != estimate.rotation_only:
        heading = "they show " + ("no translation" if estimate.rotation_only else "a translation")
    else:
        heading = "" if given.rotation_only else f"its direction of travel {travel:.1f}°"
    return PoseCheck(
        f"{problem}: its rotation is {turn:.1f}° from theirs{heading and ', and '}{heading}. "
        "Correct it, or leave it out to have it estimated."
    )
