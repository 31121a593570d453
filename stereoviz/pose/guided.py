"""Verified centres as evidence on a pose: dense and precise, but found with the pose's own help."""

import numpy as np

from stereoviz.geometry.matches import Matches
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.pose_refinement import refined
from stereoviz.geometry.rays import upright_frame
from stereoviz.matching.pairs import Verdict
from stereoviz.matching.placement import SPACING, guiding_surface, place
from stereoviz.matching.settings import MatchSettings
from stereoviz.matching.verification import verify_windows
from stereoviz.pose.features import seen_share
from stereoviz.pose.inliers import coverage, inliers_of
from stereoviz.pose.select import NO_MOTION, Fit, moving
from stereoviz.progress import Job, Progress, as_part, finish
from stereoviz.records import Array
from stereoviz.sphere.alignment import align
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.sampling import sample_windows

# Different rooms with one sign in common reach about 0.03, and true pairs over 0.3.
MIN_EXPLAINED = 0.15

_STAGE = "Refining the pose"
# Pixels between centres, round by round. The last round runs only if the pose still moves.
_SPACINGS = (10, 4, 4)
_SETTLED = 0.5
_MIN_KEPT = 0.8
_SPARSE = 10


def sparse_centres(pair: StereoPair, pose: Pose, rows: int) -> Matches:
    """A few hundred centres at half of `rows` rows, in some hundredths of a second."""
    left, right = finish(verified_centres(pair.with_pose(pose), rows // 2, spacing=_SPARSE))
    return Matches(left, right, np.pi / (rows // 2))


def explained_share(pair: StereoPair, pose: Pose, rows: int) -> float:
    """How much of the textured part of both views' overlap has partners where the pose puts them.

    A sign or a poster that hangs in two different rooms gives a valid pose, which explains nothing else.
    """
    seen = seen_share(pair)
    textured = sparse_centres(StereoPair(pair.left, pair.left), NO_MOTION, rows).left
    partners = sample_windows(pair.right.image.level(rows), pose.R @ upright_frame(textured), 1)
    possible = coverage(textured[np.isfinite(partners[:, 0])], seen)
    found = inliers_of(pose, sparse_centres(pair, pose, rows))
    found = Matches(found.left, found.right, np.pi / rows)
    return coverage(moving(found).left, seen) / possible if possible else 0.0


def polish_steps(pair: StereoPair, fit: Fit) -> Job[Pose]:
    """Alternate verified centres and refinement."""
    pose, pitch = fit.pose, fit.matches.pitch
    for angle, spacing in enumerate(_SPACINGS):
        job = verified_centres(pair.with_pose(pose), fit.matches.rows, spacing=spacing)
        left, right = yield from as_part(job, angle / len(_SPACINGS), (angle + 1) / len(_SPACINGS), _STAGE)
        centres = Matches(left, right, pitch)
        last, pose = pose, refined(pose, centres if fit.still_counts else moving(centres))
        if angle and max(pose_difference(pose, last)) < _SETTLED * pitch:
            break
    # Verified centres agree with any start, so the matches found without it have the last word.
    kept = len(inliers_of(pose, fit.matches)) >= _MIN_KEPT * fit.support.inliers
    yield Progress(1.0, _STAGE, pose if kept else fit.pose)


_STAGE = "Checking patches along their circles"
# Along a plain edge the alignment stays where the pose put it, which would only confirm that pose.
_MIN_SHARPNESS_ACROSS = 0.04


def verified_centres(pair: StereoPair, rows: int = 512, spacing: int = SPACING) -> Job[tuple[Array, Array]]:
    """Left and right rays. The right ones are where the texture puts them, on the circle or not."""

    surface = yield from guiding_surface(pair, MatchSettings(rows=max(rows // 2, 64)), 0.8)
    places = place(pair, surface, rows, spacing)
    aligned = align(pair, rows, places.left_frames[..., 2], places.right_frames[..., 2], places.planes)
    left_rays = places.left_frames[..., 2]
    verdict = verify_windows(pair.known_pose, left_rays, places.right_frames[..., 2], aligned)
    kept = np.flatnonzero((verdict == Verdict.VERIFIED) & (aligned.across > _MIN_SHARPNESS_ACROSS))
    yield Progress(1.0, _STAGE, (left_rays[kept], aligned.ray[kept]))
