"""Writing the left image's depth map, which is computed first if need be."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.io.exports.depth_file import DepthFormat, depth_file_steps, require_depth_output
from stereoviz.progress import Job, as_part
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.depth.state import (
    DepthArrays,
    DepthInputs,
    current_depth,
    depth_inputs,
    depth_map_steps,
)
from stereoviz.workspace.export.writing import WRITE, start_writing
from stereoviz.workspace.pose.state import pose_in_use


@dataclass(frozen=True)
class DepthExportOptions:
    """With `fill`, every export has estimates where the depth is not reliable. The mesh always has."""

    fill: bool = False


def check_depth_exportable(workspace: Workspace, kind: DepthFormat) -> bool:
    pose = pose_in_use(workspace.state)
    if kind != "png" or (pose is not None and pose.unit == "metres"):
        return True
    text = (
        "A PNG holds millimetres, but the scale is not known. Measure something and type its true length, "
        "give the baseline in the Pose tab, or export a TIFF."
    )
    workspace.post_error(WRITE, InputError(text))
    return False


def export_depth(workspace: Workspace, kind: DepthFormat, path: Path) -> None:
    inputs, pose = depth_inputs(workspace.state), pose_in_use(workspace.state)
    if inputs and pose and check_depth_exportable(workspace, kind):
        arrays = current_depth(workspace.state).arrays.get("left")
        fill = kind == "glb" or workspace.state[DepthExportOptions].fill
        start_writing(workspace, path, "Exporting", partial(_export_steps, inputs, arrays, pose, kind, fill))


def _export_steps(
    inputs: DepthInputs,
    arrays: DepthArrays | None,
    pose: Pose,
    kind: DepthFormat,
    fill: bool,
    path: Path,
    files_in_use: list[Path],
) -> Job[str]:
    # The file dialog has asked before replacing anything.
    require_depth_output(path, kind, files_in_use, overwrite=True)
    depth = yield from as_part(depth_map_steps(inputs, "left", arrays), 0.0, 0.6)
    depth = replace(depth, range=depth.range * pose.baseline, sigma=depth.sigma * pose.baseline, pose=pose)
    which = (
        "It includes estimates where the depth is not reliable." if fill else "It holds only reliable depths."
    )
    for record in depth_file_steps(depth, kind, path, fill):
        notice = record.value and f"{record.value} {which}"
        yield replace(record, fraction=0.6 + 0.4 * record.fraction, notice=notice)
