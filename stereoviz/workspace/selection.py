"""The selected pair. It is kept as a ray, so that it survives matching again and a change of set."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.rays import angle_between
from stereoviz.records import Array
from stereoviz.workspace.matching import Match
from stereoviz.workspace.opening import open_serial
from stereoviz.workspace.showing import shown_pairs, unfiltered_pairs
from stereoviz.workspace.shown import Shown
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.workspace import Workspace

_SAME_PLACE = np.cos(np.radians(0.5))
# α in 1/pixel, for an atom about five pixels across.
_CRISP = 0.4


@dataclass(frozen=True, eq=False)
class Selection:
    """`row`, of the match, tells apart pairs that share a left `ray`; `serial` is that of the open pair."""

    ray: Array | None = None
    row: int = 0
    serial: int = 0


def select(workspace: Workspace, index: int | None) -> None:
    """Select one of the pairs on show, by its place among them, or none."""
    shown = shown_pairs(workspace.state)
    if shown is None or index is None:
        workspace.put(Selection())
    else:
        ray, row = shown.pairs.left.ray[index], int(shown.rows[index])
        workspace.put(Selection(ray, row, open_serial(workspace.state)))


def select_clear_pair(workspace: Workspace) -> None:
    """Select a pair that shows the method well: strong, crisp, in mid-patch and in mid-view."""
    shown = shown_pairs(workspace.state)
    if shown is not None and len(shown.rows):
        pairs = shown.pairs
        strength = np.minimum(np.abs(pairs.left.coefficient), np.abs(pairs.right.coefficient))
        facing = 1 + pairs.left.ray[:, 2]
        level = 1 - pairs.left.ray[:, 1] ** 2
        off_centre = angle_between(pairs.left.ray, pairs.origin.left_frame[:, :, 2]) / pairs.origin.pitch
        crisp = np.minimum(pairs.left.alpha * pairs.origin.pitch, _CRISP) * np.exp(-((off_centre / 3) ** 2))
        merit = strength * facing * level * crisp * np.nan_to_num(pairs.ncc).clip(0) ** 8
        select(workspace, int(np.argmax(merit * pairs.verified * (pairs.origin.step == 0))))


@derived(unfiltered_pairs, lambda state: state[Selection], open_serial)
def _selected_row(whole: Shown | None, selection: Selection, serial: int) -> int | None:
    """Sought before filtering, so that no neighbour stands in for a pair that the filter hides."""
    if whole is None or not len(whole.rows) or selection.ray is None or selection.serial != serial:
        return None
    nearness = whole.pairs.left.ray @ selection.ray
    itself = whole.index_of(selection.row)
    index = itself if itself is not None and nearness[itself] > _SAME_PLACE else int(np.argmax(nearness))
    return int(whole.rows[index]) if nearness[index] > _SAME_PLACE else None


def selected_index(state: State) -> int | None:
    """The selected pair's place among those on show."""
    shown, row = shown_pairs(state), _selected_row(state)
    return None if shown is None or row is None else shown.index_of(row)


def selected_pair(state: State) -> tuple[Match, int] | None:
    """The match on show, and the selected row of it."""
    shown, index = shown_pairs(state), selected_index(state)
    return None if shown is None or index is None else (shown.match, int(shown.rows[index]))
