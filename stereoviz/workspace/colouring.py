"""The quantity by which the pairs on show are coloured."""

from dataclasses import dataclass

from stereoviz.sphere.ground_truth import has_ground_truth
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.quantities import QUANTITIES, TRUE_ERROR, VERDICT
from stereoviz.workspace.showing import Showing, shows_rejected
from stereoviz.workspace.state import State


@dataclass(frozen=True)
class Colouring:
    """`by` is a key of `QUANTITIES`, or `VERDICT`; None until the user chooses."""

    by: str | None = None


def offered_quantities(state: State) -> tuple[str, ...]:
    pair = state[Opened].pair
    return tuple(
        key for key in QUANTITIES if key != TRUE_ERROR or (pair is not None and has_ground_truth(pair))
    )


def colour_by(state: State) -> str:
    """Only verified pairs have a depth, so the others start in the colours of their W or their verdict."""
    chosen = state[Colouring].by
    if chosen is not None and chosen in (*offered_quantities(state), VERDICT):
        return chosen
    if state[Showing].pair_set != "verified":
        return "W"
    return VERDICT if shows_rejected(state) else "depth"
