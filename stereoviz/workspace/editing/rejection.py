"""Rejecting and restoring correspondences."""

from dataclasses import replace
from typing import Any

import numpy as np

from stereoviz.matching.edits import SAME_POINT, Rejection
from stereoviz.matching.pairs import Verdict
from stereoviz.records import Array
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import Inputs, edits_of
from stereoviz.workspace.matching.display import shown_correspondences, shows_rejected
from stereoviz.workspace.matching.table import deselect_leaving_rows, marked_indices


def change_edits(workspace: Workspace, **changes: Any) -> None:
    inputs = workspace.state[Inputs]
    workspace.put(inputs.with_edits(replace(inputs.edits, **changes)))


def can_reject(state: State) -> bool:
    return len(_marked_rows(state, Verdict.VERIFIED)) > 0


def can_restore(state: State) -> bool:
    return len(_marked_rows(state, Verdict.REMOVED_BY_HAND)) > 0


def reject_selected(workspace: Workspace) -> None:
    """A correspondence that was added by hand is deleted instead."""
    state = workspace.state
    shown, rows, edits = shown_correspondences(state), _marked_rows(state, Verdict.VERIFIED), edits_of(state)
    if shown is None or not len(rows):
        return
    correspondences = shown.match.correspondences
    added = np.zeros(len(rows), bool) if correspondences.added is None else correspondences.added[rows]
    # Additions are the last rows, in their order.
    deleted = {edits.added[row - len(correspondences)] for row in rows[added]}
    radius = SAME_POINT * np.pi / correspondences.settings.rows
    ends = zip(correspondences.left.ray[rows[~added]], correspondences.right.ray[rows[~added]], strict=True)
    changes: dict[str, Any] = {}
    if deleted:
        changes["added"] = tuple(each for each in edits.added if each not in deleted)
    if not added.all():
        changes["rejected"] = (*edits.rejected, *(Rejection(left, right, radius) for left, right in ends))
    with workspace.batch():
        if deleted or not shows_rejected(state):
            # Otherwise the selection would move to a neighbour, which a second key press would reject.
            deselect_leaving_rows(workspace)
        change_edits(workspace, **changes)


def restore_selected(workspace: Workspace) -> None:
    state = workspace.state
    if (shown := shown_correspondences(state)) is not None:
        marked = shown.match.correspondences[_marked_rows(state, Verdict.REMOVED_BY_HAND)]
        rays = marked.left.ray, marked.right.ray
        kept = tuple(each for each in edits_of(state).rejected if not each.covers(*rays).any())
        change_edits(workspace, rejected=kept)


def restore_all(workspace: Workspace) -> None:
    change_edits(workspace, rejected=())


def _marked_rows(state: State, verdict: Verdict) -> Array:
    """The rows of the displayed match that are selected, and have this verdict."""
    if (shown := shown_correspondences(state)) is None:
        return np.empty(0, int)
    rows = shown.rows[marked_indices(state)]
    return rows[shown.match.correspondences.verdict[rows] == verdict]
