"""Adding a correspondence by hand.

A click on one sphere finds its match; a click on the other overrides it.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.matching.edits import Addition
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Job
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.editing.rejection import change_edits
from stereoviz.workspace.inputs.images import Inputs, edits_of
from stereoviz.workspace.matching.display import show_correspondence_set, shown_correspondences
from stereoviz.workspace.matching.filters import reset_filter
from stereoviz.workspace.matching.selection import select
from stereoviz.workspace.matching.state import MatchingState
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import SideName

if TYPE_CHECKING:
    from stereoviz.matching.snapping import Snap


SNAP = "snap"
_STAGE = "Finding the match"


@dataclass(frozen=True, eq=False)
class AddTool:
    """The first click, the `addition` that it made, and what to do next.

    A click on the other side replaces it.
    """

    side: SideName = "left"
    ray: Array | None = None
    addition: Addition | None = None
    instructions: str = "Click a point on either sphere; its match on the other one is found for you."


def click_to_add(workspace: Workspace, side: SideName, ray: Array) -> None:
    state = workspace.state
    image_pair, adding, matching = state[Inputs].image_pair, state[AddTool], state[MatchingState]
    if image_pair is None:
        return
    second = ray if adding.ray is not None and side != adding.side else None
    if second is None:
        adding = AddTool(side, ray, instructions=f"{_STAGE}…")
        workspace.put(adding)
    job = partial(_snap_steps, image_pair, matching.dictionary, matching.settings, adding, second)
    workspace.start(SNAP, _STAGE, job, on_done=partial(_add, workspace, adding, second is not None))


def _snap_steps(
    image_pair: StereoPair,
    dictionary: Dictionary,
    settings: MatchSettings,
    first: AddTool,
    second: Array | None,
) -> Job["Snap"]:
    from stereoviz.matching.snapping import snap_steps

    assert first.ray is not None
    yield from snap_steps(image_pair, dictionary, settings, first.ray, first.side == "right", second)


def _add(workspace: Workspace, first: AddTool, finished: bool, found: "Snap") -> None:
    other = "right" if first.side == "left" else "left"
    if found.addition is None:
        workspace.put(replace(first, instructions=f"{found.remark} Click its match on the {other} sphere."))
        return
    others = tuple(each for each in edits_of(workspace.state).added if each is not first.addition)
    change_edits(workspace, added=(*others, found.addition))
    outcome = f"Added. {found.remark}".strip()
    if finished:
        workspace.put(AddTool(instructions=f"{outcome} Click a point for the next correspondence."))
    else:
        instructions = f"{outcome} Wrong match? Click the correct point on the {other} sphere."
        workspace.put(replace(first, addition=found.addition, instructions=instructions))
    _select_last(workspace)


def _select_last(workspace: Workspace) -> None:
    if workspace.state[DisplayOptions].pair_set == "paper":
        show_correspondence_set(workspace, "verified")
    if shown_correspondences(workspace.state) is not None and _last_index(workspace.state) is None:
        # The user must see where the match was found.
        reset_filter(workspace)
    select(workspace, _last_index(workspace.state))


def _last_index(state: State) -> int | None:
    shown = shown_correspondences(state)
    return None if shown is None else shown.index_of(len(shown.match.correspondences) - 1)


def addition_was_undone(state: State) -> bool:
    addition = state[AddTool].addition
    return addition is not None and addition not in edits_of(state).added


def restart_if_undone(workspace: Workspace) -> None:
    if addition_was_undone(workspace.state):
        restart_adding(workspace)


def restart_adding(workspace: Workspace) -> None:
    workspace.cancel(SNAP)
    workspace.put(AddTool())
