"""Verified centres as evidence on a pose: dense and precise, but found with the pose's own help."""

import numpy as np

from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.rays import upright_frame
from stereoviz.matching.centres import verified_centres
from stereoviz.matching.pose.features import Matches, seen_share
from stereoviz.matching.pose.fitting import NO_MOTION, Fit, moving
from stereoviz.matching.pose.refine import refined
from stereoviz.matching.pose.support import coverage, inliers_of
from stereoviz.progress import Job, Progress, as_part, finish
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.sampling import sample_windows

# Different rooms with one sign in common reach about 0.03, and true pairs over 0.3.
LEAST_EXPLAINED = 0.15

_STAGE = "Refining the pose"
# Pixels between centres, round by round. The last round runs only if the pose still moves.
_SPACINGS = (10, 4, 4)
_SETTLED = 0.5
_LEAST_KEPT = 0.8
_SPARSE = 10


def sparse_centres(pair: StereoPair, pose: Pose, rows: int) -> Matches:
    """A few hundred centres at half of `rows` rows, in some hundredths of a second."""
    left, right = finish(verified_centres(pair.with_pose(pose), rows // 2, spacing=_SPARSE))
    return Matches(left, right, np.pi / (rows // 2))


def explained_share(pair: StereoPair, pose: Pose, rows: int) -> float:
    """How much of the textured part of both views' overlap has partners where the pose puts them.

    A sign or a poster that hangs in two different rooms gives a sound pose, which explains nothing else.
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
    for turn, spacing in enumerate(_SPACINGS):
        job = verified_centres(pair.with_pose(pose), fit.matches.rows, spacing=spacing)
        left, right = yield from as_part(job, turn / len(_SPACINGS), (turn + 1) / len(_SPACINGS), _STAGE)
        centres = Matches(left, right, pitch)
        last, pose = pose, refined(pose, centres if fit.still_counts else moving(centres))
        if turn and max(pose_difference(pose, last)) < _SETTLED * pitch:
            break
    # Verified centres agree with any start, so the matches found without it have the last word.
    kept = len(inliers_of(pose, fit.matches)) >= _LEAST_KEPT * fit.support.inliers
    yield Progress(1.0, _STAGE, pose if kept else fit.pose)
