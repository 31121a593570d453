"""Installs the Pose menu and panel in the window."""

from functools import partial

from PySide6.QtGui import QGuiApplication

from stereoviz.gui.canvas.panel import ScenePriority
from stereoviz.gui.canvas.scene import SIDES, SceneFields, SpherePaths
from stereoviz.gui.inputs.open_dialog import POSE_FILTER
from stereoviz.gui.inspector.panel import INSPECTOR
from stereoviz.gui.pose.editor import labelled_matrix
from stereoviz.gui.pose.panel import AUTO_MASK_TIP, PosePanel
from stereoviz.gui.shell.window import SIDE, MainWindow
from stereoviz.gui.widgets.dialogs import ask_for_file, ask_where_to_save
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import Inputs, working_folder
from stereoviz.workspace.pose.auto_mask import FoundMask, found_mask, toggle_auto_mask, uses_auto_mask
from stereoviz.workspace.pose.commands import estimate_pose, invert_pose, load_pose, save_pose, swap_sides
from stereoviz.workspace.pose.state import POSE, PoseState, pose_in_use

_MASK_COLOUR = "#ff8ad8"


def install(window: MainWindow) -> None:
    with_pair = partial(window.add_action, "Pose", enabled=lambda state: state[Inputs].image_pair)
    with_pose = partial(window.add_action, "Pose", enabled=pose_in_use)
    with_pair("&Estimate the pose", estimate_pose, shortcut="Ctrl+E")
    actions = {
        "Load…": with_pair("&Load a pose…", lambda _: _load(window), tip="JSON with R and t, or a matrix."),
        "Save…": with_pose("&Save the pose…", lambda _: _save(window), tip="Write the pose as JSON."),
        "Copy": with_pose("&Copy as a matrix", _copy, tip="Copy the pose as a labelled 4×4 matrix."),
        "Invert": with_pose(
            "Use the &inverse", invert_pose, tip="For a pose that was written as left_from_right."
        ),
        "Swap left, right": with_pair(
            "S&wap left and right", swap_sides, tip="Exchange the photographs; the pose follows."
        ),
    }
    window.menu("Pose").addSeparator()
    with_pair("&Mask the sky and the rig", toggle_auto_mask, tip=AUTO_MASK_TIP, checked=uses_auto_mask)
    window.add_panel("Pose", PosePanel(window.workspace, actions), SIDE, behind=INSPECTOR)
    window.canvas.add_scene_part(_mask_scene)
    window.canvas.add_scene_part(_preview_scene, ScenePriority.POSE_PREVIEW)


@derived(found_mask)
def _mask_scene(found: FoundMask | None) -> SceneFields:
    sides = zip(SIDES, found.outlines if found else (), strict=False)
    paths = tuple(SpherePaths(side, rays, _MASK_COLOUR) for side, rays in sides if len(rays))
    return {"outlines": paths} if paths else {}


def _preview_scene(state: State) -> SceneFields:
    if (pose := state[PoseState].preview) is None:
        return {}
    return {
        "pose": pose,
        "fan": True,
        "caption": "Epipoles and circles show the edited pose. Apply it to match again.",
    }


def _load(window: MainWindow) -> None:
    workspace = window.workspace
    folder = working_folder(workspace.state)
    ask_for_file(window, "Load a pose", folder, POSE_FILTER, partial(load_pose, workspace))


def _save(window: MainWindow) -> None:
    workspace = window.workspace
    ask_where_to_save(
        window,
        "Save the pose",
        working_folder(workspace.state) / "pose.json",
        "Poses (*.json)",
        partial(save_pose, workspace),
    )


def _copy(workspace: Workspace) -> None:
    if pose := pose_in_use(workspace.state):
        QGuiApplication.clipboard().setText(labelled_matrix(pose))
        workspace.post(Message(POSE, "Copied the pose as a 4×4 matrix, right_from_left."))
