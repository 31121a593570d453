"""The pose of a pair from its images alone."""

import numpy as np

from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.errors import MAX_SEED, InputError, require_choice, whole_number
from stereoviz.geometry.pose import pose_difference
from stereoviz.pose import eight_point
from stereoviz.pose.dense import final_refinement_steps
from stereoviz.pose.features import FEATURES_RANGE
from stereoviz.pose.inliers import support_of
from stereoviz.pose.result import PoseEstimate, PoseMethod
from stereoviz.pose.scene import Scene
from stereoviz.pose.select import choose_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair

_STAGE = "Estimating the pose"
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
    scene = Scene(pair)
    # The paper's method gives a pose for any two images, so other matches say whether there is one.
    start = (
        choose_steps(scene, "auto", None, seed, known)
        if method == "eight-point"
        else choose_steps(scene, method, features, seed, known)
    )
    choice = yield from as_part(start, 0.0, 0.75 if method in ("auto", "eight-point") else 0.99)
    pose, warning = choice.pose, None
    if method == "auto":
        pose = yield from as_part(final_refinement_steps(scene, pose), 0.75, 0.99)
    elif method == "eight-point" and not pose.rotation_only:
        yield Progress(0.75, "Pairing atoms by shape")
        pitch = min(PAPER_PITCH * 512 / scene.rows, PAPER_PITCH)
        pose = eight_point.eight_point_pose(
            pair,
            Dictionary.default().at_pitch(pitch),
            features=features or eight_point.FEATURES,
            ransac=ransac,
            seed=seed,
        )
        if (off := max(pose_difference(pose, choice.pose))) > _FAR_OFF:
            warning = (
                f"The eight-point pose is {np.degrees(off):.0f}° from the one that other matches support. "
                "This method needs a short baseline and cameras that face the same way; auto does not."
            )
    support = support_of(pose, choice.matches, scene.seen)
    yield Progress(1.0, _STAGE, PoseEstimate(pose, method, support), warning=warning)
