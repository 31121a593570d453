"""Undo and redo. A rule records every change to the edits or the pose, so no command has to."""

from dataclasses import dataclass, replace

from stereoviz.geometry.pose import Pose
from stereoviz.matching.edits import Edits
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.pose.commands import swap_sides
from stereoviz.workspace.pose.state import POSE, PoseState, pose_in_use

MAX_STEPS = 1000


@dataclass(frozen=True, eq=False)
class UndoStep:
    """What undo restores, and the `name` of the change that led here. No two steps share a `number`."""

    edits: Edits
    pose: Pose | None
    baseline: float | None
    swapped: bool
    pose_state: PoseState
    name: str = ""
    number: int = 0


@dataclass(frozen=True, eq=False)
class UndoHistory:
    """`steps[index]` is the current step."""

    steps: tuple[UndoStep, ...] = ()
    index: int = 0
    document_id: int = 0
    count: int = 0


def current_step_number(state: State) -> int:
    """0 until the open document has been edited."""
    history = state[UndoHistory]
    is_current = history.steps and history.document_id == state[Inputs].document_id
    return history.steps[history.index].number if is_current else 0


def undo_name(state: State) -> str:
    """Empty if there is nothing to undo."""
    history = state[UndoHistory]
    return history.steps[history.index].name if history.index else ""


def redo_name(state: State) -> str:
    history = state[UndoHistory]
    return history.steps[history.index + 1].name if history.index + 1 < len(history.steps) else ""


def undo(workspace: Workspace) -> None:
    if undo_name(workspace.state):
        _go_to(workspace, workspace.state[UndoHistory].index - 1)


def redo(workspace: Workspace) -> None:
    if redo_name(workspace.state):
        _go_to(workspace, workspace.state[UndoHistory].index + 1)


def _go_to(workspace: Workspace, index: int) -> None:
    step = workspace.state[UndoHistory].steps[index]
    with workspace.batch():
        if step.swapped != workspace.state[Inputs].swapped:
            swap_sides(workspace)
        inputs = workspace.state[Inputs].with_edits(step.edits)
        if inputs.image_pair and step.pose is not inputs.image_pair.pose:
            workspace.cancel(POSE)
            workspace.dismiss(lambda message: message.topic == POSE)
            inputs = replace(
                inputs, image_pair=replace(inputs.image_pair, pose=step.pose, baseline=step.baseline)
            )
            workspace.put(replace(step.pose_state, preview=None))
        workspace.put(inputs)
        workspace.update(UndoHistory, index=index)


def record_undo_step(workspace: Workspace) -> None:
    state = workspace.state
    inputs, history, pose_state = state[Inputs], state[UndoHistory], state[PoseState]
    baseline = inputs.image_pair.baseline if inputs.image_pair else None
    now = UndoStep(inputs.edits, pose_in_use(state), baseline, inputs.swapped, pose_state)
    if history.document_id != inputs.document_id or not history.steps:
        workspace.put(UndoHistory((now,), 0, inputs.document_id))
        return
    before = history.steps[history.index]
    if before.pose is None and now.pose is not None and pose_state.support:
        # The first estimate is not a change by the user, and undoing an earlier edit keeps it.
        workspace.update(UndoHistory, steps=tuple(_with_first_pose(step, now) for step in history.steps))
    elif name := _name_of_change(before, now):
        count = history.count + 1
        steps = (*history.steps[: history.index + 1][-MAX_STEPS:], replace(now, name=name, number=count))
        workspace.update(UndoHistory, steps=steps, index=len(steps) - 1, count=count)


def _with_first_pose(step: UndoStep, now: UndoStep) -> UndoStep:
    if step.pose is not None or now.pose is None:
        return step
    pose = now.pose if step.swapped == now.swapped else now.pose.inverse()
    return replace(step, pose=pose, pose_state=now.pose_state)


def _name_of_change(before: UndoStep, now: UndoStep) -> str:
    old, new = before.edits, now.edits
    if before.swapped != now.swapped:
        return "swapping left and right"
    if before.pose is not now.pose:
        return "changing the pose"
    if old.rejected != new.rejected:
        if (count := len(new.rejected) - len(old.rejected)) > 1:
            return f"rejecting {count:,} correspondences"
        return "rejecting a correspondence" if count > 0 else "restoring correspondences"
    if old.added != new.added:
        return "removing a correspondence" if len(new.added) < len(old.added) else "adding a correspondence"
    return "changing the mask" if old != new else ""
