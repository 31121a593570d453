"""The pose of a pair from its images alone."""

from stereoviz.errors import NoAnswerError, require_range
from stereoviz.geometry.pose import Pose
from stereoviz.matching.centres import verified_centres
from stereoviz.matching.pose.features import Matches, seen_share, working_rows
from stereoviz.matching.pose.fitting import Fit, fit_matches, moving, require_texture
from stereoviz.matching.pose.ransac import LEAST_MATCHES
from stereoviz.matching.pose.refine import refined
from stereoviz.matching.pose.result import PoseEstimate
from stereoviz.matching.pose.sift import sift_match_steps
from stereoviz.matching.pose.support import inliers_of, support_of
from stereoviz.matching.settings import MAX_SEED, PoseMethod, require_choice
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.pair import StereoPair

FEATURES_RANGE = (LEAST_MATCHES, 20_000)
_SPACINGS = (10, 5)


def estimate_pose_steps(
    pair: StereoPair,
    method: PoseMethod = "auto",
    *,
    features: int | None = None,
    ransac: bool = True,
    seed: int = 0,
) -> Job[PoseEstimate]:
    """Estimate `right_from_left`, with |t| = 1 or 0. `features` limits the features of each image."""
    require_choice("pose method", method, PoseMethod)
    require_range("The seed", seed, 0, MAX_SEED)
    if features is not None:
        require_range("The number of features", features, *FEATURES_RANGE)
    yield Progress(0.0, "Estimating the pose")
    rows = working_rows(pair)
    require_texture(pair, rows)
    matches = yield from as_part(sift_match_steps(pair, rows, features), 0.0, 0.5)
    fit = fit_matches(pair, matches, seed)
    if not fit.significant:
        raise NoAnswerError(f"No pose fits {pair.names}: they seem unrelated.")
    pose = fit.pose
    if method == "auto":
        pose = yield from as_part(_polish_steps(pair, fit, rows), 0.5, 1.0, "Refining the pose")
    support = support_of(pose, fit.matches, seen_share(pair.left.image))
    yield Progress(1.0, "Estimated the pose", PoseEstimate(pose, method, support))


def _polish_steps(pair: StereoPair, fit: Fit, rows: int) -> Job[Pose]:
    pose = fit.pose
    for turn, spacing in enumerate(_SPACINGS):
        job = verified_centres(pair.with_pose(pose), rows, spacing=spacing)
        left, right = yield from as_part(job, turn / len(_SPACINGS), (turn + 1) / len(_SPACINGS))
        centres = Matches(left, right, fit.matches.pitch)
        pose = refined(pose, centres if fit.still_counts else moving(centres))
    kept = len(inliers_of(pose, fit.matches)) >= 0.8 * fit.support.inliers
    yield Progress(1.0, "Refining the pose", pose if kept else fit.pose)
