"""A match with the user's edits laid over it."""

from dataclasses import replace

from stereoviz.matching.edits import Addition, Edits, Rejection, edited
from stereoviz.matching.settings import Placement
from stereoviz.workspace.matching import MATCH_KINDS, Match, Matching
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.state import Selector, State, derived


def edits_of(state: State) -> Edits:
    return state[Opened].edits


def edited_match(state: State, placement: Placement) -> Match | None:
    return _SELECTORS[placement](state)


def _selector(placement: Placement) -> Selector[Match | None]:
    @derived(
        lambda state: state[Matching].results.get(placement),
        lambda state: edits_of(state).rejected,
        # The paper's pairs are there to show what its method finds unaided.
        lambda state: edits_of(state).added if placement == "guided" else (),
    )
    def select(
        match: Match | None, rejected: tuple[Rejection, ...], added: tuple[Addition, ...]
    ) -> Match | None:
        if match is None or not (rejected or added):
            return match
        return replace(match, pairs=edited(match.pairs, rejected, added))

    return select


_SELECTORS = {placement: _selector(placement) for placement in MATCH_KINDS}
