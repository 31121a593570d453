"""Loading and saving the pose in use."""

from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.io.atomic import require_writable
from stereoviz.io.results.pose import read_pose, write_pose
from stereoviz.workspace.messages import Message
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.posing import POSE, at_set_baseline, give_pose, pose_in_use
from stereoviz.workspace.workspace import Workspace
from stereoviz.workspace.writing import files_in_use


def load_pose(workspace: Workspace, path: Path) -> None:
    """A file that places images or cameras by name gives the pose of the sides as they now stand."""
    opened, images, cameras = workspace.state[Opened], None, None
    if files := opened.files:
        images, cameras = (files.left, files.right), files.optics.cameras
        if opened.swapped:
            images, cameras = images[::-1], cameras and cameras[::-1]
    try:
        pose = read_pose(path, images, cameras)
    except InputError as error:
        workspace.refuse(POSE, error)
    else:
        give_pose(workspace, at_set_baseline(workspace, pose), f"from {path.name}")


def save_pose(workspace: Workspace, path: Path) -> None:
    if (pose := pose_in_use(workspace.state)) is None:
        return
    try:
        require_writable(path, files_in_use(workspace.state))
        write_pose(path, pose)
    except InputError as error:
        workspace.refuse(POSE, error)
    else:
        workspace.say(Message(POSE, f"Saved the pose to {path}."))
