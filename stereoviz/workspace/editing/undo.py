"""Undo and redo. A rule records each change to the edits, pose or measurements, so no command has to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from stereoviz.geometry.pose import Pose
from stereoviz.matching.edits import Edits
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.measuring.state import Measurements, MeasuringState, measurements_of
from stereoviz.workspace.pose.auto_mask import toggle_auto_mask, uses_auto_mask
from stereoviz.workspace.pose.commands import swap_sides
from stereoviz.workspace.pose.state import POSE, PoseState, pose_in_use

MAX_STEPS = 1000

# Takes a change back, and returns the function that makes it again.
Reversal: TypeAlias = Callable[[Workspace], "Reversal"]


@dataclass(frozen=True, eq=False)
class UndoStep:
    """What undo restores, and the `name` of the change that led here.

    Every change to one of these gets a new `number`. Any other change has its own `reversal`.
    """

    edits: Edits
    pose: Pose | None
    baseline: float | None
    swapped: bool
    pose_state: PoseState
    measurements: Measurements
    auto_mask: bool
    name: str = ""
    number: int = 0
    reversal: Reversal | None = None


@dataclass(frozen=True, eq=False)
class UndoHistory:
    """`steps[index]` is the current step. Until there is one, the step's number is `first_number`."""

    steps: tuple[UndoStep, ...] = ()
    index: int = 0
    document_id: int = 0
    count: int = 0
    first_number: int = 0


def current_step_number(state: State) -> int:
    """0 until the open document has been edited."""
    history = state[UndoHistory]
    if history.document_id != state[Inputs].document_id:
        return 0
    return history.steps[history.index].number if history.steps else history.first_number


def emptied_history(state: State) -> UndoHistory:
    """For other images within the same document: nothing can be undone, but unsaved edits stay unsaved."""
    return replace(state[UndoHistory], steps=(), index=0, first_number=current_step_number(state))


def record_reversible(workspace: Workspace, name: str, reversal: Reversal) -> None:
    """Let the user undo a change to something other than the edits and the pose."""
    history = workspace.state[UndoHistory]
    if history.steps:
        _append(workspace, replace(history.steps[history.index], name=name, reversal=reversal))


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
    history = workspace.state[UndoHistory]
    steps, step, crossed = list(history.steps), history.steps[index], max(index, history.index)
    with workspace.batch():
        if reversal := steps[crossed].reversal:
            steps[crossed] = replace(steps[crossed], reversal=reversal(workspace))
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
        if step.auto_mask != uses_auto_mask(workspace.state):
            toggle_auto_mask(workspace)
        workspace.update(MeasuringState, measurements=step.measurements)
        workspace.update(UndoHistory, steps=tuple(steps), index=index)


def record_undo_step(workspace: Workspace) -> None:
    state = workspace.state
    inputs, history, pose_state = state[Inputs], state[UndoHistory], state[PoseState]
    baseline = inputs.image_pair.baseline if inputs.image_pair else None
    pose, measurements, auto_mask = pose_in_use(state), measurements_of(state), uses_auto_mask(state)
    now = UndoStep(inputs.edits, pose, baseline, inputs.swapped, pose_state, measurements, auto_mask)
    if history.document_id != inputs.document_id:
        history = UndoHistory(document_id=inputs.document_id)
    if not history.steps:
        workspace.put(replace(history, steps=(replace(now, number=history.first_number),)))
        return
    before = history.steps[history.index]
    if before.pose is None and now.pose is not None and pose_state.support:
        # The first estimate is not a change by the user, and undoing an earlier edit keeps it.
        workspace.update(UndoHistory, steps=tuple(_with_first_pose(step, now) for step in history.steps))
    elif name := _name_of_change(before, now):
        _append(workspace, replace(now, name=name, number=history.count + 1))


def _append(workspace: Workspace, step: UndoStep) -> None:
    history = workspace.state[UndoHistory]
    steps = (*history.steps[: history.index + 1][-MAX_STEPS:], step)
    workspace.update(UndoHistory, steps=steps, index=len(steps) - 1, count=history.count + 1)


def _with_first_pose(step: UndoStep, now: UndoStep) -> UndoStep:
    if step.pose is not None or now.pose is None:
        return step
    pose = now.pose if step.swapped == now.swapped else now.pose.inverse()
    return replace(step, pose=pose, pose_state=now.pose_state)


def _name_of_change(before: UndoStep, now: UndoStep) -> str:
    old, new = before.edits, now.edits
    if before.swapped != now.swapped:
        return "swapping left and right"
    if before.measurements is not now.measurements:
        added = len(now.measurements.items) - len(before.measurements.items)
        return "measuring" if added > 0 else "removing a measurement" if added else "setting the scale"
    if before.pose is not now.pose:
        return "changing the pose"
    if before.auto_mask != now.auto_mask:
        return f"switching the automatic mask {'on' if now.auto_mask else 'off'}"
    if old.rejected != new.rejected:
        if (count := len(new.rejected) - len(old.rejected)) > 1:
            return f"rejecting {count:,} correspondences"
        return "rejecting a correspondence" if count > 0 else "restoring correspondences"
    if old.added != new.added:
        return "removing a correspondence" if len(new.added) < len(old.added) else "adding a correspondence"
    return "changing the mask" if old != new else ""
