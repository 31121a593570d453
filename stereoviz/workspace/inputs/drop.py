"""Opening dropped files, whose roles must be inferred."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from stereoviz.api.inputs import PairFiles
from stereoviz.errors import InputError
from stereoviz.io.images.optics import Optics, UnknownLensError
from stereoviz.io.images.photograph import holds_two_views
from stereoviz.io.outputs import FORMATS
from stereoviz.io.reading import natural_order
from stereoviz.io.results.dataset import lists_views
from stereoviz.io.results.workspace import is_workspace
from stereoviz.progress import Job, Progress
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.core.messages import Message, Messages
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import confirm_and_open, confirm_discard
from stereoviz.workspace.inputs.images import OPEN, Inputs, RequestedFiles
from stereoviz.workspace.pose.commands import load_pose
from stereoviz.workspace.tracks.opening import open_dataset_or_result

POSE_SUFFIXES = (".json", ".txt", ".csv", ".tsv")
CALIBRATION_SUFFIXES = (".yaml", ".yml", ".xml", ".txt", ".json")
CLASSIFY = "classify"


class FileKinds(NamedTuple):
    """Each list is in natural order: 9 comes before 10."""

    images: list[Path]
    poses: list[Path]
    calibrations: list[Path]


@dataclass(frozen=True)
class PendingDrop:
    """Files that wait for the rest of their image pair, for as long as the `prompt` is displayed."""

    files: FileKinds | None = None
    prompt: Message | None = None


def classify_files(paths: Iterable[Path]) -> FileKinds:
    ordered = sorted(set(paths), key=natural_order)
    calibrations = list(filter(_holds_a_camera, ordered))
    rest = [path for path in ordered if path not in calibrations]
    poses = [path for path in rest if path.suffix.lower() in (*POSE_SUFFIXES, *CALIBRATION_SUFFIXES)]
    return FileKinds([path for path in rest if path not in poses], poses, calibrations)


def classify_then(workspace: Workspace, paths: list[Path], use: Callable[[FileKinds], object]) -> None:
    """A file that may be a calibration has to be parsed, which a job does."""
    stage = "Reading the files"

    def job() -> Job[FileKinds]:
        yield Progress(1.0, stage, classify_files(paths))

    if any(path.suffix.lower() in CALIBRATION_SUFFIXES for path in paths):
        workspace.start(CLASSIFY, stage, job, on_done=use)
    else:
        workspace.cancel(CLASSIFY)
        use(classify_files(paths))


def drop_files(workspace: Workspace, paths: Iterable[Path]) -> None:
    """Open two images, with any pose and calibrations. A single view waits for a second.

    A pose or a calibration by itself applies to the open images. A workspace or a data set opens, whatever
    comes with it.
    """
    classify_then(workspace, list(paths), partial(_open_dropped, workspace))


def _open_dropped(workspace: Workspace, kinds: FileKinds) -> None:
    images, poses, calibrations = kinds
    if saved := [path for path in images if is_workspace(path)]:
        if len(saved) > 1:
            workspace.post_error(OPEN, InputError(f"That is {len(saved)} workspaces. Drop one."))
        else:
            confirm_discard(workspace, partial(open_workspace, path=saved[0]))
        return
    if sets := [path for path in images if path.is_dir()] + list(filter(lists_views, poses)):
        if len(sets) > 1:
            workspace.post_error(OPEN, InputError(f"That is {len(sets)} data sets. Drop one."))
        else:
            open_dataset_or_result(workspace, sets[0])
        return
    if len(images) == 1 and holds_two_views(images[0]):
        images *= 2
    dropped = workspace.state[PendingDrop]
    if len(images) < 2 and dropped.files and dropped.prompt in workspace.state[Messages].items:
        images, poses = dropped.files.images + images, poses or dropped.files.poses
        calibrations = calibrations or dropped.files.calibrations
    calibrated = _to_calibrate(workspace)
    workspace.dismiss(lambda message: message.topic == OPEN)
    if len(images) > 2 or len(poses) > 1 or len(calibrations) > 2:
        text = (
            f"That is {len({*images, *poses, *calibrations})} files. Drop two photographs, and at most one "
            "pose file and a calibration for each."
        )
        workspace.post_error(OPEN, InputError(text))
    elif len(images) == 2:
        files = PairFiles(images[0], images[1], next(iter(poses), None), optics=Optics(tuple(calibrations)))
        confirm_and_open(workspace, files)
    elif images:
        _wait(
            workspace,
            FileKinds(images, poses, calibrations),
            f"{images[0].name} will be the left photograph. Now drop the right one.",
        )
    elif calibrations and calibrated:
        optics = Optics(tuple(calibrations), split=calibrated.optics.split)
        files = replace(calibrated, pose=next(iter(poses), calibrated.pose), optics=optics)
        confirm_and_open(workspace, files)
    elif poses and workspace.state[Inputs].image_pair:
        load_pose(workspace, poses[0])
    elif alone := poses + calibrations:
        workspace.post_error(
            OPEN, InputError(f"{alone[0].name} needs its photographs. Drop all three together.")
        )


def _to_calibrate(workspace: Workspace) -> PairFiles | None:
    """The image pair that was just refused because its lens is unknown, or else the user's open one."""
    state = workspace.state
    if any(isinstance(message.error, UnknownLensError) for message in state[Messages].items):
        return state[RequestedFiles].files
    files = state[Inputs].files
    return files if files and files.left not in DEMO_FILES else None


def _holds_a_camera(path: Path) -> bool:
    """A damaged file counts if only calibrations have its suffix, so that opening it reports the fault."""
    suffix = path.suffix.lower()
    if suffix not in CALIBRATION_SUFFIXES or (suffix == ".json" and lists_views(path)):
        return False
    from stereoviz.io.calibration.recognise import project_files, read_rig

    try:
        # Projects and results can be long, and need no parsing.
        if suffix == ".json" and project_files(path):
            return True
        if FORMATS["json"].is_written_in(path):
            return False
        return read_rig(path).entries[0].camera is not None
    except InputError:
        return suffix not in POSE_SUFFIXES


def _wait(workspace: Workspace, files: FileKinds, text: str) -> None:
    prompt = Message(OPEN, text, persistent=True)
    workspace.put(PendingDrop(files, prompt))
    workspace.post(prompt)
