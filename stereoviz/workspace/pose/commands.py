"""Estimating, checking, editing, loading and saving the pose."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stereoviz.api.pose import scaled_pose_steps
from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import unit
from stereoviz.io.atomic import require_writable
from stereoviz.io.results.pose import read_pose, write_pose
from stereoviz.matching.edits import without_rejected
from stereoviz.pose.result import PoseEstimate, PoseMethod, Support
from stereoviz.progress import Job, Progress
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.messages import Message, MessageButton
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.export.writing import files_in_use
from stereoviz.workspace.inputs.images import Inputs, images_id, posed_image_pair, switch_images
from stereoviz.workspace.pose.state import (
    POSE,
    POSE_CHECK,
    POSE_FILE,
    PoseFit,
    PoseState,
    PoseValidation,
    describe_difference,
    has_stale_estimate,
    pose_fit,
    pose_in_use,
)
from stereoviz.workspace.views.cloud import ShownCloud

if TYPE_CHECKING:
    from stereoviz.pose.validate import PoseCheck


def estimate_pose(workspace: Workspace, method: PoseMethod = "auto", ransac: bool = True) -> None:
    """Estimate the pose without the masked regions and rejected correspondences, and use it.

    A given pose is kept for comparison, and the estimate takes its baseline.
    """
    image_pair = with_baseline_in_use(workspace)

    def use(estimate: PoseEstimate) -> None:
        workspace.update(PoseState, rivals=())
        use_pose(workspace, estimate, f"estimated ({estimate.method})", estimate.support)
        # A whole scene has its own poses and its own scale.
        if image_pair.pose is None and workspace.state[ShownCloud].cloud is None:
            text = f"No pose was given, so it was estimated from {estimate.support.inliers:,} matches."
            if estimate.rotation_only:
                text += " The pose is a pure rotation, so there are no depths."
            elif estimate.unit == "baselines":
                text += " For metres, give the baseline in the Pose tab, or measure a known length (D)."
            workspace.post(Message(POSE, text))
        elif image_pair.pose is not None:
            text = (
                f"Estimated the pose from {estimate.support.inliers:,} matches. It differs from the "
                "previous one"
            )
            workspace.post(Message(POSE, f"{text} by {describe_difference(estimate, image_pair.pose)}."))

    edits, seed = workspace.state[Inputs].edits, workspace.seed

    def job() -> Job[PoseEstimate]:
        rest = without_rejected(image_pair, edits.rejected)
        return scaled_pose_steps(rest, method, ransac=ransac, seed=seed, known=edits.added_rays)

    workspace.start(POSE, "Estimating the pose", job, on_done=use)


def set_pose(workspace: Workspace, pose: Pose, source: str) -> None:
    """Use a pose that the user supplied. A running estimate is cancelled, so that it cannot replace it."""
    with workspace.batch():
        workspace.cancel(POSE, POSE_FILE)
        workspace.dismiss(lambda message: message.topic in (POSE, POSE_FILE))
        workspace.update(PoseState, given=pose, given_source=source)
        use_pose(workspace, pose, source)


def use_given_pose(workspace: Workspace) -> None:
    posing = workspace.state[PoseState]
    if posing.given:
        set_pose(workspace, scaled_to_baseline(workspace, posing.given), posing.given_source)


def invert_pose(workspace: Workspace) -> None:
    source, inverted = workspace.state[PoseState].source, ", inverted"
    source = source.removesuffix(inverted) if source.endswith(inverted) else source + inverted
    set_pose(workspace, _image_pair(workspace).known_pose.inverse(), source)


def preview_pose(workspace: Workspace, pose: Pose | None) -> None:
    """Show a pose's epipoles and circles without matching again. None ends the preview."""
    workspace.update(PoseState, preview=pose)


def apply_preview(workspace: Workspace) -> None:
    if preview := workspace.state[PoseState].preview:
        # Depths are in baselines only if t has length 1.
        t = unit(preview.t) if preview.unit == "baselines" else preview.t
        set_pose(workspace, Pose(preview.R, t, preview.unit), "as typed")


def set_baseline(workspace: Workspace, metres: float | None) -> None:
    """Give t this length, now and in later estimates. With None, depths are in baselines."""
    image_pair = _image_pair(workspace)
    pose = image_pair.known_pose
    pose = Pose(pose.R, unit(pose.t), "baselines") if metres is None else pose.with_baseline(metres)
    workspace.update(Inputs, image_pair=replace(image_pair, pose=pose, baseline=metres))


def swap_sides(workspace: Workspace) -> None:
    before = workspace.state[PoseState]
    rivals = tuple(PoseEstimate(each.inverse(), each.method, each.support, False) for each in before.rivals)
    after = replace(before, given=before.given and before.given.inverse(), preview=None, rivals=rivals)
    switch_images(workspace, workspace.state[Inputs].with_sides_swapped(), after)


def estimate_missing_pose(workspace: Workspace) -> None:
    workspace.cancel(POSE)
    state = workspace.state
    if state[Inputs].image_pair and (pose_in_use(state) is None or has_stale_estimate(state)):
        estimate_pose(workspace)


def validate_pose(workspace: Workspace) -> None:
    """Check a given pose against the images. An estimated one has its support instead."""
    workspace.cancel(POSE_CHECK)
    workspace.dismiss(lambda message: message.topic == POSE_CHECK)
    if pose_fit(workspace.state) != "unknown":
        return
    workspace.put(PoseValidation())
    image_pair = posed_image_pair(workspace.state)
    if image_pair is None or workspace.state[PoseState].support:
        return

    def conclude(check: "PoseCheck") -> None:
        fit: PoseFit = "inverse fits" if check.inverse_fits else "disagrees" if check.warning else "fits"
        workspace.put(PoseValidation(image_pair, fit))
        if check.warning:
            button = MessageButton("Estimate the pose", estimate_pose)
            if check.inverse_fits:
                button = MessageButton("Use the inverse", invert_pose)
            workspace.post(Message(POSE_CHECK, check.warning, "warning", button=button))

    job = partial(_check_steps, image_pair, workspace.seed)
    workspace.start(POSE_CHECK, "Checking the pose", job, on_done=conclude, quiet=True)


def load_pose(workspace: Workspace, path: Path) -> None:
    """For a file that names its images or cameras, the pose follows any swap of left and right."""
    inputs, images, cameras = workspace.state[Inputs], None, None
    if files := inputs.files:
        images, cameras = (files.left, files.right), files.optics.cameras
        if inputs.swapped:
            images, cameras = images[::-1], cameras and cameras[::-1]

    def job() -> Job[Pose]:
        yield Progress(1.0, stage, read_pose(path, images, cameras))

    def use(pose: Pose) -> None:
        if images_id(workspace.state) == inputs.images_id:
            set_pose(workspace, scaled_to_baseline(workspace, pose), f"from {path.name}")

    stage = f"Reading {path.name}"
    workspace.start(POSE_FILE, stage, job, on_done=use)


def save_pose(workspace: Workspace, path: Path) -> None:
    if (pose := pose_in_use(workspace.state)) is None:
        return
    try:
        require_writable(path, files_in_use(workspace.state))
        write_pose(path, pose)
    except InputError as error:
        workspace.post_error(POSE, error)
    else:
        workspace.post(Message(POSE, f"Saved the pose to {path}."))


def scaled_to_baseline(workspace: Workspace, pose: Pose) -> Pose:
    baseline = _image_pair(workspace).baseline
    return pose if baseline is None or pose.rotation_only else pose.with_baseline(baseline)


def with_baseline_in_use(workspace: Workspace) -> StereoPair:
    """The image pair, with the length of its pose as the baseline if that is in metres."""
    image_pair = _image_pair(workspace)
    if image_pair.pose and image_pair.pose.unit == "metres" and not image_pair.pose.rotation_only:
        return replace(image_pair, baseline=image_pair.pose.baseline)
    return image_pair


def _image_pair(workspace: Workspace) -> StereoPair:
    image_pair = workspace.state[Inputs].image_pair
    assert image_pair is not None, "the pose's commands need an open image pair"
    return image_pair


def use_pose(workspace: Workspace, pose: Pose, source: str, support: Support | None = None) -> None:
    with workspace.batch():
        workspace.update(Inputs, image_pair=_image_pair(workspace).with_pose(pose))
        workspace.update(
            PoseState, source=source, support=support, preview=None, trying=None, unconfirmed=False
        )


def _check_steps(image_pair: StereoPair, seed: int) -> Job["PoseCheck"]:
    from stereoviz.pose.validate import check_pose_steps

    return check_pose_steps(image_pair, seed)
