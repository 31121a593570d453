"""The reconstruction of a data set, and how the map and the 3D view show it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stereoviz.geometry.pose import DepthUnit
from stereoviz.geometry.rays import unit
from stereoviz.io.results.tracks import Reconstruction
from stereoviz.records import Array
from stereoviz.sphere.dataset import DataSet
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.dataset.browser import CameraMap, DataSetBrowser, camera_map, estimated_map
from stereoviz.workspace.dataset.work import canonical
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.measuring.lengths import cloud_scale
from stereoviz.workspace.views.cloud import CloudCamera, PointCloud, ShownCloud
from stereoviz.workspace.views.options import DisplayOptions


@dataclass(frozen=True, eq=False)
class ReconstructionState:
    """`cloud` is `found` for the 3D view, which draws it in place of the image pair while it is `shown`.

    `images` are the `canonical` paths of the views. `in_file` means that a tracks file holds the result.
    """

    found: Reconstruction | None = None
    cloud: PointCloud | None = None
    images: tuple[Path, ...] = ()
    shown: bool = False
    in_file: bool = False

    @classmethod
    def of(cls, found: Reconstruction, inputs: Inputs | None, in_file: bool = False) -> "ReconstructionState":
        """The open images tell which way is down for this camera."""
        view = inputs.image_pair.left if inputs and inputs.image_pair else None
        down = np.eye(3)[1] if view is None or view.upright is None else view.upright[:, 1]
        cloud = _cloud_of(found, down)
        return cls(
            found, cloud, canonical_all(view.image for view in found.views), cloud is not None, in_file
        )


def canonical_all(images: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(map(canonical, images))


def _cloud_of(found: Reconstruction, down_in_camera: Array) -> PointCloud | None:
    """The tracks take the place of a missing dense cloud."""
    cameras = tuple(
        CloudCamera(view.image.stem, view.camera_from_world) for view in found.views if view.camera_from_world
    )
    if not cameras or not (found.dense or len(found.tracks)):
        return None
    down = unit(sum(down_in_camera @ camera.camera_from_world.R for camera in cameras) + 1e-6 * np.eye(3)[1])
    if dense := found.dense:
        return PointCloud(dense.point, dense.colour, cameras, found.unit, down, dense.normal, dense.sigma)
    return PointCloud(found.tracks.point, found.tracks.colour, cameras, found.unit, down)


def supplied_cloud(state: State) -> PointCloud | None:
    return state[ReconstructionState].cloud if state[ReconstructionState].shown else None


def supply_cloud(workspace: Workspace) -> None:
    workspace.put(ShownCloud(supplied_cloud(workspace.state)))


def show_scene(workspace: Workspace, shown: bool = True) -> None:
    """Go to the 3D view of the whole scene, or give that view back to the image pair."""
    with workspace.batch():
        workspace.update(ReconstructionState, shown=shown)
        # Its rule would come a step late, when the 3D view has begun to map the image pair's depth.
        supply_cloud(workspace)
        if supplied_cloud(workspace.state):
            workspace.update(DisplayOptions, projection="3d")


def scene_scale(state: State) -> tuple[float, DepthUnit]:
    """The factor that a typed length gives to the reconstruction, and its unit, even while it is hidden."""
    cloud = state[ReconstructionState].cloud
    return cloud_scale(state if state[ShownCloud].cloud is cloud else state.with_parts(ShownCloud(cloud)))


@derived(lambda state: state[DataSetBrowser].dataset, lambda state: state[ReconstructionState].images)
def is_reconstructed(dataset: DataSet | None, images: tuple[Path, ...]) -> bool:
    """Whether the reconstruction is that of the data set on the map."""
    if dataset is None or len(dataset.files) != len(images):
        return False
    return canonical_all(files.image for files in dataset.files) == images


@derived(
    lambda state: state[DataSetBrowser].dataset,
    lambda state: state[ReconstructionState].found if is_reconstructed(state) else None,
    lambda state: state[ReconstructionState].cloud,
    scene_scale,
)
def shown_map(
    dataset: DataSet | None,
    found: Reconstruction | None,
    cloud: PointCloud | None,
    scale: tuple[float, DepthUnit],
) -> CameraMap | None:
    if dataset and dataset.camera_from_world is None and found and cloud:
        return estimated_map([view.camera_from_world for view in found.views], cloud.down, *scale)
    return camera_map(dataset) if dataset else None
