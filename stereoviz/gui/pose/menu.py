"""The pose's commands in the window."""

from functools import partial
from typing import Any

from PySide6.QtGui import QGuiApplication

from stereoviz.gui.controls import ask_for_files
from stereoviz.gui.inspector.panel import INSPECTOR
from stereoviz.gui.open_dialog import POSE_FILTER
from stereoviz.gui.pose.editor import labelled_matrix
from stereoviz.gui.pose.panel import PosePanel
from stereoviz.gui.window import SIDE, Window
from stereoviz.workspace import posing
from stereoviz.workspace.messages import Message
from stereoviz.workspace.opening import Opened, working_folder
from stereoviz.workspace.pose_files import load_pose, save_pose
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace


def install(window: Window) -> None:
    with_pair = partial(window.add_action, "Pose", enabled=lambda state: state[Opened].pair)
    with_pose = partial(window.add_action, "Pose", enabled=posing.pose_in_use)
    with_pair("&Estimate the pose", posing.estimate_pose, shortcut="Ctrl+E")
    actions = {
        "Load…": with_pair("&Load a pose…", lambda _: _load(window), tip="JSON with R and t, or a matrix."),
        "Save…": with_pose("&Save the pose…", lambda _: _save(window), tip="Write the pose as JSON."),
        "Copy": with_pose("&Copy as a matrix", _copy, tip="Copy the pose as a labelled 4×4 matrix."),
        "Invert": with_pose(
            "Use the &inverse", posing.use_inverse, tip="For a pose that was written as left_from_right."
        ),
        "Swap left, right": with_pair(
            "S&wap left and right", posing.swap_sides, tip="Exchange the photographs; the pose follows."
        ),
    }
    window.add_panel("Pose", PosePanel(window.workspace, actions), SIDE, behind=INSPECTOR)
    window.stage.add_scene_part(lambda state: {"pose": posing.pose_on_show(state)})
    window.stage.add_scene_part(_draft_guides)


def _draft_guides(state: State) -> dict[str, Any]:
    if state[posing.Posing].draft is None:
        return {}
    return {"fan": True, "caption": "Epipoles and circles show the edited pose. Apply it to match again."}


def _load(window: Window) -> None:
    workspace = window.workspace
    folder = working_folder(workspace.state)
    ask_for_files(window, "Load a pose", folder, POSE_FILTER, lambda paths: load_pose(workspace, paths[0]))


def _save(window: Window) -> None:
    workspace = window.workspace
    ask_for_files(
        window,
        "Save the pose",
        working_folder(workspace.state) / "pose.json",
        "Poses (*.json)",
        lambda paths: save_pose(workspace, paths[0]),
        save_suffix="json",
    )


def _copy(workspace: Workspace) -> None:
    if pose := posing.pose_in_use(workspace.state):
        QGuiApplication.clipboard().setText(labelled_matrix(pose))
        workspace.say(Message(posing.POSE, "Copied the pose as a 4×4 matrix, right_from_left."))
