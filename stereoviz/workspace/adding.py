"""Adding a pair by hand: a click on one sphere snaps to a partner, and a click on the other overrides it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.matching.edits import Addition
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.edited import edits_of
from stereoviz.workspace.editing import change_edits
from stereoviz.workspace.filters import reset_filter
from stereoviz.workspace.matching import Matching
from stereoviz.workspace.opening import Opened, open_serial
from stereoviz.workspace.selection import select
from stereoviz.workspace.showing import Showing, show_pair_set, shown_pairs
from stereoviz.workspace.state import State
from stereoviz.workspace.tools import Side, active_tool
from stereoviz.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stereoviz.matching.snapping import Snap


SNAP = "snap"
_STAGE = "Finding the partner"


@dataclass(frozen=True, eq=False)
class Adding:
    """The first click, the pair that it `made`, which a click on the other side replaces, and what next."""

    side: Side = "left"
    ray: Array | None = None
    made: Addition | None = None
    advice: str = "Click a point on either sphere; its partner snaps along the epipolar circle."


def add_rules(workspace: Workspace) -> None:
    workspace.when(lambda state: (active_tool(state), open_serial(state)), _start_afresh)
    workspace.when(_pair_is_gone, _follow_undo)


def click_to_add(workspace: Workspace, side: Side, ray: Array) -> None:
    state = workspace.state
    pair, adding, matching = state[Opened].pair, state[Adding], state[Matching]
    if pair is None:
        return
    second = ray if adding.ray is not None and side != adding.side else None
    if second is None:
        adding = Adding(side, ray, advice=f"{_STAGE}…")
        workspace.put(adding)
    job = partial(_snap_steps, pair, matching.dictionary, matching.settings, adding, second)
    workspace.start(SNAP, _STAGE, job, on_done=partial(_add, workspace, adding, second is not None))


def _snap_steps(
    pair: StereoPair, dictionary: Dictionary, settings: MatchSettings, first: Adding, second: Array | None
) -> Job["Snap"]:
    from stereoviz.matching.snapping import snap, snap_near

    assert first.ray is not None
    if first.side == "right":
        pair, dictionary = pair.swapped(), replace(dictionary, left=dictionary.right, right=dictionary.left)
    if second is None:
        found = snap(pair, dictionary, settings, first.ray)
    else:
        found = snap_near(pair, dictionary, settings.rows, first.ray, second)
    if found.addition and first.side == "right":
        found = replace(found, addition=found.addition.swapped())
    yield Progress(1.0, _STAGE, found)


def _add(workspace: Workspace, first: Adding, finished: bool, found: "Snap") -> None:
    other = "right" if first.side == "left" else "left"
    if found.addition is None:
        workspace.put(replace(first, advice=f"{found.remark} Click its partner on the {other} sphere."))
        return
    others = tuple(each for each in edits_of(workspace.state).added if each is not first.made)
    change_edits(workspace, added=(*others, found.addition))
    said = f"Added. {found.remark}".strip()
    if finished:
        workspace.put(Adding(advice=f"{said} Click a point for the next pair."))
    else:
        advice = f"{said} Wrong partner? Click the true one on the {other} sphere."
        workspace.put(replace(first, made=found.addition, advice=advice))
    _select_last(workspace)


def _select_last(workspace: Workspace) -> None:
    if workspace.state[Showing].pair_set == "paper":
        show_pair_set(workspace, "verified")
    if shown_pairs(workspace.state) is not None and _last_index(workspace.state) is None:
        # The user must see where the partner landed.
        reset_filter(workspace)
    select(workspace, _last_index(workspace.state))


def _last_index(state: State) -> int | None:
    shown = shown_pairs(state)
    return None if shown is None else shown.index_of(len(shown.match.pairs) - 1)


def _pair_is_gone(state: State) -> bool:
    made = state[Adding].made
    return made is not None and made not in edits_of(state).added


def _follow_undo(workspace: Workspace) -> None:
    if _pair_is_gone(workspace.state):
        _start_afresh(workspace)


def _start_afresh(workspace: Workspace) -> None:
    workspace.cancel(SNAP)
    workspace.put(Adding())
