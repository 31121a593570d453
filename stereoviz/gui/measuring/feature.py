"""The measuring tool's menu item, and how it appears in every view."""

from collections.abc import Callable
from functools import partial

from stereoviz.geometry.pose import DepthUnit
from stereoviz.gui.canvas.panel import ScenePriority
from stereoviz.gui.canvas.scene import Ruler, SceneFields
from stereoviz.gui.measuring.strip import MeasureStrip
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.views.strip_3d import Strip3D
from stereoviz.records import Array
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.depth.state import DepthInputs, DepthState, depth_inputs
from stereoviz.workspace.measuring.commands import measure_at, measure_in_cloud
from stereoviz.workspace.measuring.lengths import (
    Length,
    chosen_measurement,
    shown_lengths,
    shown_scale,
)
from stereoviz.workspace.measuring.points import ScenePoint, point_of, quick_point
from stereoviz.workspace.measuring.state import Measurement, MeasureTool, is_measuring
from stereoviz.workspace.views.cloud_model import shows_cloud
from stereoviz.workspace.views.layers import LayerState
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import SideName, toggle_tool


def install(window: MainWindow) -> None:
    workspace = window.workspace
    action = window.add_action(
        "Edit",
        "Measure a &distance",
        partial(toggle_tool, tool="measure"),
        shortcut="D",
        tip="Click two points in any view. Typing the true length of one measurement sets the scale (D).",
        enabled=lambda state: is_measuring(state) or depth_inputs(state) or shows_cloud(state),
        checked=is_measuring,
    )
    for strip in window.canvas.findChildren(Strip3D):
        strip.add_button(action, "Measure")
    window.canvas.column.addWidget(MeasureStrip(workspace, window.canvas.spheres))
    window.canvas.add_scene_part(_measuring_scene, ScenePriority.TOOL)
    window.canvas.spheres.pointed.connect(partial(_clicked, workspace))
    window.canvas.spheres.cloud_pointed.connect(partial(measure_in_cloud, workspace))


def _clicked(workspace: Workspace, side: SideName, ray: Array) -> None:
    if is_measuring(workspace.state):
        measure_at(workspace, side, ray)


def _measuring_scene(state: State) -> SceneFields:
    """On the spheres, measurements are drawn only while the tool is active. The atoms then make way."""
    in_3d = state[DisplayOptions].projection == "3d"
    if not is_measuring(state):
        return {"rulers": _rulers(state)} if in_3d else {}
    fields = SceneFields(
        tool="measure", rulers=_rulers(state), follow_pointer=False, epipoles=False, marks=None
    )
    if in_3d or state[LayerState].layer != "depth":
        return fields | {"legend": None, "readout": _readout(state)}
    # Until the first click, the depth layer keeps its own readout.
    return fields | {"readout": _readout(state)} if state[MeasureTool].first else fields


def _first_point(state: State) -> ScenePoint | None:
    first = state[MeasureTool].first
    return point_of(state, first) if first else None


@derived(
    shown_lengths, lambda state: is_measuring(state) and chosen_measurement(state), _first_point, shown_scale
)
def _rulers(
    lengths: dict[Measurement, Length | None],
    chosen: Measurement | None,
    first: ScenePoint | None,
    scale: tuple[float, DepthUnit],
) -> tuple[Ruler, ...]:
    rulers = [Ruler(length.points, str(length), each is chosen) for each, length in lengths.items() if length]
    return (*rulers, Ruler(scale[0] * first.position[None], "", True)) if first else tuple(rulers)


@derived(depth_inputs, lambda state: state[DepthState], _first_point, shown_scale)
def _readout(
    inputs: DepthInputs | None, depth: DepthState, first: ScenePoint | None, scale: tuple[float, DepthUnit]
) -> Callable[[SideName, Array], str]:
    """What a click would give: a warning, or roughly the distance from the first point."""

    def readout(side: SideName, ray: Array) -> str:
        if inputs is None or side not in depth.ready:
            return ""
        if (point := quick_point(inputs, depth.ready[side], ray)) is None:
            return "No depth here"
        if first is not None:
            return str(Length.between(first, point, *scale))
        return "" if point.reliable else "The depth is not reliable here"

    return readout
