"""Registers the inspector and the probe with the workspace."""

from stereoviz.workspace.core.feature import Feature, Rule, ViewPart
from stereoviz.workspace.inspector.inspection import (
    InspectorOptions,
    inspect_target,
    inspection_target,
    reset_pursuit_preview,
    target_ray,
)
from stereoviz.workspace.inspector.probe import (
    Probe,
    clear_probe,
    clear_probe_if_selected,
    probe_inputs,
    run_probe,
)
from stereoviz.workspace.matching.selection import Selection
from stereoviz.workspace.views.tools import active_tool

FEATURE = Feature(
    rules=(
        Rule(inspection_target, inspect_target),
        Rule(target_ray, reset_pursuit_preview),
        Rule(active_tool, clear_probe),
        Rule(lambda state: state[Selection], clear_probe_if_selected),
        Rule(probe_inputs, run_probe),
    ),
    on_open=lambda state: [Probe()],
    view=(ViewPart("inspector", InspectorOptions, transient=("step", "rho", "flicker")),),
)
