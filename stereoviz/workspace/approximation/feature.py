"""Registers the approximation from atoms with the workspace. Nothing of it is saved."""

from dataclasses import replace

from stereoviz.workspace.approximation.state import (
    ApproximationResult,
    ApproximationView,
    context_of,
    follow_context,
    job_conditions,
    rebuild,
)
from stereoviz.workspace.core.feature import Feature, Rule
from stereoviz.workspace.core.state import State


def _on_open(state: State) -> list[object]:
    """Learning from a data set goes on while its image pairs are browsed, and so does its view."""
    view = state[ApproximationView]
    return [ApproximationResult(), replace(view, mode="run" if view.mode == "run" else None, playing=False)]


FEATURE = Feature(
    rules=(Rule(context_of, follow_context), Rule(job_conditions, rebuild)),
    on_install=follow_context,
    on_open=_on_open,
)
