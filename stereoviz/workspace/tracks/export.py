"""Writing the reconstruction for other tools, at the scale that a typed length has given it."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias

from stereoviz.geometry.pose import DepthUnit, Pose
from stereoviz.io.atomic import require_writable
from stereoviz.io.results.tracks import Reconstruction
from stereoviz.progress import Job, Progress, as_part
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.export.writing import start_writing
from stereoviz.workspace.tracks.state import ReconstructionState, scene_scale

# A "ply" holds the dense cloud, or else the tracks' points. "pinhole" is COLMAP with pinhole images.
SceneFormat: TypeAlias = Literal["ply", "pinhole", "colmap", "csv"]


def export_scene(workspace: Workspace, kind: SceneFormat, path: Path) -> None:
    if found := workspace.state[ReconstructionState].found:
        job = partial(_export_steps, found, *scene_scale(workspace.state), kind)
        start_writing(workspace, path, "Exporting", job)


def _export_steps(
    found: Reconstruction, scale: float, unit: DepthUnit, kind: SceneFormat, path: Path, in_use: list[Path]
) -> Job[str]:
    from stereoviz.api.export import STAGE, export_result_steps

    found, is_file = _scaled(found, scale, unit), kind in ("ply", "csv")
    if is_file:
        require_writable(path, [*in_use, *(view.image for view in found.views)])
    result = found.dense if kind == "ply" and found.dense else found
    # The dialog has asked before replacing a file, but not about what a folder holds.
    job = export_result_steps(result, path, kind if is_file else "colmap", is_file, kind == "pinhole")
    summary = yield from as_part(job, 0.0, 1.0)
    yield Progress(1.0, STAGE, summary, notice=f"{summary} Lengths are in {unit}.")


def _scaled(found: Reconstruction, scale: float, unit: DepthUnit) -> Reconstruction:
    views = tuple(
        replace(
            view, camera_from_world=(pose := view.camera_from_world) and Pose(pose.R, scale * pose.t, unit)
        )
        for view in found.views
    )
    dense = found.dense and replace(
        found.dense, point=scale * found.dense.point, sigma=scale * found.dense.sigma, unit=unit
    )
    tracks = replace(found.tracks, point=scale * found.tracks.point)
    return replace(found, views=views, tracks=tracks, unit=unit, dense=dense)
