"""The depth layer with its legend and readout, and the File menu's items that export the depth."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from stereoviz.depth.sampling import sample_depth
from stereoviz.geometry.pose import Pose
from stereoviz.gui.canvas.panel import ScenePriority
from stereoviz.gui.canvas.scene import Legend, SceneFields
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.dialogs import ask_where_to_save
from stereoviz.io.exports.depth_file import DepthFormat
from stereoviz.records import Array
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.depth.export import DepthExportOptions, check_depth_exportable, export_depth
from stereoviz.workspace.depth.state import SideDepth, current_depth, depth_inputs, why_no_depth
from stereoviz.workspace.inputs.images import working_folder
from stereoviz.workspace.matching.quantities import QUANTITIES, format_short
from stereoviz.workspace.matching.selection import selected_index
from stereoviz.workspace.measuring.lengths import format_length
from stereoviz.workspace.pose.state import pose_in_use
from stereoviz.workspace.views.colour_map import SEQUENTIAL
from stereoviz.workspace.views.layers import LayerState
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import SideName

_FORMATS: dict[DepthFormat, tuple[str, str]] = {
    "glb": (
        "Textured &mesh",
        "The surface of the 3D view in full detail, as glTF, for Blender or a browser.",
    ),
    "ply": ("Dense point &cloud", "A coloured point for each pixel, as PLY, for MeshLab or CloudCompare."),
    "tif": ("&TIFF image", "The distance along each ray of the left image, as 32-bit floats."),
    "png": ("&PNG image", "The distance along each ray of the left image, as 16-bit millimetres."),
    "npy": ("&NumPy array", "The distance along each ray of the left image, as 32-bit floats."),
}


def install(window: MainWindow) -> None:
    menu = window.add_submenu("File", "Export depth or a &mesh")
    for kind, (text, tip) in _FORMATS.items():
        ask = partial(_ask_to_export, window, kind)
        window.add_action(menu, f"{text}…", ask, tip=tip, enabled=depth_inputs)
    menu.addSeparator()
    window.add_action(
        menu,
        "&Include unreliable depths",
        lambda workspace: workspace.put(DepthExportOptions(not workspace.state[DepthExportOptions].fill)),
        tip="Give best estimates where the depth layer is hatched. The mesh always has them.",
        checked=lambda state: state[DepthExportOptions].fill,
    )
    window.canvas.add_scene_part(_layer_scene, ScenePriority.IMAGE_LAYER)


def _ask_to_export(window: MainWindow, kind: DepthFormat, workspace: Workspace) -> None:
    if check_depth_exportable(workspace, kind):
        start = working_folder(workspace.state) / f"{'scene' if kind in ('glb', 'ply') else 'depth'}.{kind}"
        only = f"{_FORMATS[kind][0].replace('&', '')} (*.{kind})"
        ask_where_to_save(window, "Export the depth", start, only, partial(export_depth, workspace, kind))


def _layer_scene(state: State) -> SceneFields:
    """The colours mean depth here, so of the atoms only the selected one is drawn."""
    if state[LayerState].layer != "depth" or state[DisplayOptions].projection == "3d":
        return {}
    fields = _images_and_legend(state)
    if "right" not in fields:
        fields = fields | {"caption": why_no_depth(state)}
    if "left" not in fields:
        return fields
    if selected_index(state) is None:
        return fields | {"marks": None}
    return fields | {"isolated": True, "lines": False}


@derived(lambda state: current_depth(state).ready, pose_in_use)
def _images_and_legend(ready: Mapping[SideName, SideDepth], pose: Pose | None) -> SceneFields:
    if pose is None or "left" not in ready:
        return {}
    labels = tuple(map(format_short, pose.baseline * np.geomspace(*ready["left"].layer.limits, 3)))
    fields = SceneFields(
        left=ready["left"].layer.image,
        legend=Legend(f"{QUANTITIES['depth'].title(pose)}, hatched if not reliable", SEQUENTIAL, labels),
        readout=partial(_readout, ready, pose),
    )
    return fields | {"right": ready["right"].layer.image} if "right" in ready else fields


def _readout(ready: Mapping[SideName, SideDepth], pose: Pose, side: SideName, ray: Array) -> str:
    if side not in ready:
        return ""
    sample = sample_depth(ready[side].map, ray[None])[0]
    if not np.isfinite(sample.range):
        return "No depth" if np.isnan(sample.range) else "Too far to measure"
    value, sigma = (pose.baseline * float(each) for each in (sample.range, sample.sigma))
    return format_length(value, sigma, pose.unit, bool(sample.reliable))
