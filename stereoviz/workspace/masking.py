"""Painting masks over what should not be matched, such as drifting clouds or the tripod."""

from dataclasses import dataclass

import numpy as np

from stereoviz.records import Array
from stereoviz.sphere.strokes import Fill, Stroke
from stereoviz.workspace.edited import edits_of
from stereoviz.workspace.editing import change_edits
from stereoviz.workspace.posing import pose_in_use
from stereoviz.workspace.state import State
from stereoviz.workspace.tools import Side, active_tool
from stereoviz.workspace.workspace import Workspace

BRUSH_RANGE_DEG = (1, 45)
_ZENITH = np.array([[0.0, -1.0, 0.0]])


@dataclass(frozen=True)
class Brush:
    """With `both`, a stroke also lands where the other view shows the same far things."""

    radius_deg: int = 8
    both: bool = True
    fill: Fill = "none"


def has_strokes(state: State) -> bool:
    return bool(edits_of(state).left_strokes or edits_of(state).right_strokes)


def paint(workspace: Workspace, side: Side, rays: Array) -> None:
    """One stroke of the brush, which erases if that is the active tool."""
    state = workspace.state
    brush, pose = state[Brush], pose_in_use(state)
    ours = Stroke(rays, float(np.radians(brush.radius_deg)), active_tool(state) == "erase", brush.fill)
    turn = np.eye(3) if pose is None else pose.R.T if side == "left" else pose.R
    theirs = (Stroke(rays @ turn, ours.radius, ours.erase, ours.fill),) if brush.both else ()
    _add_strokes(workspace, *(((ours,), theirs) if side == "left" else (theirs, (ours,))))


def mask_upper_half(workspace: Workspace) -> None:
    half = Stroke(_ZENITH, np.pi / 2)
    _add_strokes(workspace, (half,), (half,))


def clear_masks(workspace: Workspace) -> None:
    change_edits(workspace, left_strokes=(), right_strokes=())


def _add_strokes(workspace: Workspace, left: tuple[Stroke, ...], right: tuple[Stroke, ...]) -> None:
    edits = edits_of(workspace.state)
    change_edits(workspace, left_strokes=edits.left_strokes + left, right_strokes=edits.right_strokes + right)
