"""Where the ends of the measurements are in space."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from stereoviz.depth.sampling import DepthSamples, point_near
from stereoviz.geometry.rays import unit
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.sphere.pair import PANORAMA_ROWS
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.depth.state import DepthInputs, SideDepth, depth_inputs, side_depth
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.measuring.state import End, MeasureTool, measurements_of
from stereoviz.workspace.views.cloud import PointCloud, ShownCloud
from stereoviz.workspace.views.cloud_model import cloud_model, shows_cloud
from stereoviz.workspace.views.models import CloudModel
from stereoviz.workspace.views.tools import SideName

LOCATE = "measure"
_STAGE = "Measuring"
# In pixels of the working resolution: how well a click is aimed, and how well a cloud's views were matched.
_CLICK_SIGMA, _CLOUD_DISPARITY_SIGMA = 0.3, 0.3

Geometry: TypeAlias = SideDepth | CloudModel


@dataclass(frozen=True, eq=False)
class ScenePoint:
    """In baselines in the left camera's frame, or in a cloud's own unit and frame.

    It was seen along `ray`. Its standard deviations are `along` that ray and `across` it.
    """

    position: Array
    ray: Array
    along: float
    across: float
    reliable: bool


@dataclass(frozen=True, eq=False)
class LocatedEnds:
    """For each end, the geometry on which it was located, and its point, unless it has no finite depth."""

    points: Mapping[End, tuple[Geometry, ScenePoint | None]] = field(default_factory=dict)


@derived(lambda state: state[Inputs])
def photograph_sources(inputs: Inputs) -> dict[SideName, str]:
    """A photograph is known by its content, so its measurements survive a swap, a move and browsing."""
    files = inputs.files
    first, second = (
        (inputs.digests.get(path, "") for path in (files.left, files.right)) if files else ("", "")
    )
    sources = first, second if second != first else f"{second}:second"
    return {"left": sources[inputs.swapped], "right": sources[not inputs.swapped]}


@derived(lambda state: state[ShownCloud].cloud)
def cloud_source(cloud: PointCloud | None) -> str:
    """A cloud is known by its cameras' positions, which fix its frame."""
    if cloud is None:
        return ""
    centres = np.array([camera.camera_from_world.centre for camera in cloud.cameras])
    return "cloud:" + hashlib.sha256((centres.round(3) + 0.0).tobytes()).hexdigest()


def shown_geometry(state: State) -> dict[str, Geometry | None]:
    """What the current view measures on, by source. None is not ready."""
    if shows_cloud(state):
        return {cloud_source(state): cloud_model(state)}
    return {source: side_depth(state, side) for side, source in photograph_sources(state).items()}


def point_of(state: State, end: End) -> ScenePoint | None:
    geometry, point = state[LocatedEnds].points.get(end, (None, None))
    return point if geometry is shown_geometry(state).get(end.source) else None


def ends_to_locate(state: State) -> tuple[tuple[End, Geometry], ...]:
    shown, located, first = shown_geometry(state), state[LocatedEnds].points, state[MeasureTool].first
    ends = [*(end for each in measurements_of(state).items for end in (each.start, each.end)), first]
    return tuple(
        (end, geometry)
        for end in ends
        if end and (geometry := shown.get(end.source)) and located.get(end, (None,))[0] is not geometry
    )


def locate_ends(workspace: Workspace) -> None:
    def keep(points: dict[End, tuple[Geometry, ScenePoint | None]]) -> None:
        workspace.put(LocatedEnds({**workspace.state[LocatedEnds].points, **points}))

    if ends := ends_to_locate(workspace.state):
        job = partial(_locate_steps, ends, depth_inputs(workspace.state))
        workspace.start(LOCATE, _STAGE, job, on_done=keep, quiet=True)


def quick_point(inputs: DepthInputs, depth: SideDepth, ray: Array) -> ScenePoint | None:
    """As the depth map has it, without the refinement that a measurement gets."""
    return _scene_point(inputs, depth, point_near(depth.map, ray, np.pi / inputs.rows))


def _locate_steps(
    ends: tuple[tuple[End, Geometry], ...], inputs: DepthInputs | None
) -> Job[dict[End, tuple[Geometry, ScenePoint | None]]]:
    points: dict[End, tuple[Geometry, ScenePoint | None]] = {}
    for end, geometry in ends:
        yield Progress(len(points) / len(ends), _STAGE)
        if isinstance(geometry, CloudModel):
            points[end] = geometry, _cloud_point(geometry, end.position)
        elif inputs is not None:
            points[end] = geometry, _refined_point(inputs, geometry, unit(end.position))
    yield Progress(1.0, _STAGE, points)


def _refined_point(inputs: DepthInputs, depth: SideDepth, ray: Array) -> ScenePoint | None:
    from stereoviz.depth.refinement import refined_range

    sample = point_near(depth.map, ray, np.pi / inputs.rows)
    if sample.reliable and np.isfinite(sample.range):
        refined = refined_range(inputs.seen_from(depth.side), depth.map, inputs.rows, sample)
        sample = replace(sample, range=np.array(refined))
    return _scene_point(inputs, depth, sample)


def _scene_point(inputs: DepthInputs, depth: SideDepth, sample: DepthSamples) -> ScenePoint | None:
    if not np.isfinite(sample.range):
        return None
    position, ray, pose = sample.point, sample.ray, inputs.image_pair.known_pose
    if depth.side == "right":
        position, ray = (position - pose.t) @ pose.R, ray @ pose.R
    across = _CLICK_SIGMA * np.pi / inputs.rows * float(sample.range)
    return ScenePoint(position, ray, float(sample.sigma), across, bool(sample.reliable))


def _cloud_point(model: CloudModel, position: Array) -> ScenePoint:
    cloud, pitch = model.cloud, np.pi / PANORAMA_ROWS
    nearest = model.camera_centres[np.argsort(np.linalg.norm(model.camera_centres - position, axis=1))[:2]]
    distance, baseline = np.linalg.norm(position - nearest[0]), np.linalg.norm(nearest[-1] - nearest[0])
    if cloud.sigma is None:
        along = _CLOUD_DISPARITY_SIGMA * pitch * distance**2 / max(baseline, pitch * distance)
    else:
        along = cloud.sigma[np.nanargmin(np.abs(cloud.points - position).sum(axis=1))]
    return ScenePoint(position, unit(position - nearest[0]), float(along), model.spacing / 2, True)
