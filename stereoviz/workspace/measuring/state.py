"""The user's measurements. Only the clicks are stored, so the lengths follow the pose and the masks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from stereoviz.errors import InputError, require_range
from stereoviz.records import Array
from stereoviz.workspace.core.state import State
from stereoviz.workspace.views.tools import active_tool

LENGTH_RANGE = (1e-4, 1e6)


@dataclass(frozen=True, eq=False)
class End:
    """`source` identifies a photograph, and `position` is a ray of it; or a cloud, and one of its points."""

    source: str
    position: Array

    def __post_init__(self) -> None:
        if self.position.shape != (3,) or not np.isfinite(self.position).all():
            raise InputError("A measurement's end is not three finite numbers.")


@dataclass(frozen=True, eq=False)
class Measurement:
    """`true_length`, in metres, is what the user typed for it."""

    start: End
    end: End
    true_length: float | None = None


@dataclass(frozen=True, eq=False)
class Measurements:
    """`cloud_scales` gives each scaled cloud's metres per unit. An image pair's scale is its baseline."""

    items: tuple[Measurement, ...] = ()
    cloud_scales: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for scale in self.cloud_scales.values():
            require_range("A cloud's scale", scale, 1e-12, 1e12)


@dataclass(frozen=True, eq=False)
class MeasuringState:
    """The measurements of the document `document_id`, including those on a data set's other photographs."""

    measurements: Measurements = field(default_factory=Measurements)
    document_id: int = 0


@dataclass(frozen=True, eq=False)
class MeasureTool:
    """The `first` click of a new measurement, and the start of the `chosen` one. `problem` is a refusal."""

    first: End | None = None
    chosen: End | None = None
    problem: str = ""


def is_measuring(state: State) -> bool:
    return active_tool(state) == "measure"


def measurements_of(state: State) -> Measurements:
    return state[MeasuringState].measurements
