"""Which pairs are on show: the paper's, the guided or the verified ones, less what the filter hides."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from stereoviz.matching.pairs import Verdict
from stereoviz.matching.settings import Placement
from stereoviz.workspace.edited import edited_match
from stereoviz.workspace.filters import Filter
from stereoviz.workspace.matching import Match, is_out_of_date, show_placement
from stereoviz.workspace.shown import Shown
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.workspace import Workspace

PairSet: TypeAlias = Literal["paper", "guided", "verified"]

PLACEMENTS: dict[PairSet, Placement] = {"paper": "same-centre", "guided": "guided", "verified": "guided"}
_VERIFIED: frozenset[int] = frozenset({Verdict.VERIFIED})
_EVERY_VERDICT: frozenset[int] = frozenset(Verdict)


@dataclass(frozen=True)
class Showing:
    """But for `pair_set` and `atoms`, these are the fields of the spheres' scene that have the same names."""

    pair_set: PairSet = "verified"
    atoms: bool = True
    linked: bool = True
    projection: str = "globe"
    lines: bool = True
    waveforms: bool = False
    fan: bool = False
    follow_pointer: bool = True
    isolated: bool = False


def show_pair_set(workspace: Workspace, pair_set: PairSet) -> None:
    with workspace.batch():
        workspace.update(Showing, pair_set=pair_set)
        workspace.update(Filter, verdicts=None)
        show_placement(workspace, PLACEMENTS[pair_set])


def match_of(state: State, pair_set: PairSet) -> Match | None:
    return edited_match(state, PLACEMENTS[pair_set])


def count_of(state: State, pair_set: PairSet) -> int | None:
    """How many pairs a set has; None while it has none that are up to date."""
    match = match_of(state, pair_set)
    if match is None or is_out_of_date(state, match):
        return None
    return int(np.count_nonzero(match.pairs.verified)) if pair_set == "verified" else len(match.pairs)


def shown_verdicts(state: State) -> frozenset[int]:
    chosen = state[Filter].verdicts
    return _own_verdicts(state) if chosen is None else chosen


def shows_rejected(state: State) -> bool:
    return bool(shown_verdicts(state) - _VERIFIED)


def show_verdicts(workspace: Workspace, verdicts: frozenset[int]) -> None:
    workspace.update(Filter, verdicts=None if verdicts == _own_verdicts(workspace.state) else verdicts)


def toggle_rejected(workspace: Workspace) -> None:
    show_verdicts(workspace, _VERIFIED if shows_rejected(workspace.state) else _EVERY_VERDICT)


def _own_verdicts(state: State) -> frozenset[int]:
    return _VERIFIED if state[Showing].pair_set == "verified" else _EVERY_VERDICT


@derived(
    lambda state: match_of(state, state[Showing].pair_set),
    lambda state: state[Showing].pair_set == "verified",
    lambda state: _own_verdicts(state) | shown_verdicts(state),
)
def unfiltered_pairs(match: Match | None, refined: bool, verdicts: frozenset[int]) -> Shown | None:
    """The set on show, with the rejected pairs that were asked for."""
    if match is None:
        return None
    return Shown(match, np.flatnonzero(np.isin(match.pairs.verdict, list(verdicts))), refined)


@derived(unfiltered_pairs, lambda state: state[Filter])
def shown_pairs(whole: Shown | None, in_use: Filter) -> Shown | None:
    if whole is None or (kept := in_use.keeps(whole)).all():
        return whole
    return Shown(whole.match, whole.rows[kept], whole.refined)


def shown_is_out_of_date(state: State) -> bool:
    shown = shown_pairs(state)
    return shown is not None and is_out_of_date(state, shown.match)
