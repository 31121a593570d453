"""Adding and removing measurements, and setting the scale from one."""

import re
from dataclasses import replace
from typing import Any

from stereoviz.geometry.pose import BASELINE_RANGE
from stereoviz.records import Array
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.depth.state import depth_inputs, side_depth, why_no_depth
from stereoviz.workspace.measuring.lengths import chosen_measurement, shown_lengths, shown_scale
from stereoviz.workspace.measuring.points import cloud_source, photograph_sources, quick_point
from stereoviz.workspace.measuring.state import (
    LENGTH_RANGE,
    End,
    Measurement,
    MeasureTool,
    MeasuringState,
    measurements_of,
)
from stereoviz.workspace.pose.commands import set_baseline
from stereoviz.workspace.pose.state import POSE
from stereoviz.workspace.tracks.reconstruct import RECONSTRUCT
from stereoviz.workspace.views.cloud_model import cloud_model, shows_cloud
from stereoviz.workspace.views.tools import SideName

SCALE = "scale"
MAX_MEASUREMENTS = 200
_ROUGH_SCALE = 0.05
_METRES_PER_UNIT = {"": 1, "m": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}


def measure_at(workspace: Workspace, side: SideName, ray: Array) -> None:
    inputs, depth = depth_inputs(workspace.state), side_depth(workspace.state, side)
    if inputs is None or depth is None:
        workspace.update(
            MeasureTool, problem=f"That sphere has no depth yet. {why_no_depth(workspace.state)}"
        )
    elif quick_point(inputs, depth, ray) is None:
        workspace.update(MeasureTool, problem="That point is masked, or too far to measure. Click another.")
    else:
        _add_end(workspace, End(photograph_sources(workspace.state)[side], ray))


def measure_in_cloud(workspace: Workspace, row: int) -> None:
    if model := cloud_model(workspace.state):
        _add_end(workspace, End(cloud_source(workspace.state), model.cloud.points[row].astype(float)))


def restart_measuring(workspace: Workspace) -> None:
    workspace.update(MeasureTool, first=None, problem="")


def choose_measurement(workspace: Workspace, index: int) -> None:
    workspace.put(MeasureTool(chosen=list(shown_lengths(workspace.state))[index].start))


def remove_measurement(workspace: Workspace) -> None:
    """Remove the chosen one. A scale that it has set stays."""
    chosen, items = chosen_measurement(workspace.state), measurements_of(workspace.state).items
    if chosen:
        _change(workspace, items=tuple(each for each in items if each is not chosen))


def set_true_length(workspace: Workspace, text: str) -> bool:
    """Scale everything so that the chosen measurement has the typed length. Returns whether that was done."""
    state, metres = workspace.state, _metres(text)
    chosen = chosen_measurement(state)
    length = shown_lengths(state)[chosen] if chosen else None
    if chosen is None or length is None:
        return _refuse(workspace, "Measure something first, then type its true length.")
    if metres is None:
        return _refuse(workspace, "Type a length, such as 2.03, 2.03 m, 203 cm or 80 in.")
    if not length.reliable or length.value < 3 * length.sigma:
        return _refuse(
            workspace, "This length is too uncertain to set the scale. Click points with more texture."
        )
    scale = shown_scale(state)[0] * metres / length.value
    if not BASELINE_RANGE[0] <= scale <= BASELINE_RANGE[1]:
        return _refuse(workspace, "That length gives an impossible scale. Check its unit.")
    known = measurements_of(state)
    items = tuple(replace(each, true_length=metres) if each is chosen else each for each in known.items)
    with workspace.batch():
        notice = (
            f"Set the scale, to within {length.sigma / length.value:.1%}. Lengths and exports are in metres."
        )
        if shows_cloud(state):
            _change(workspace, items=items, cloud_scales={**known.cloud_scales, cloud_source(state): scale})
        else:
            _change(workspace, items=items)
            set_baseline(workspace, scale)
            notice += f" The cameras are {scale:.3g} m apart."
        if length.sigma > _ROUGH_SCALE * length.value:
            notice += " For a better scale, measure something nearer, and sideways from the cameras' path."
        workspace.put(MeasureTool(chosen=chosen.start))
        # The last two say how to get metres.
        outdated = SCALE, POSE, RECONSTRUCT
        workspace.dismiss(lambda message: message.level == "notice" and message.topic in outdated)
        workspace.post(Message(SCALE, notice))
    return True


def _add_end(workspace: Workspace, end: End) -> None:
    first, items = workspace.state[MeasureTool].first, measurements_of(workspace.state).items
    if len(items) >= MAX_MEASUREMENTS:
        _refuse(workspace, f"A workspace holds {MAX_MEASUREMENTS} measurements. Remove one first.")
    # A double click is one point.
    elif first is None or (first.source == end.source and (first.position == end.position).all()):
        workspace.update(MeasureTool, first=end, problem="")
    else:
        with workspace.batch():
            _change(workspace, items=(*items, Measurement(first, end)))
            workspace.put(MeasureTool())


def _change(workspace: Workspace, **changes: Any) -> None:
    measurements = replace(measurements_of(workspace.state), **changes)
    workspace.update(MeasuringState, measurements=measurements)


def _refuse(workspace: Workspace, problem: str) -> bool:
    workspace.update(MeasureTool, problem=problem)
    return False


def _metres(text: str) -> float | None:
    """A decimal comma is accepted, but not 2,030 mm, where it more likely separates thousands."""
    found = re.fullmatch(r"(\d*[.,]?\d+|\d+[.,])\s*([a-z]*)", text.strip().lower())
    if not found or found[2] not in _METRES_PER_UNIT or re.fullmatch(r"\d+,\d{3}\s*[cm]m", found[0]):
        return None
    metres = float(found[1].replace(",", ".")) * _METRES_PER_UNIT[found[2]]
    return metres if LENGTH_RANGE[0] <= metres <= LENGTH_RANGE[1] else None
