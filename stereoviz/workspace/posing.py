"""The pose in use: where it came from, estimating and checking it, and changing it by hand."""

from dataclasses import dataclass, replace
from functools import partial
from math import degrees
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from stereoviz.api.inputs import PairFiles
from stereoviz.api.pose import scaled_pose_steps
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.rays import unit
from stereoviz.matching.edits import without_rejected
from stereoviz.pose.result import PoseEstimate, PoseMethod, Support
from stereoviz.progress import Job
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.messages import Message, Remedy
from stereoviz.workspace.opening import OPEN, Opened, open_serial, posed_pair
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stereoviz.pose.validate import PoseCheck

POSE = "pose"
CHECK = "pose-check"

Fit: TypeAlias = Literal["unknown", "fits", "disagrees", "inverse fits"]


@dataclass(frozen=True, eq=False)
class Posing:
    """The pose in use is `Opened.pair.pose`; `source` says in words where it is from.

    It has `support` if it was estimated, and is otherwise checked against the images for its `fit`.
    `given` is the last one that the user gave. `draft` is being edited, and shows on the spheres.
    """

    serial: int = 0
    source: str = ""
    support: Support | None = None
    fit: Fit = "unknown"
    given: Pose | None = None
    given_source: str = ""
    draft: Pose | None = None


def add_rules(workspace: Workspace) -> None:
    workspace.when(open_serial, _pose_new_pair)
    workspace.when(posed_pair, _check)


def pose_in_use(state: State) -> Pose | None:
    pair = state[Opened].pair
    return pair.pose if pair else None


def pose_on_show(state: State) -> Pose | None:
    return state[Posing].draft or pose_in_use(state)


def difference_in_words(first: Pose, second: Pose) -> str:
    turn, direction = map(degrees, pose_difference(first, second))
    travel = "" if first.rotation_only or second.rotation_only else f" and {direction:.2f}° in direction"
    return f"{turn:.2f}° in rotation{travel}"


def given_source(files: PairFiles | None) -> str:
    """In words, where the pose that came with some files is from."""
    if files and files.pose is None and files.optics.calibration:
        return "from the calibration"
    return f"from {files.pose.name}" if files and isinstance(files.pose, Path) else "as given"


def estimate_pose(workspace: Workspace, method: PoseMethod = "auto", ransac: bool = True) -> None:
    """Estimate the pose from what the masks and edits leave, and use it.

    A given pose is kept to compare with, and lends its length.
    """
    pair = _open_pair(workspace)
    if pair.pose and pair.pose.unit == "metres" and not pair.pose.rotation_only:
        pair = replace(pair, baseline=pair.pose.baseline)

    def use(estimate: PoseEstimate) -> None:
        _use(workspace, estimate, f"estimated ({estimate.method})", estimate.support)
        if pair.pose is None:
            text = f"No pose was given, so it was estimated from {estimate.support.inliers:,} matches."
            if estimate.rotation_only:
                text += " The camera only turned, so pairs have no depth."
            elif estimate.unit == "baselines":
                text += " For depths in metres, give the baseline in the Pose tab."
            workspace.say(Message(POSE, text))
        else:
            text = f"Estimated the pose from {estimate.support.inliers:,} matches. It differs from the last"
            workspace.say(Message(POSE, f"{text} by {difference_in_words(estimate, pair.pose)}."))

    edits, seed = workspace.state[Opened].edits, workspace.seed

    def job() -> Job[PoseEstimate]:
        rest = without_rejected(pair, edits.rejected)
        return scaled_pose_steps(rest, method, ransac=ransac, seed=seed, known=edits.added_rays)

    workspace.start(POSE, "Estimating the pose", job, on_done=use)


def give_pose(workspace: Workspace, pose: Pose, source: str) -> None:
    """Use a pose of the user's. An estimate that is under way will not replace it."""
    with workspace.batch():
        workspace.cancel(POSE)
        workspace.unsay(lambda message: message.topic == POSE)
        workspace.update(Posing, given=pose, given_source=source)
        _use(workspace, pose, source)


def use_given(workspace: Workspace) -> None:
    posing = workspace.state[Posing]
    if posing.given:
        give_pose(workspace, at_set_baseline(workspace, posing.given), posing.given_source)


def use_inverse(workspace: Workspace) -> None:
    source, inverted = workspace.state[Posing].source, ", inverted"
    source = source.removesuffix(inverted) if source.endswith(inverted) else source + inverted
    give_pose(workspace, _open_pair(workspace).known_pose.inverse(), source)


def draft_pose(workspace: Workspace, pose: Pose | None) -> None:
    """Show a pose's epipoles and circles without matching again; None ends the draft."""
    workspace.update(Posing, draft=pose)


def apply_draft(workspace: Workspace) -> None:
    if draft := workspace.state[Posing].draft:
        # Depths are in baselines only if t has length 1.
        t = unit(draft.t) if draft.unit == "baselines" else draft.t
        give_pose(workspace, Pose(draft.R, t, draft.unit), "as typed")


def set_baseline(workspace: Workspace, metres: float | None) -> None:
    """Give t this length, now and in later estimates. With None, depths are in baselines."""
    pair = _open_pair(workspace)
    pose = pair.known_pose
    pose = Pose(pose.R, unit(pose.t), "baselines") if metres is None else pose.with_baseline(metres)
    workspace.update(Opened, pair=replace(pair, pose=pose, baseline=metres))


def swap_sides(workspace: Workspace) -> None:
    given = workspace.state[Posing].given
    with workspace.batch():
        workspace.unsay(lambda message: message.topic != OPEN)
        workspace.put(workspace.state[Opened].with_sides_swapped())
        serial = open_serial(workspace.state)
        workspace.update(Posing, serial=serial, given=given and given.inverse(), draft=None)


def _open_pair(workspace: Workspace) -> StereoPair:
    pair = workspace.state[Opened].pair
    assert pair is not None, "the commands of the pose need an open pair"
    return pair


def at_set_baseline(workspace: Workspace, pose: Pose) -> Pose:
    baseline = _open_pair(workspace).baseline
    return pose if baseline is None or pose.rotation_only else pose.with_baseline(baseline)


def _use(workspace: Workspace, pose: Pose, source: str, support: Support | None = None) -> None:
    with workspace.batch():
        workspace.update(Opened, pair=_open_pair(workspace).with_pose(pose))
        workspace.update(Posing, source=source, support=support, draft=None)


def _pose_new_pair(workspace: Workspace) -> None:
    workspace.cancel(POSE)
    opened, pose = workspace.state[Opened], pose_in_use(workspace.state)
    if workspace.state[Posing].serial != opened.serial:
        source = "" if pose is None else given_source(opened.files)
        workspace.put(Posing(opened.serial, source, given=pose, given_source=source))
    if opened.pair and pose is None:
        estimate_pose(workspace)


def _check(workspace: Workspace) -> None:
    workspace.cancel(CHECK)
    workspace.unsay(lambda message: message.topic == CHECK)
    workspace.update(Posing, fit="unknown")
    pair = posed_pair(workspace.state)
    if pair is None or workspace.state[Posing].support:
        return

    def conclude(check: "PoseCheck") -> None:
        fit = "inverse fits" if check.inverse_fits else "disagrees" if check.warning else "fits"
        workspace.update(Posing, fit=fit)
        if check.warning:
            remedy = Remedy("Estimate the pose", estimate_pose)
            if check.inverse_fits:
                remedy = Remedy("Use the inverse", use_inverse)
            workspace.say(Message(CHECK, check.warning, "warning", remedy=remedy))

    job = partial(_check_steps, pair, workspace.seed)
    workspace.start(CHECK, "Checking the pose", job, on_done=conclude, quiet=True)


def _check_steps(pair: StereoPair, seed: int) -> Job["PoseCheck"]:
    from stereoviz.pose.validate import check_pose_steps

    return check_pose_steps(pair, seed)
