"""Painting masks over what should not be matched, such as drifting clouds or the tripod."""

from dataclasses import dataclass

import numpy as np

from stereoviz.records import Array
from stereoviz.sphere.strokes import Fill, Stroke
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.editing.rejection import change_edits
from stereoviz.workspace.inputs.images import edits_of
from stereoviz.workspace.pose.state import pose_in_use
from stereoviz.workspace.views.tools import SideName, active_tool

BRUSH_RANGE_DEG = (1, 45)
_ZENITH = np.array([[0.0, -1.0, 0.0]])


@dataclass(frozen=True)
class Brush:
    """With `both`, a stroke is also painted in the same directions of the other view."""

    radius_deg: int = 8
    both: bool = True
    fill: Fill = "none"


def has_strokes(state: State) -> bool:
    return bool(edits_of(state).left_strokes or edits_of(state).right_strokes)


def paint(workspace: Workspace, side: SideName, rays: Array) -> None:
    """One stroke of the brush, which erases if that is the active tool."""
    state = workspace.state
    brush, pose = state[Brush], pose_in_use(state)
    stroke = Stroke(rays, float(np.radians(brush.radius_deg)), active_tool(state) == "erase", brush.fill)
    rotation = np.eye(3) if pose is None else pose.R.T if side == "left" else pose.R
    copies = (Stroke(rays @ rotation, stroke.radius, stroke.erase, stroke.fill),) if brush.both else ()
    _add_strokes(workspace, *(((stroke,), copies) if side == "left" else (copies, (stroke,))))


def mask_upper_half(workspace: Workspace) -> None:
    half = Stroke(_ZENITH, np.pi / 2)
    _add_strokes(workspace, (half,), (half,))


def clear_masks(workspace: Workspace) -> None:
    change_edits(workspace, left_strokes=(), right_strokes=())


def _add_strokes(workspace: Workspace, left: tuple[Stroke, ...], right: tuple[Stroke, ...]) -> None:
    edits = edits_of(workspace.state)
    change_edits(workspace, left_strokes=edits.left_strokes + left, right_strokes=edits.right_strokes + right)
