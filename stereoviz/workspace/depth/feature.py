"""Registers the depth maps with the workspace and its file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from stereoviz.workspace.core.feature import DocumentPart, Feature, Rule
from stereoviz.workspace.core.state import State
from stereoviz.workspace.depth.state import (
    DepthArrays,
    DepthInputs,
    DepthState,
    current_depth,
    depth_inputs,
    depth_key,
    follow_depth_inputs,
    needed_sides,
)
from stereoviz.workspace.inputs.images import posed_image_pair
from stereoviz.workspace.views.tools import SideName


@dataclass(frozen=True, eq=False)
class DepthRecord:
    rows: int
    max_parallax_deg: float
    maps: Mapping[SideName, DepthArrays]


@dataclass(frozen=True, eq=False)
class SavedDepth:
    depth: DepthRecord | None = None


def _save(state: State) -> SavedDepth:
    inputs, arrays = depth_inputs(state), current_depth(state).arrays
    return SavedDepth(
        DepthRecord(inputs.rows, inputs.max_parallax_deg, arrays) if inputs and arrays else None
    )


def _load(saved: SavedDepth, state: State, inputs_changed: bool) -> Iterator[object]:
    record, image_pair = saved.depth, posed_image_pair(state)
    if record and image_pair and not inputs_changed:
        yield DepthState(DepthInputs.of(image_pair, record.rows, record.max_parallax_deg).key, record.maps)


FEATURE = Feature(
    rules=(Rule(lambda state: (depth_key(state), needed_sides(state)), follow_depth_inputs),),
    document=DocumentPart(SavedDepth, _save, _load),
)
