"""The lengths of the measurements in the current view, with their uncertainty."""

from dataclasses import dataclass, replace

import numpy as np

from stereoviz.geometry.pose import DepthUnit
from stereoviz.geometry.rays import unit
from stereoviz.records import Array
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.measuring.points import ScenePoint, cloud_source, point_of, shown_geometry
from stereoviz.workspace.measuring.state import Measurement, MeasureTool, measurements_of
from stereoviz.workspace.pose.state import pose_in_use
from stereoviz.workspace.views.cloud import ShownCloud
from stereoviz.workspace.views.cloud_model import shows_cloud


@dataclass(frozen=True, eq=False)
class Length:
    """A distance between two `points` (2, 3), and its standard deviation. A `given` one has set the scale."""

    points: Array
    value: float
    sigma: float
    unit: DepthUnit
    reliable: bool
    given: bool = False

    @classmethod
    def between(cls, start: ScenePoint, end: ScenePoint, scale: float, length_unit: DepthUnit) -> "Length":
        way, variance = end.position - start.position, 0.0
        for point in (start, end):
            share = float(unit(way) @ point.ray) ** 2
            variance += share * point.along**2 + (1 - share) * point.across**2
        value, sigma = scale * float(np.linalg.norm(way)), scale * variance**0.5
        points = scale * np.array([start.position, end.position])
        return cls(points, value, sigma, length_unit, start.reliable and end.reliable)

    def __str__(self) -> str:
        if self.given:
            return f"{self.value:.6g} m, given"
        return format_length(self.value, self.sigma, self.unit, self.reliable)


def format_length(value: float, sigma: float, length_unit: DepthUnit, reliable: bool) -> str:
    """With as many decimals as the uncertainty allows."""
    name = "m" if length_unit == "metres" else "baselines"
    if not reliable:
        return f"about {float(f'{value:.2g}'):g} {name}, not reliable"
    decimals = int(np.clip(-np.floor(np.log10(max(sigma, 1e-9) / 2)), 0, 6))
    return f"{value:.{decimals}f} ± {sigma:.{decimals}f} {name}"


def cloud_scale(state: State) -> tuple[float, DepthUnit]:
    """The factor that a typed length gives to the supplied cloud, and the unit of the result."""
    cloud, scale = state[ShownCloud].cloud, measurements_of(state).cloud_scales.get(cloud_source(state))
    return (scale, "metres") if scale else (1.0, cloud.unit if cloud else "baselines")


def shown_scale(state: State) -> tuple[float, DepthUnit]:
    """The factor from the unit of a `ScenePoint` to the displayed unit, and that unit."""
    if shows_cloud(state):
        return cloud_scale(state)
    pose = pose_in_use(state)
    return (pose.baseline, pose.unit) if pose else (1.0, "baselines")


def _shown_points(state: State) -> tuple[tuple[Measurement, ScenePoint | None, ScenePoint | None], ...]:
    sources = shown_geometry(state).keys()
    shown = (each for each in measurements_of(state).items if {each.start.source, each.end.source} <= sources)
    return tuple((each, point_of(state, each.start), point_of(state, each.end)) for each in shown)


@derived(_shown_points, shown_scale)
def shown_lengths(
    points: tuple[tuple[Measurement, ScenePoint | None, ScenePoint | None], ...],
    scale: tuple[float, DepthUnit],
) -> dict[Measurement, Length | None]:
    """None where an end has no depth, or none yet. The error of a length that set the scale adds to all."""
    lengths = {
        each: Length.between(start, end, *scale) if start and end else None for each, start, end in points
    }
    for measurement, reference in lengths.items():
        if reference and measurement.true_length and np.isclose(reference.value, measurement.true_length):
            share = reference.sigma / reference.value
            lengths = {
                each: length and replace(length, sigma=float(np.hypot(length.sigma, share * length.value)))
                for each, length in lengths.items()
            }
            return lengths | {measurement: replace(reference, given=True)}
    return lengths


def chosen_measurement(state: State) -> Measurement | None:
    """The one that was chosen, or else the last."""
    shown = list(shown_lengths(state))
    return next(
        (each for each in shown if each.start is state[MeasureTool].chosen), shown[-1] if shown else None
    )
