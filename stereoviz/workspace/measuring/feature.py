"""Registers measuring with the workspace and its file. Editing's undo history covers the measurements."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from stereoviz.workspace.core.feature import DocumentPart, Feature, Rule
from stereoviz.workspace.core.state import State
from stereoviz.workspace.depth.state import depth_key
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.measuring.commands import restart_measuring
from stereoviz.workspace.measuring.points import (
    LocatedEnds,
    ends_to_locate,
    locate_ends,
    photograph_sources,
    shown_geometry,
)
from stereoviz.workspace.measuring.state import End, Measurements, MeasuringState, measurements_of
from stereoviz.workspace.views.tools import SideName, active_tool


@dataclass(frozen=True, eq=False)
class SavedMeasuring:
    """`measured_photographs` are the sources of the open image pair."""

    measurements: Measurements = field(default_factory=Measurements)
    measured_photographs: Mapping[SideName, str] = field(default_factory=dict)


def _on_open(state: State) -> list[object]:
    document_id = state[Inputs].document_id
    return (
        [] if document_id == state[MeasuringState].document_id else [MeasuringState(document_id=document_id)]
    )


def _load(saved: SavedMeasuring, state: State, inputs_changed: bool) -> Iterator[object]:
    """Like other edits, measurements stay on a photograph that has been retouched."""
    measurements, now = saved.measurements, photograph_sources(state)
    renamed = {old: now[side] for side, old in saved.measured_photographs.items() if old != now[side]}

    def moved(end: End) -> End:
        return replace(end, source=renamed.get(end.source, end.source))

    if renamed and measurements.items:
        items = tuple(
            replace(each, start=moved(each.start), end=moved(each.end)) for each in measurements.items
        )
        measurements = replace(measurements, items=items)
    yield MeasuringState(measurements, state[Inputs].document_id)


FEATURE = Feature(
    rules=(
        Rule(ends_to_locate, locate_ends),
        Rule(lambda state: (active_tool(state), *shown_geometry(state)), restart_measuring),
        # The points would keep old depth maps alive.
        Rule(depth_key, lambda workspace: workspace.put(LocatedEnds())),
    ),
    on_open=_on_open,
    document=DocumentPart(
        SavedMeasuring, lambda state: SavedMeasuring(measurements_of(state), photograph_sources(state)), _load
    ),
)
