"""The selected correspondence. It is stored as a ray, so that it survives a new match or a change of set."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.rays import angle_between
from stereoviz.records import Array
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.display import shown_correspondences, unfiltered_correspondences
from stereoviz.workspace.matching.quantities import MatchSubset
from stereoviz.workspace.matching.state import MatchResult

_MIN_COSINE = np.cos(np.radians(0.5))
# α in 1/pixel, for an atom about five pixels across.
_SHARP_SCALE = 0.4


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
    """Select one that shows the method well: strong, sharp, and central in its patch and in the view."""
    shown = shown_correspondences(workspace.state)
    if shown is not None and len(shown.rows):
        correspondences = shown.correspondences
        strength = np.minimum(
            np.abs(correspondences.left.coefficient), np.abs(correspondences.right.coefficient)
        )
        facing = 1 + correspondences.left.ray[:, 2]
        level = 1 - correspondences.left.ray[:, 1] ** 2
        off_centre = (
            angle_between(correspondences.left.ray, correspondences.origin.left_frame[:, :, 2])
            / correspondences.origin.pitch
        )
        sharpness = np.minimum(
            correspondences.left.alpha * correspondences.origin.pitch, _SHARP_SCALE
        ) * np.exp(-((off_centre / 3) ** 2))
        score = strength * facing * level * sharpness * np.nan_to_num(correspondences.ncc).clip(0) ** 8
        select(
            workspace, int(np.argmax(score * correspondences.verified * (correspondences.origin.step == 0)))
        )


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
