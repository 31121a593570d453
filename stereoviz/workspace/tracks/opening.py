"""Opening a result of `stereoviz match DATASET`, as a data set with its reconstruction."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from os.path import isfile
from pathlib import Path

from stereoviz.api.datasets import dataset_of, open_dataset_steps, pair_files
from stereoviz.errors import InputError
from stereoviz.io.results.tracks import TRACKS_NAME, is_tracks_file, read_tracks
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.dataset import DataSet
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.dataset.browser import BROWSE, DataSetBrowser, browse_dataset
from stereoviz.workspace.dataset.work import show_as_new_work
from stereoviz.workspace.document.saving import confirm_discard
from stereoviz.workspace.inputs.images import Inputs, read_steps
from stereoviz.workspace.tracks.state import ReconstructionState, canonical_all, show_scene


@dataclass(frozen=True, eq=False)
class _Opened:
    """`inputs` is the first image pair, unless it could not be read."""

    dataset: DataSet
    inputs: Inputs | None
    scene: ReconstructionState
    messages: list[Message]


def open_dataset_or_result(workspace: Workspace, path: Path) -> None:
    """A result is a tracks file, or a folder that holds one."""
    if isfile(path / TRACKS_NAME) or is_tracks_file(path):  # noqa: PTH113
        confirm_discard(workspace, partial(_open_result, path), only_opens_images=True)
    else:
        browse_dataset(workspace, path)


def _open_result(path: Path, workspace: Workspace) -> None:
    def show(opened: _Opened) -> None:
        if opened.inputs:
            show_as_new_work(opened.dataset.path, workspace, opened.inputs)
        workspace.put(DataSetBrowser(opened.dataset, opened.dataset.listed[0]), opened.scene)
        show_scene(workspace)
        # Only now, because new images dismiss all earlier messages.
        for message in opened.messages:
            workspace.post(message)

    workspace.start(BROWSE, "Opening", partial(_open_steps, path, workspace.seed), on_done=show)


def _open_steps(path: Path, seed: int) -> Job[_Opened]:
    stage, file = f"Opening {path.name}", path / TRACKS_NAME if path.is_dir() else path
    yield Progress(0.0, stage)
    found, inputs, messages = read_tracks(file, dense=True), None, []
    dataset = dataset_of(found, file, seed)
    if path.is_dir():
        # The result may lie among the photographs, and more of them may have been added since.
        with suppress(InputError):
            dataset = yield from as_part(open_dataset_steps(path, seed), 0.5, 0.7, stage)
    try:
        inputs = yield from as_part(read_steps(pair_files(dataset, *dataset.listed[0])), 0.7, 1.0, stage)
    except InputError as error:
        messages.append(Message(BROWSE, f"The scene is open without its photographs. {error}", "warning"))
    scene = ReconstructionState.of(found, inputs, in_file=True)
    if canonical_all(files.image for files in dataset.files) != scene.images:
        messages.append(Message(BROWSE, f"{file} is of other photographs, so it is not shown."))
        scene = ReconstructionState()
    elif found.dense is None:
        text = "This result has no dense cloud, so its tracks are drawn. Reconstruct again to get one."
        messages.append(Message(BROWSE, text))
    yield Progress(1.0, stage, _Opened(dataset, inputs, scene, messages))
