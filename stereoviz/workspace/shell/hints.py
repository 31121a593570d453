"""A few hints for the first run, one at a time. Each gives way once it has been followed."""

from dataclasses import dataclass

from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.core.messages import Message, MessageButton, Messages
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.learning.state import learning_task
from stereoviz.workspace.matching.display import shown_correspondences
from stereoviz.workspace.matching.selection import selected_index

HINT = "hint"
_TEXTS = (
    "This is a demo room. Each ellipse is an atom that has a match on the other sphere: click one.",
    "The Inspector shows why the two atoms correspond. Now press Learn, and watch the atoms adapt.",
    "Drop two 360° photographs of your own on this window. F1 lists the keys.",
)


@dataclass(frozen=True)
class FirstRunHints:
    """While `wanted`, the hints begin with the demo's first correspondences.

    `step` numbers the displayed hint, and `activity` is what the user had done when it appeared.
    """

    wanted: bool = False
    step: int | None = None
    activity: bool = False


def start_hints(workspace: Workspace) -> None:
    _show(workspace, 0)


def hint_conditions(state: State) -> tuple[bool, ...]:
    return _are_due(state), _is_posted(state), _activity(state, state[FirstRunHints].step)


def update_hints(workspace: Workspace) -> None:
    """Dismissing a hint ends them all; following it brings the next."""
    state, hints = workspace.state, workspace.state[FirstRunHints]
    if hints.step is None:
        if _are_due(state):
            start_hints(workspace)
    elif not _is_posted(state):
        workspace.put(FirstRunHints())
    elif _activity(state, hints.step) != hints.activity:
        _show(workspace, hints.step + 1)


def _are_due(state: State) -> bool:
    hints, files = state[FirstRunHints], state[Inputs].files
    on_demo = files is not None and files.left in DEMO_FILES
    return hints.wanted and hints.step is None and on_demo and shown_correspondences(state) is not None


def _is_posted(state: State) -> bool:
    return any(message.topic == HINT for message in state[Messages].items)


def _activity(state: State, step: int | None) -> bool:
    """Changes when the user does what a hint suggests."""
    if step == 0:
        return selected_index(state) is not None
    return step == 1 and learning_task(state) is not None


def _show(workspace: Workspace, step: int) -> None:
    with workspace.batch():
        workspace.dismiss(lambda message: message.topic == HINT)
        if step < len(_TEXTS):
            last = step == len(_TEXTS) - 1
            button = MessageButton("Done" if last else "Next", lambda _: _show(workspace, step + 1))
            workspace.put(FirstRunHints(not last, step, _activity(workspace.state, step)))
            workspace.post(Message(HINT, _TEXTS[step], button=button, persistent=True))
