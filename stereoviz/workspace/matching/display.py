"""The displayed correspondences: the same-centre, guided or verified set, edited and filtered."""

from dataclasses import dataclass, replace

import numpy as np

from stereoviz.matching.edits import Addition, Rejection, edited
from stereoviz.matching.pairs import Verdict
from stereoviz.matching.settings import Placement
from stereoviz.sphere.ground_truth import has_ground_truth
from stereoviz.workspace.core.state import Selector, State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import Inputs, edits_of
from stereoviz.workspace.matching.filters import Filter
from stereoviz.workspace.matching.quantities import GROUND_TRUTH_ERROR, QUANTITIES, VERDICT, MatchSubset
from stereoviz.workspace.matching.state import (
    MATCH_JOBS,
    MatchingState,
    MatchResult,
    is_out_of_date,
    show_placement,
)
from stereoviz.workspace.views.options import CorrespondenceSet, DisplayOptions

PLACEMENTS: dict[CorrespondenceSet, Placement] = {
    "paper": "same-centre",
    "guided": "guided",
    "verified": "guided",
}
_VERIFIED: frozenset[int] = frozenset({Verdict.VERIFIED})
_EVERY_VERDICT: frozenset[int] = frozenset(Verdict)


def edited_match(state: State, placement: Placement) -> MatchResult | None:
    return _EDITED_MATCHES[placement](state)


def _edited_match_selector(placement: Placement) -> Selector[MatchResult | None]:
    @derived(
        lambda state: state[MatchingState].results.get(placement),
        lambda state: edits_of(state).rejected,
        # The same-centre set shows what the paper's method finds unaided, so it gets no additions.
        lambda state: edits_of(state).added if placement == "guided" else (),
    )
    def select(
        match: MatchResult | None, rejected: tuple[Rejection, ...], added: tuple[Addition, ...]
    ) -> MatchResult | None:
        if match is None or not (rejected or added):
            return match
        return replace(match, correspondences=edited(match.correspondences, rejected, added))

    return select


_EDITED_MATCHES = {placement: _edited_match_selector(placement) for placement in MATCH_JOBS}


def show_correspondence_set(workspace: Workspace, pair_set: CorrespondenceSet) -> None:
    with workspace.batch():
        workspace.update(DisplayOptions, pair_set=pair_set)
        workspace.update(Filter, verdicts=None)
        show_placement(workspace, PLACEMENTS[pair_set])


def match_of(state: State, pair_set: CorrespondenceSet) -> MatchResult | None:
    return edited_match(state, PLACEMENTS[pair_set])


def count_of(state: State, pair_set: CorrespondenceSet) -> int | None:
    """The number of correspondences in a set, or None while it has no up-to-date result."""
    match = match_of(state, pair_set)
    if match is None or is_out_of_date(state, match):
        return None
    return (
        int(np.count_nonzero(match.correspondences.verified))
        if pair_set == "verified"
        else len(match.correspondences)
    )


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
    return _VERIFIED if state[DisplayOptions].pair_set == "verified" else _EVERY_VERDICT


@derived(
    lambda state: match_of(state, state[DisplayOptions].pair_set),
    lambda state: state[DisplayOptions].pair_set == "verified",
    lambda state: _own_verdicts(state) | shown_verdicts(state),
)
def unfiltered_correspondences(
    match: MatchResult | None, refined: bool, verdicts: frozenset[int]
) -> MatchSubset | None:
    """The displayed set before filtering, including any rejected correspondences that were asked for."""
    if match is None:
        return None
    return MatchSubset(match, np.flatnonzero(np.isin(match.correspondences.verdict, list(verdicts))), refined)


@derived(unfiltered_correspondences, lambda state: state[Filter])
def shown_correspondences(unfiltered: MatchSubset | None, in_use: Filter) -> MatchSubset | None:
    if unfiltered is None or (kept := in_use.keeps(unfiltered)).all():
        return unfiltered
    return MatchSubset(unfiltered.match, unfiltered.rows[kept], unfiltered.refined)


def shown_is_out_of_date(state: State) -> bool:
    shown = shown_correspondences(state)
    return shown is not None and is_out_of_date(state, shown.match)


@dataclass(frozen=True)
class Colouring:
    """`by` is a key of `QUANTITIES`, or `VERDICT`; None until the user chooses."""

    by: str | None = None


def available_quantities(state: State) -> tuple[str, ...]:
    image_pair = state[Inputs].image_pair
    return tuple(
        key
        for key in QUANTITIES
        if key != GROUND_TRUTH_ERROR or (image_pair is not None and has_ground_truth(image_pair))
    )


def colour_by(state: State) -> str:
    """Only verified correspondences have a depth, so the others are coloured by W or by verdict at first."""
    chosen = state[Colouring].by
    if chosen is not None and chosen in (*available_quantities(state), VERDICT):
        return chosen
    if state[DisplayOptions].pair_set != "verified":
        return "W"
    return VERDICT if shows_rejected(state) else "depth"
