"""Registers the reconstruction with the workspace and its file."""

import json
from dataclasses import dataclass, replace

import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry.pose import DepthUnit, Pose
from stereoviz.geometry.rays import require_rays
from stereoviz.io.json_file import load_json
from stereoviz.io.paths import path_from, relative_path
from stereoviz.io.results.cameras import camera_fields, camera_from_fields
from stereoviz.io.results.tracks import Reconstruction, TrackedView
from stereoviz.tracks.cloud import DenseCloud
from stereoviz.tracks.tracks import Tracks
from stereoviz.workspace.core.feature import DocumentPart, Feature, Rule
from stereoviz.workspace.core.state import State
from stereoviz.workspace.dataset.browser import DataSetBrowser
from stereoviz.workspace.dataset.work import image_paths
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.tracks.reconstruct import RECONSTRUCT
from stereoviz.workspace.tracks.state import ReconstructionState, supplied_cloud, supply_cloud


@dataclass(frozen=True, eq=False)
class ViewRecord:
    """`image` starts at the open left image's folder. `camera` is the JSON of a tracks file's camera."""

    image: str
    camera: str | None
    pose: Pose | None

    def __post_init__(self) -> None:
        if self.camera is not None:
            camera_from_fields(load_json(self.camera))


@dataclass(frozen=True, eq=False)
class ReconstructionRecord:
    views: tuple[ViewRecord, ...]
    tracks: Tracks
    unit: DepthUnit
    dense: DenseCloud | None = None
    shown: bool = False

    def __post_init__(self) -> None:
        tracks, dense = self.tracks, self.dense
        shapes = [
            (tracks.point, tracks.colour),
            (tracks.point[:, 0], tracks.length),
            (tracks.ray[:, 0], tracks.view),
        ]
        if dense is not None:
            shapes += [
                (dense.point, dense.normal),
                (dense.point, dense.colour),
                (dense.point[:, 0], dense.sigma),
            ]
        placed = [number for number, view in enumerate(self.views) if view.camera and view.pose]
        if not (
            all(first.shape == second.shape and first.shape[1:] in ((), (3,)) for first, second in shapes)
            and tracks.length.dtype.kind == tracks.view.dtype.kind == "i"
            and (tracks.length > 1).all()
            and tracks.length.sum() == len(tracks.view)
            and np.isin(tracks.view, placed).all()
        ):
            raise InputError("The reconstruction's arrays do not fit together.")
        require_rays("A track", tracks.ray)


@dataclass(frozen=True, eq=False)
class SavedReconstruction:
    reconstruction: ReconstructionRecord | None = None


def _on_open(state: State) -> list[object]:
    """The scene lasts while its own photographs are browsed, but the 3D view turns to the chosen ones."""
    scene, inputs = state[ReconstructionState], state[Inputs]
    is_own = inputs.files is not None and image_paths(inputs)[0] in scene.images
    return [replace(scene, shown=False) if is_own else ReconstructionState()]


def _save(state: State) -> SavedReconstruction:
    scene, files = state[ReconstructionState], state[Inputs].files
    if (found := scene.found) is None or files is None:
        return SavedReconstruction()
    views = tuple(
        ViewRecord(
            relative_path(view.image, files.left),
            json.dumps(camera_fields(view.camera)) if view.camera else None,
            view.camera_from_world,
        )
        for view in found.views
    )
    return SavedReconstruction(
        ReconstructionRecord(views, found.tracks, found.unit, found.dense, scene.shown)
    )


def _load(saved: SavedReconstruction, state: State, inputs_changed: bool) -> list[object]:
    record, inputs = saved.reconstruction, state[Inputs]
    if record is None or inputs.files is None:
        return [ReconstructionState()]
    folder = inputs.files.left.resolve().parent
    views = tuple(
        TrackedView(
            path_from(folder, view.image),
            camera_from_fields(load_json(view.camera)) if view.camera else None,
            view.pose,
        )
        for view in record.views
    )
    found = Reconstruction(views, {}, record.tracks, record.unit, record.dense)
    return [replace(ReconstructionState.of(found, inputs), shown=record.shown)]


FEATURE = Feature(
    rules=(
        Rule(supplied_cloud, supply_cloud),
        Rule(lambda state: state[DataSetBrowser].dataset, lambda workspace: workspace.cancel(RECONSTRUCT)),
    ),
    on_open=_on_open,
    document=DocumentPart(
        SavedReconstruction,
        _save,
        _load,
        revision=lambda state: state[ReconstructionState].found,
        # It takes minutes to compute again.
        has_user_work=lambda state: (
            bool(state[ReconstructionState].found) and not state[ReconstructionState].in_file
        ),
    ),
)
