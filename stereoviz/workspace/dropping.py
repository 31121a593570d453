"""Opening files that come with no word of what each is, as in a drop."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stereoviz.api.opening import PairFiles
from stereoviz.errors import InputError
from stereoviz.formats.dataset_file import lists_views
from stereoviz.formats.reading import natural_order
from stereoviz.formats.workspace_file import is_workspace
from stereoviz.workspace.dataset import browse_dataset
from stereoviz.workspace.messages import Message, Messages
from stereoviz.workspace.opening import OPEN, Opened, open_files
from stereoviz.workspace.posing import load_pose
from stereoviz.workspace.reopening import open_workspace
from stereoviz.workspace.saving import leave
from stereoviz.workspace.workspace import Workspace

POSE_SUFFIXES = (".json", ".txt", ".csv", ".tsv")


@dataclass(frozen=True)
class Dropped:
    """Files that wait for the rest of their pair, for as long as the message that says so shows."""

    paths: tuple[Path, ...] = ()
    prompt: Message | None = None


def sort_out(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The images and the pose files. Images come by name: left before right, and 9 before 10."""
    ordered = sorted(set(paths), key=natural_order)
    poses = [path for path in ordered if path.suffix.lower() in POSE_SUFFIXES]
    return [path for path in ordered if path not in poses], poses


def drop_files(workspace: Workspace, paths: Iterable[Path]) -> None:
    """Two images open, with a pose if there is one; one waits for a second; a pose alone is loaded.

    A workspace or a data set opens, whatever comes with it.
    """
    images, poses = sort_out(paths)
    if saved := [path for path in images if is_workspace(path)]:
        if len(saved) > 1:
            workspace.refuse(OPEN, InputError(f"That is {len(saved)} workspaces. Drop one."))
        else:
            leave(workspace, partial(open_workspace, path=saved[0]))
        return
    if sets := [path for path in images if path.is_dir()] + list(filter(lists_views, poses)):
        if len(sets) > 1:
            workspace.refuse(OPEN, InputError(f"That is {len(sets)} data sets. Drop one."))
        else:
            browse_dataset(workspace, sets[0])
        return
    dropped = workspace.state[Dropped]
    if len(images) < 2 and dropped.prompt in workspace.state[Messages].items:
        earlier_images, earlier_poses = sort_out(dropped.paths)
        images, poses = earlier_images + images, poses or earlier_poses
    workspace.unsay(lambda message: message.topic == OPEN)
    if len(images) > 2 or len(poses) > 1:
        text = f"That is {len(images) + len(poses)} files. Drop two photographs, and at most one pose file."
        workspace.refuse(OPEN, InputError(text))
    elif len(images) == 2:
        leave(
            workspace, partial(open_files, files=PairFiles(images[0], images[1], poses[0] if poses else None))
        )
    elif images:
        _wait(
            workspace,
            images + poses,
            f"{images[0].name} will be the left photograph. Now drop the right one.",
        )
    elif poses and workspace.state[Opened].pair:
        load_pose(workspace, poses[0])
    elif poses:
        workspace.refuse(OPEN, InputError(f"{poses[0].name} needs its photographs. Drop all three together."))


def _wait(workspace: Workspace, paths: list[Path], text: str) -> None:
    prompt = Message(OPEN, text, lasting=True)
    workspace.put(Dropped(tuple(paths), prompt))
    workspace.say(prompt)
