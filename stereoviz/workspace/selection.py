"""The selected pair. It is kept as a ray, so that it survives matching again and a change of set."""

from dataclasses import dataclass

import numpy as np

from stereoviz.records import Array
from stereoviz.workspace.matching import Match
from stereoviz.workspace.opening import open_serial
from stereoviz.workspace.showing import Shown, shown_pairs
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.workspace import Workspace

_SAME_PLACE = np.cos(np.radians(0.5))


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
    """Select a pair that shows the method well: strong, well aligned, and near the middle of the view."""
    shown = shown_pairs(workspace.state)
    if shown is not None and len(shown.rows):
        pairs = shown.pairs
        strength = np.minimum(np.abs(pairs.left.coefficient), np.abs(pairs.right.coefficient))
        facing = 1 + pairs.left.ray[:, 2]
        level = 1 - pairs.left.ray[:, 1] ** 2
        merit = strength * facing * level * np.nan_to_num(pairs.ncc).clip(0) ** 8
        select(workspace, int(np.argmax(merit * pairs.verified * (pairs.origin.step == 0))))


@derived(shown_pairs, lambda state: state[Selection], open_serial)
def selected_index(shown: Shown | None, selection: Selection, serial: int) -> int | None:
    """The selected pair's place among those on show."""
    if shown is None or not len(shown.rows) or selection.ray is None or selection.serial != serial:
        return None
    nearness = shown.pairs.left.ray @ selection.ray
    near = np.flatnonzero(nearness > _SAME_PLACE)
    if not len(near):
        return None
    itself = near[shown.rows[near] == selection.row]
    return int(itself[0] if len(itself) else np.argmax(nearness))


def selected_pair(state: State) -> tuple[Match, int] | None:
    """The match on show, and the selected row of it."""
    shown, index = shown_pairs(state), selected_index(state)
    return None if shown is None or index is None else (shown.match, int(shown.rows[index]))
