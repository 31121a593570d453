"""Trying the rival pose hypotheses when none won. Results under them are marked as unconfirmed."""

from dataclasses import replace
from functools import partial

from stereoviz.pose.result import NoPoseError
from stereoviz.workspace.core.messages import Message, MessageButton, Messages
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import images_id
from stereoviz.workspace.pose.commands import use_pose, with_baseline_in_use
from stereoviz.workspace.pose.state import POSE, PoseState

UNCONFIRMED = "pose-unconfirmed"


def refusal(state: State) -> NoPoseError | None:
    errors = (message.error for message in state[Messages].items if message.topic == POSE)
    return next((error for error in errors if isinstance(error, NoPoseError)), None)


def offer_rivals(workspace: Workspace) -> None:
    """They stay in the Pose tab when the message is dismissed."""
    if (error := refusal(workspace.state)) is None:
        return
    workspace.update(PoseState, rivals=error.candidates, trying=None)
    if error.candidates:
        message = next(each for each in workspace.state[Messages].items if each.error is error)
        workspace.post(replace(message, button=MessageButton("Try the best", partial(try_rival, number=0))))


def try_rival(workspace: Workspace, number: int) -> None:
    rivals = workspace.state[PoseState].rivals
    pose, baseline = rivals[number], with_baseline_in_use(workspace).baseline
    with workspace.batch():
        workspace.cancel(POSE)
        workspace.dismiss(lambda message: message.topic == POSE)
        scaled = pose if baseline is None or pose.rotation_only else pose.with_baseline(baseline)
        use_pose(workspace, scaled, f"unconfirmed ({number + 1} of {len(rivals)})", pose.support)
        workspace.update(PoseState, trying=number, unconfirmed=True)


def unconfirmed_pose(state: State) -> tuple[int, int | None, int] | None:
    """For an unconfirmed pose: the images, its number if that is known, and how many rivals there are."""
    known = state[PoseState]
    return (images_id(state), known.trying, len(known.rivals)) if known.unconfirmed else None


def warn_if_unconfirmed(workspace: Workspace) -> None:
    workspace.dismiss(lambda message: message.topic == UNCONFIRMED)
    if (tried := unconfirmed_pose(workspace.state)) is None:
        return
    (_, number, count), button = tried, None
    if number is not None and count > 1:
        following = (number + 1) % count
        button = MessageButton(f"Try pose {following + 1} of {count}", partial(try_rival, number=following))
    text = "The images do not confirm this pose, so its correspondences and depths may all be wrong."
    workspace.post(Message(UNCONFIRMED, text, "warning", button=button))
