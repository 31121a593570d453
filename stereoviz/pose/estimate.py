"""The pose of a pair from its images alone."""

import numpy as np

from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.errors import MAX_SEED, InputError, NoAnswerError, require_choice, whole_number
from stereoviz.geometry.matches import Matches
from stereoviz.geometry.pose import pose_difference
from stereoviz.pose import eight_point
from stereoviz.pose.atoms import atom_match_steps
from stereoviz.pose.features import FEATURES_RANGE, seen_share, working_rows
from stereoviz.pose.guided import MIN_EXPLAINED, explained_share, polish_steps
from stereoviz.pose.inliers import support_of
from stereoviz.pose.result import PoseEstimate, PoseMethod
from stereoviz.pose.select import Fit, fit_matches, require_texture
from stereoviz.pose.sift import sift_match_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair

_STAGE = "Estimating the pose"
_STARTS = {
    "auto": (sift_match_steps, atom_match_steps),
    "atoms": (atom_match_steps,),
    "sift": (sift_match_steps,),
}
_FAR_OFF = np.radians(15)


def estimate_pose_steps(
    pair: StereoPair,
    method: PoseMethod = "auto",
    *,
    features: int | None = None,
    ransac: bool = True,
    seed: int = 0,
    known: tuple[Array, Array] | None = None,
) -> Job[PoseEstimate]:
    """Estimate `right_from_left`, with |t| = 1 or 0. `features` limits the features of each image.

    `known` holds the left and right rays of matches to count beside those that are found.
    """
    require_choice("pose method", method, PoseMethod)
    whole_number("The seed", seed, 0, MAX_SEED)
    if features is not None:
        whole_number("The number of features", features, *FEATURES_RANGE)
    if not ransac and method != "eight-point":
        raise InputError(f"The method {method} always uses RANSAC; choose eight-point to go without.")
    yield Progress(0.0, _STAGE)
    # The paper's method gives a pose for any two images, so other matches say whether there is one.
    start = (
        fit_steps(pair, "auto", None, seed, known)
        if method == "eight-point"
        else fit_steps(pair, method, features, seed, known)
    )
    fit = yield from as_part(start, 0.0, 0.6 if method in ("auto", "eight-point") else 0.99)
    pose, warning = fit.pose, None
    if method == "auto":
        pose = yield from as_part(polish_steps(pair, fit), 0.6, 0.99)
    elif method == "eight-point" and not pose.rotation_only:
        yield Progress(0.6, "Pairing atoms by shape")
        pitch = min(PAPER_PITCH * 512 / working_rows(pair), PAPER_PITCH)
        pose = eight_point.eight_point_pose(
            pair,
            Dictionary.default().at_pitch(pitch),
            features=features or eight_point.FEATURES,
            ransac=ransac,
            seed=seed,
        )
        if (off := max(pose_difference(pose, fit.pose))) > _FAR_OFF:
            warning = (
                f"The eight-point pose is {np.degrees(off):.0f}° from the one that other matches support. "
                "This method needs a short baseline and cameras that face the same way; auto does not."
            )
    support = support_of(pose, fit.matches, seen_share(pair))
    yield Progress(1.0, _STAGE, PoseEstimate(pose, method, support), warning=warning)


def fit_steps(
    pair: StereoPair,
    method: PoseMethod,
    features: int | None,
    seed: int,
    known: tuple[Array, Array] | None = None,
) -> Job[Fit]:
    """The method's best-supported start, from matches that need no pose."""
    rows = working_rows(pair)
    require_texture(pair, rows)
    fits: list[Fit] = []
    for start in _STARTS[method]:
        span = np.array([len(fits), len(fits) + 0.9]) / len(_STARTS[method])
        matches = yield from as_part(start(pair, rows, features), *span.tolist())
        if known is not None:
            matches = Matches.concatenate([matches, Matches(*known, matches.pitch)])
        fits.append(fit_matches(pair, matches, seed))
        if fits[-1].plain:
            break
    for fit in sorted(fits, key=lambda fit: (fit.support.coverage, fit.support.inliers), reverse=True):
        if fit.significant and (
            fit.plain or fit.still_counts or explained_share(pair, fit.pose, rows) >= MIN_EXPLAINED
        ):
            yield Progress(1.0, _STAGE, fit)
            return
    raise NoAnswerError(_unrelated(pair, max(fits, key=lambda fit: fit.significant), features))


def _unrelated(pair: StereoPair, fit: Fit, features: int | None) -> str:
    if fit.significant:
        reason = (
            f"{fit.support.inliers} matches agree, as on one shared object, but the rest of the view does not"
        )
    else:
        reason = f"of {fit.support.matches} matches, no more agree than chance would bring"
    remedy = "Allow more features, or use" if features else "Use"
    return (
        f"No pose fits {pair.names}, which seem unrelated: {reason}. "
        f"{remedy} two photographs of one scene taken close together."
    )
