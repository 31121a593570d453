"""Rejecting and restoring correspondences."""

from dataclasses import replace
from typing import Any

import numpy as np

from stereoviz.matching.edits import SAME_POINT, Rejection
from stereoviz.matching.pairs import Verdict
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import Inputs, edits_of
from stereoviz.workspace.matching.display import shows_rejected
from stereoviz.workspace.matching.selection import selected_correspondence
from stereoviz.workspace.matching.table import deselect_leaving_row


def change_edits(workspace: Workspace, **changes: Any) -> None:
    inputs = workspace.state[Inputs]
    workspace.put(inputs.with_edits(replace(inputs.edits, **changes)))


def can_reject(state: State) -> bool:
    return _selected_verdict(state) == Verdict.VERIFIED


def can_restore(state: State) -> bool:
    return _selected_verdict(state) == Verdict.REMOVED_BY_HAND


def reject_selected(workspace: Workspace) -> None:
    """A correspondence that was added by hand is deleted instead."""
    selected = selected_correspondence(workspace.state)
    if selected is None or not can_reject(workspace.state):
        return
    correspondences, row, edits = selected[0].correspondences, selected[1], edits_of(workspace.state)
    with workspace.batch():
        added = correspondences.added is not None and correspondences.added[row]
        if added or not shows_rejected(workspace.state):
            # Otherwise the selection would move to a neighbour, which a second key press would reject.
            deselect_leaving_row(workspace)
        if added:
            gone = edits.added[row - len(correspondences)]
            change_edits(workspace, added=tuple(each for each in edits.added if each is not gone))
        else:
            radius = SAME_POINT * np.pi / correspondences.settings.rows
            rejection = Rejection(
                correspondences.left.ray[row].copy(), correspondences.right.ray[row].copy(), radius
            )
            change_edits(workspace, rejected=(*edits.rejected, rejection))


def restore_selected(workspace: Workspace) -> None:
    if selected := selected_correspondence(workspace.state):
        correspondence, rejected = (
            selected[0].correspondences[selected[1]],
            edits_of(workspace.state).rejected,
        )
        kept = tuple(
            each for each in rejected if not each.covers(correspondence.left.ray, correspondence.right.ray)
        )
        change_edits(workspace, rejected=kept)


def restore_all(workspace: Workspace) -> None:
    change_edits(workspace, rejected=())


def _selected_verdict(state: State) -> int | None:
    selected = selected_correspondence(state)
    return None if selected is None else int(selected[0].correspondences.verdict[selected[1]])
