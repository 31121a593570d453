"""The selected correspondence. It is stored as a ray, so that it survives a new match or a change of set."""

from dataclasses import dataclass

import numpy as np

from stereoviz.records import Array
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.display import shown_correspondences, unfiltered_correspondences
from stereoviz.workspace.matching.examples import clear_examples
from stereoviz.workspace.matching.quantities import MatchSubset
from stereoviz.workspace.matching.state import MatchResult

_MIN_COSINE = np.cos(np.radians(0.5))


@dataclass(frozen=True, eq=False)
class Selection:
    """`row`, an index into the match, tells apart correspondences that share a left `ray`."""

    ray: Array | None = None
    row: int = 0


def select(workspace: Workspace, index: int | None) -> None:
    """Select a correspondence by its index among the displayed ones, or select none."""
    shown = shown_correspondences(workspace.state)
    if shown is None or index is None:
        workspace.put(Selection())
    else:
        ray, row = shown.correspondences.left.ray[index], int(shown.rows[index])
        workspace.put(Selection(ray, row))


def select_clear_correspondence(workspace: Workspace) -> None:
    """Select the one that shows the method best or, if such an example is selected, the next best."""
    if examples := _examples(workspace.state):
        index = selected_index(workspace.state)
        select(workspace, examples[(examples.index(index) + 1) % len(examples) if index in examples else 0])


@derived(shown_correspondences)
def _examples(shown: MatchSubset | None) -> list[int]:
    return clear_examples(shown) if shown is not None and len(shown.rows) else []


@derived(unfiltered_correspondences, lambda state: state[Selection])
def _selected_row(unfiltered: MatchSubset | None, selection: Selection) -> int | None:
    """Found before filtering, so that the selection does not move to a neighbour when the filter hides it."""
    if unfiltered is None or not len(unfiltered.rows) or selection.ray is None:
        return None
    cosines = unfiltered.correspondences.left.ray @ selection.ray
    itself = unfiltered.index_of(selection.row)
    index = itself if itself is not None and cosines[itself] > _MIN_COSINE else int(np.argmax(cosines))
    return int(unfiltered.rows[index]) if cosines[index] > _MIN_COSINE else None


def selected_index(state: State) -> int | None:
    """The index of the selected correspondence among the displayed ones."""
    shown, row = shown_correspondences(state), _selected_row(state)
    return None if shown is None or row is None else shown.index_of(row)


def selected_correspondence(state: State) -> tuple[MatchResult, int] | None:
    """The displayed match, and its selected row."""
    shown, index = shown_correspondences(state), selected_index(state)
    return None if shown is None or index is None else (shown.match, int(shown.rows[index]))
