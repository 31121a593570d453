"""Registers the inspector and the probe with the workspace."""

from stereoviz.workspace.core.feature import Feature, Rule, ViewPart
from stereoviz.workspace.core.state import State
from stereoviz.workspace.inputs.images import images_id
from stereoviz.workspace.inspector.inspection import (
    InspectorOptions,
    inspect_target,
    inspection_target,
    reset_pursuit_preview,
    show_spheres,
    target_ray,
)
from stereoviz.workspace.inspector.probe import (
    Probe,
    clear_probe,
    clear_probe_if_selected,
    probe_inputs,
    run_probe,
)
from stereoviz.workspace.learning.state import is_learning
from stereoviz.workspace.matching.selection import Selection
from stereoviz.workspace.shell.appearance import Appearance
from stereoviz.workspace.views.layers import LayerState
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import active_tool


def _work_on_the_spheres(state: State) -> tuple[object, ...]:
    """It changes when the user asks for something that the enlarged inspector would hide."""
    return (
        images_id(state),
        state[Appearance].layout,
        active_tool(state),
        state[DisplayOptions].projection,
        state[LayerState].layer,
        is_learning(state),
    )


FEATURE = Feature(
    rules=(
        Rule(inspection_target, inspect_target),
        Rule(target_ray, reset_pursuit_preview),
        Rule(active_tool, clear_probe),
        Rule(lambda state: state[Selection], clear_probe_if_selected),
        Rule(probe_inputs, run_probe),
        Rule(_work_on_the_spheres, show_spheres),
    ),
    on_open=lambda state: [Probe()],
    view=(ViewPart("inspector", InspectorOptions, transient=("step", "rho", "flicker")),),
)
