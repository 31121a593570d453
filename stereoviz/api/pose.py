"""A pair's pose: estimated if it is missing, and checked against the images if it is given."""

from collections.abc import Callable, Generator
from typing import Any, TypeVar

from stereoviz import parallel
from stereoviz.api.reporting import finish_with_warnings
from stereoviz.errors import MAX_SEED, NoAnswerError, require_type, whole_number
from stereoviz.pose.result import PoseEstimate, PoseMethod
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair

T = TypeVar("T")

# The fraction of the sphere in a 4:3 view that is about 90° across, and the cosine of about 25°.
_NARROW_COVERAGE = 0.14
_SIDEWAYS = 0.9
_REVERSED = (
    "the right camera comes out to the left of the left one. If the photographs are in the right order, a "
    "stereo camera has shifted them, and near and far are exchanged: give its calibration."
)


def require_pair(pair: object) -> None:
    require_type("A pair", pair, StereoPair, "pairs from stereoviz.open_pair")


def after_pose_steps(
    pair: StereoPair, seed: int, job: Callable[[StereoPair], Job[T]]
) -> Generator[Progress[Any], None, tuple[StereoPair, T]]:
    """The image pair with a pose, and the result of `job` on it. A given pose is checked while that runs."""
    if pair.pose is None:
        pair = yield from as_part(posed_steps(pair, seed), 0.0, 0.4)
        return pair, (yield from as_part(job(pair), 0.4, 1.0))
    with parallel.running_ahead(job(pair)) as records:
        yield from as_part(posed_steps(pair, seed), 0.0, 0.2)
        return pair, (yield from as_part(records, 0.2, 1.0))


def posed_steps(pair: StereoPair, seed: int = 0) -> Job[StereoPair]:
    """The pair with a pose. An estimate comes with a notice, and a given pose that is off with a warning.

    Unrelated or blank images raise `NoAnswerError`, with a given pose too.
    """
    if pair.pose is None:
        pose = yield from as_part(scaled_pose_steps(pair, seed=seed), 0.0, 1.0)
        notice = f"No pose was given, so one was estimated from {pose.support.inliers:,} matches."
        if pose.rotation_only:
            notice += " The cameras share one centre, so there is no depth."
        yield Progress(1.0, "Estimating the pose", pair.with_pose(pose), notice=notice)
        return
    warning = None
    if not isinstance(pair.pose, PoseEstimate):
        from stereoviz.pose.validate import check_pose_steps

        whole_number("The seed", seed, 0, MAX_SEED)
        check = yield from as_part(check_pose_steps(pair, seed), 0.0, 1.0)
        if check.no_answer:
            raise NoAnswerError(check.no_answer)
        warning = check.warning
    elif not pair.pose.confirmed:
        warning = "The images do not confirm this pose, so the results may all be wrong."
    yield Progress(1.0, "Checking the pose", pair, warning=warning)


def pose_problem(pair: StereoPair) -> str | None:
    """What is wrong with the pose that a data set gives to one of its image pairs."""
    return next((record.warning for record in posed_steps(pair) if record.warning), None)


def scaled_pose_steps(
    pair: StereoPair,
    method: PoseMethod = "auto",
    *,
    features: int | None = None,
    ransac: bool = True,
    seed: int = 0,
    known: tuple[Array, Array] | None = None,
) -> Job[PoseEstimate]:
    """An estimate whose t has the length of the pair's baseline, if it has one."""
    from stereoviz.pose.estimate import estimate_pose_steps

    job = estimate_pose_steps(pair, method, features=features, ransac=ransac, seed=seed, known=known)
    pose = yield from as_part(job, 0.0, 1.0)
    if _looks_reversed(pair, pose):
        yield Progress(1.0, "Estimating the pose", warning=f"In {pair.names}, {_REVERSED}")
    warning = None
    if pair.baseline is not None and pose.rotation_only:
        warning = "The baseline is not used: the images show no translation."
    elif pair.baseline is not None:
        pose = pose.with_baseline(pair.baseline)
    yield Progress(1.0, "Estimating the pose", pose, warning=warning)


def _looks_reversed(pair: StereoPair, pose: PoseEstimate) -> bool:
    """In a narrow view, shifted images cannot be told from cameras in the opposite order."""
    narrow = max(pair.left.share, pair.right.share) < _NARROW_COVERAGE
    return narrow and bool(pose.left_epipole[0] < -_SIDEWAYS and pose.R[2, 2] > _SIDEWAYS)


def estimate_pose(
    pair: StereoPair,
    method: PoseMethod = "auto",
    *,
    features: int | None = None,
    ransac: bool = True,
    seed: int = 0,
) -> PoseEstimate:
    """Estimate the relative pose ``right_from_left`` from the images alone.

    Parameters
    ----------
    pair : StereoPair
        From `open_pair`. Its own pose, if any, is not used.
    method : {"auto", "sift", "atoms", "eight-point"}, default "auto"
        "sift" and "atoms" name the features; "auto" uses either and refines the result densely.
        "eight-point" is the method of the paper's Section VII-B.
    features : int, optional
        The most features to use in each image.
    ransac : bool, default True
        False fits "eight-point" to all matches at once.
    seed : int, default 0
        Seeds RANSAC.

    Returns
    -------
    PoseEstimate
        Its t has the length of the pair's baseline, or else length 1. It is zero for a pure rotation.

    Raises
    ------
    NoAnswerError
        If an image is blank. Its subclass `NoPoseError` says that no pose wins clearly, and why.

    Examples
    --------
    >>> pose = sv.estimate_pose(sv.open_pair("left.jpg", "right.jpg"))
    >>> round(float(pose.t[0]), 1)
    -1.0
    """
    require_pair(pair)
    return finish_with_warnings(scaled_pose_steps(pair, method, features=features, ransac=ransac, seed=seed))
