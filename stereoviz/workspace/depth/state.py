"""Each side's depth map, which is computed only once a view or a tool needs it.

The maps are in baselines, so a change of scale leaves them up to date.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from stereoviz.depth.mesh import MeshDetail, mesh_steps
from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import unit
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.state import State, derived, same
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.depth.layer import DepthLayer, layer_steps, trusted_samples
from stereoviz.workspace.inputs.images import posed_image_pair, unscaled_key
from stereoviz.workspace.matching.state import MatchingState
from stereoviz.workspace.measuring.state import is_measuring, measurements_of
from stereoviz.workspace.views.cloud_model import shows_cloud
from stereoviz.workspace.views.layers import LayerState
from stereoviz.workspace.views.models import SurfaceModel
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import SideName

if TYPE_CHECKING:
    from stereoviz.depth.depth_map import DepthMap

DEPTH_JOBS: dict[SideName, str] = {"left": "depth", "right": "depth-right"}
_STAGES = {"left": "Mapping the depth", "right": "Mapping the right image's depth"}
# Few enough triangles for software OpenGL.
_VIEW_DETAIL = MeshDetail(cells=200_000, error=0.01, texture_side=2048, smooth=True)


@dataclass(frozen=True, eq=False)
class DepthInputs:
    """`image_pair` has a baseline of 1. Inputs with the same `key` give the same depth maps."""

    image_pair: StereoPair
    rows: int
    max_parallax_deg: float
    key: tuple[object, ...]

    @classmethod
    def of(cls, image_pair: StereoPair, rows: int, max_parallax_deg: float) -> "DepthInputs":
        pose = Pose(image_pair.known_pose.R, unit(image_pair.known_pose.t), "baselines")
        image_pair = replace(image_pair, pose=pose, true_pose=None, baseline=None)
        key = (*unscaled_key(image_pair), rows, max_parallax_deg)
        return cls(image_pair, rows, max_parallax_deg, key)

    def seen_from(self, side: SideName) -> StereoPair:
        return self.image_pair if side == "left" else self.image_pair.swapped()


@dataclass(frozen=True, eq=False)
class DepthArrays:
    """The arrays of a `DepthMap`, as a workspace file holds them."""

    range: Array
    reliable: Array
    normal: Array
    sigma: Array

    def __post_init__(self) -> None:
        shape = self.range.shape
        found = [(array.shape, array.dtype.kind) for array in vars(self).values()]
        if (
            len(shape) != 2
            or 0 in shape
            or found != [(shape, "f"), (shape, "b"), ((*shape, 3), "f"), (shape, "f")]
        ):
            raise InputError("A depth map's arrays have the wrong shape or type.")


@dataclass(frozen=True, eq=False)
class SideDepth:
    """A depth map with its `layer` and, on the left, its `model` for the 3D view."""

    side: SideName
    map: "DepthMap"
    layer: DepthLayer
    model: SurfaceModel | None


@dataclass(frozen=True, eq=False)
class DepthState:
    """All of it is for the inputs with this `key`. `arrays` may come from a file, and not be `ready` yet."""

    key: tuple[object, ...] | None = None
    arrays: Mapping[SideName, DepthArrays] = field(default_factory=dict)
    ready: Mapping[SideName, SideDepth] = field(default_factory=dict)


_NO_DEPTH = DepthState()


@derived(posed_image_pair, lambda state: state[MatchingState].settings)
def depth_inputs(image_pair: StereoPair | None, settings: MatchSettings) -> DepthInputs | None:
    if image_pair is None or image_pair.known_pose.rotation_only:
        return None
    return DepthInputs.of(image_pair, settings.rows, settings.max_parallax_deg)


def depth_key(state: State) -> tuple[object, ...] | None:
    inputs = depth_inputs(state)
    return inputs.key if inputs else None


def current_depth(state: State) -> DepthState:
    return state[DepthState] if same(state[DepthState].key, depth_key(state)) else _NO_DEPTH


def side_depth(state: State, side: SideName) -> SideDepth | None:
    return current_depth(state).ready.get(side)


def needed_sides(state: State) -> tuple[SideName, ...]:
    if shows_cloud(state):
        return ()
    if is_measuring(state):
        return "left", "right"
    if state[DisplayOptions].projection == "3d":
        return ("left", "right") if measurements_of(state).items else ("left",)
    return ("left", "right") if state[LayerState].layer == "depth" else ()


def is_mapping(state: State) -> bool:
    return any(state[Activity].task(kind) for kind in DEPTH_JOBS.values())


def can_map_depth(state: State) -> bool:
    """Whether a depth map that is needed was cancelled or failed, and so waits for the user to ask again."""
    missing = any(side_depth(state, side) is None for side in needed_sides(state))
    return missing and depth_inputs(state) is not None and not is_mapping(state)


def why_no_depth(state: State) -> str:
    if (image_pair := posed_image_pair(state)) is None:
        return "Depth needs a pose"
    if image_pair.known_pose.rotation_only:
        return "The pose is a pure rotation, so there is no depth"
    return "Mapping the depth…" if is_mapping(state) else "No depth map: choose View ▸ Map the depth again"


def follow_depth_inputs(workspace: Workspace) -> None:
    """Drop what is out of date, and map what is needed."""
    key = depth_key(workspace.state)
    if not same(key, workspace.state[DepthState].key):
        workspace.cancel(*DEPTH_JOBS.values())
        workspace.dismiss(lambda message: message.topic in DEPTH_JOBS.values())
        workspace.put(DepthState(key))
    map_depth(workspace)


def map_depth(workspace: Workspace) -> None:
    state = workspace.state
    inputs, known = depth_inputs(state), current_depth(state)
    if inputs is None or not can_map_depth(state):
        return
    side = next(side for side in needed_sides(state) if side not in known.ready)

    def keep(found: SideDepth) -> None:
        now, depth = workspace.state[DepthState], found.map
        if same(now.key, inputs.key):
            arrays = DepthArrays(depth.range, depth.reliable, depth.normal, depth.sigma)
            workspace.update(
                DepthState, arrays={**now.arrays, side: arrays}, ready={**now.ready, side: found}
            )
        map_depth(workspace)

    limits = known.ready["left"].layer.limits if side == "right" else None
    job = partial(_side_steps, inputs, side, known.arrays.get(side), limits)
    workspace.start(DEPTH_JOBS[side], _STAGES[side], job, on_done=keep)


def depth_map_steps(inputs: DepthInputs, side: SideName, arrays: DepthArrays | None) -> Job["DepthMap"]:
    from stereoviz.depth.depth_map import DepthMap, depth_steps

    image_pair = inputs.seen_from(side)
    if arrays is not None:
        depth = DepthMap(**vars(arrays), pose=image_pair.known_pose, view=image_pair.left)
        yield Progress(1.0, _STAGES[side], depth)
        return
    for record in depth_steps(image_pair, inputs.rows, np.radians(inputs.max_parallax_deg)):
        # The left side has given the same warning.
        yield record if side == "left" else replace(record, warning=None)


def _side_steps(
    inputs: DepthInputs, side: SideName, arrays: DepthArrays | None, limits: tuple[float, float] | None
) -> Job[SideDepth]:
    stage, model = _STAGES[side], None
    depth = yield from as_part(depth_map_steps(inputs, side, arrays), 0.0, 0.75, stage)
    layer = yield from as_part(layer_steps(depth, inputs.rows, limits), 0.75, 0.85, stage)
    if side == "left":
        mesh = yield from as_part(mesh_steps(depth, _VIEW_DETAIL, fill=True), 0.85, 1.0, stage)
        model = SurfaceModel.of(mesh, np.vstack([trusted_samples(depth).point, np.zeros(3)]))
    yield Progress(1.0, stage, SideDepth(side, depth, layer, model))
