"""A few hints for the first run, one at a time. Each gives way once it has been followed."""

from dataclasses import dataclass

from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.learning_state import learning_task
from stereoviz.workspace.messages import Message, Messages, Remedy
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.selection import selected_index
from stereoviz.workspace.showing import shown_pairs
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

HINT = "hint"
_TEXTS = (
    "This is a demo room. Each ellipse is an atom with a partner on the other sphere: click one.",
    "The Pair panel shows why they were paired. Now press Learn, and watch the atoms adapt.",
    "Drop two 360° photographs of your own on this window. F1 lists the keys.",
)


@dataclass(frozen=True)
class Hints:
    """While `wanted`, they begin with the demo's first pairs. `step` is the hint on show."""

    wanted: bool = False
    step: int | None = None


def add_rules(workspace: Workspace) -> None:
    workspace.when(_are_due, lambda _: start_hints(workspace) if _are_due(workspace.state) else None)
    workspace.when(lambda state: selected_index(state) is None, lambda _: _pass(workspace, 0))
    workspace.when(lambda state: learning_task(state) is None, lambda _: _pass(workspace, 1))
    workspace.when(_is_said, lambda _: None if _is_said(workspace.state) else workspace.put(Hints()))


def start_hints(workspace: Workspace) -> None:
    _show(workspace, 0)


def _are_due(state: State) -> bool:
    hints, files = state[Hints], state[Opened].files
    on_demo = files is not None and files.left in DEMO_FILES
    return hints.wanted and hints.step is None and on_demo and shown_pairs(state) is not None


def _is_said(state: State) -> bool:
    return any(message.topic == HINT for message in state[Messages].items)


def _pass(workspace: Workspace, step: int) -> None:
    if workspace.state[Hints].step == step:
        _show(workspace, step + 1)


def _show(workspace: Workspace, step: int) -> None:
    with workspace.batch():
        workspace.unsay(lambda message: message.topic == HINT)
        if step < len(_TEXTS):
            last = step == len(_TEXTS) - 1
            onward = Remedy("Done" if last else "Next", lambda _: _show(workspace, step + 1))
            workspace.put(Hints(wanted=not last, step=step))
            workspace.say(Message(HINT, _TEXTS[step], remedy=onward, lasting=True))
