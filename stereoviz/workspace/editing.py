"""Rejecting and restoring pairs."""

from dataclasses import replace
from typing import Any

import numpy as np

from stereoviz.matching.edits import SAME_POINT, Rejection
from stereoviz.matching.pairs import Verdict
from stereoviz.workspace.edited import edits_of
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.selection import selected_pair
from stereoviz.workspace.showing import shows_rejected
from stereoviz.workspace.state import State
from stereoviz.workspace.table import vacate_line
from stereoviz.workspace.workspace import Workspace


def change_edits(workspace: Workspace, **changes: Any) -> None:
    opened = workspace.state[Opened]
    workspace.put(opened.with_edits(replace(opened.edits, **changes)))


def can_reject(state: State) -> bool:
    return _selected_verdict(state) == Verdict.VERIFIED


def can_restore(state: State) -> bool:
    return _selected_verdict(state) == Verdict.REMOVED_BY_HAND


def reject_selected(workspace: Workspace) -> None:
    """A pair that was added by hand is taken away again."""
    selected = selected_pair(workspace.state)
    if selected is None or not can_reject(workspace.state):
        return
    pairs, row, edits = selected[0].pairs, selected[1], edits_of(workspace.state)
    with workspace.batch():
        added = pairs.added is not None and pairs.added[row]
        if added or not shows_rejected(workspace.state):
            # Or a neighbour would stand in for it, and fall to a second key press.
            vacate_line(workspace)
        if added:
            gone = edits.added[row - len(pairs)]
            change_edits(workspace, added=tuple(each for each in edits.added if each is not gone))
        else:
            radius = SAME_POINT * np.pi / pairs.settings.rows
            rejection = Rejection(pairs.left.ray[row].copy(), pairs.right.ray[row].copy(), radius)
            change_edits(workspace, rejected=(*edits.rejected, rejection))


def restore_selected(workspace: Workspace) -> None:
    if selected := selected_pair(workspace.state):
        pair, rejected = selected[0].pairs[selected[1]], edits_of(workspace.state).rejected
        kept = tuple(each for each in rejected if not each.covers(pair.left.ray, pair.right.ray))
        change_edits(workspace, rejected=kept)


def restore_all(workspace: Workspace) -> None:
    change_edits(workspace, rejected=())


def _selected_verdict(state: State) -> int | None:
    selected = selected_pair(state)
    return None if selected is None else int(selected[0].pairs.verdict[selected[1]])
