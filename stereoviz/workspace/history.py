"""Undo and redo. A rule notes every change to the edits or the pose, so no command has to."""

from dataclasses import dataclass, replace

from stereoviz.geometry.pose import Pose
from stereoviz.matching.edits import Edits
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.posing import POSE, Posing, pose_in_use, swap_sides
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

MAX_STEPS = 1000


@dataclass(frozen=True, eq=False)
class Step:
    """What undo brings back, and the `name` of the change that led here. No two steps share a `number`."""

    edits: Edits
    pose: Pose | None
    baseline: float | None
    swapped: bool
    posing: Posing
    name: str = ""
    number: int = 0


@dataclass(frozen=True, eq=False)
class History:
    """`steps[at]` is the present."""

    steps: tuple[Step, ...] = ()
    at: int = 0
    session: int = 0
    count: int = 0


def add_rules(workspace: Workspace) -> None:
    workspace.when(lambda state: state[Opened], _note)


def present_number(state: State) -> int:
    history = state[History]
    return history.steps[history.at].number if history.steps else 0


def undo_name(state: State) -> str:
    """Empty if there is nothing to undo."""
    history = state[History]
    return history.steps[history.at].name if history.at else ""


def redo_name(state: State) -> str:
    history = state[History]
    return history.steps[history.at + 1].name if history.at + 1 < len(history.steps) else ""


def undo(workspace: Workspace) -> None:
    if undo_name(workspace.state):
        _go_to(workspace, workspace.state[History].at - 1)


def redo(workspace: Workspace) -> None:
    if redo_name(workspace.state):
        _go_to(workspace, workspace.state[History].at + 1)


def _go_to(workspace: Workspace, at: int) -> None:
    step = workspace.state[History].steps[at]
    with workspace.batch():
        if step.swapped != workspace.state[Opened].swapped:
            swap_sides(workspace)
        opened = workspace.state[Opened].with_edits(step.edits)
        if opened.pair and step.pose is not opened.pair.pose:
            workspace.cancel(POSE)
            workspace.unsay(lambda message: message.topic == POSE)
            opened = replace(opened, pair=replace(opened.pair, pose=step.pose, baseline=step.baseline))
            workspace.put(replace(step.posing, serial=opened.serial, draft=None))
        workspace.put(opened)
        workspace.update(History, at=at)


def _note(workspace: Workspace) -> None:
    state = workspace.state
    opened, history, posing = state[Opened], state[History], state[Posing]
    baseline = opened.pair.baseline if opened.pair else None
    now = Step(opened.edits, pose_in_use(state), baseline, opened.swapped, posing)
    if history.session != opened.session or not history.steps:
        workspace.put(History((now,), 0, opened.session))
        return
    before = history.steps[history.at]
    if before.pose is None and now.pose is not None and posing.support:
        # The first estimate is no change of the user's, and undoing an earlier edit keeps it.
        workspace.update(History, steps=tuple(_posed(step, now) for step in history.steps))
    elif name := _name_of_change(before, now):
        count = history.count + 1
        steps = (*history.steps[: history.at + 1][-MAX_STEPS:], replace(now, name=name, number=count))
        workspace.update(History, steps=steps, at=len(steps) - 1, count=count)


def _posed(step: Step, now: Step) -> Step:
    if step.pose is not None or now.pose is None:
        return step
    pose = now.pose if step.swapped == now.swapped else now.pose.inverse()
    return replace(step, pose=pose, posing=now.posing)


def _name_of_change(before: Step, now: Step) -> str:
    old, new = before.edits, now.edits
    if before.swapped != now.swapped:
        return "swapping left and right"
    if before.pose is not now.pose:
        return "changing the pose"
    if old.rejected != new.rejected:
        return "rejecting a pair" if len(new.rejected) > len(old.rejected) else "restoring pairs"
    if old.added != new.added:
        return "removing a pair" if len(new.added) < len(old.added) else "adding a pair"
    return "changing the mask" if old != new else ""
