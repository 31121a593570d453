"""Matching the whole data set, with the window's settings and the user's painted masks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import NoAnswerError
from stereoviz.executor import LocalExecutor
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.dataset import DataSet, ViewFiles
from stereoviz.sphere.pair import View
from stereoviz.sphere.strokes import Stroke, painted
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.dataset.browser import DataSetBrowser
from stereoviz.workspace.dataset.work import canonical, current_work
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.matching.state import MatchingState, without_placement
from stereoviz.workspace.pose.auto_mask import uses_auto_mask
from stereoviz.workspace.tracks.state import ReconstructionState, show_scene

RECONSTRUCT = "reconstruct"
_STAGE = "Reconstructing"


def is_reconstructing(state: State) -> bool:
    return state[Activity].task(RECONSTRUCT) is not None


def can_reconstruct(state: State) -> bool:
    return state[DataSetBrowser].dataset is not None and not is_reconstructing(state)


def reconstruct(workspace: Workspace) -> None:
    """An earlier reconstruction stays until this one is complete."""
    state = workspace.state
    if (dataset := state[DataSetBrowser].dataset) is None:
        return

    def done(outcome: tuple[ReconstructionState, str]) -> None:
        workspace.put(outcome[0])
        show_scene(workspace)
        # After minutes of work, the user may not be looking.
        workspace.post(Message(RECONSTRUCT, outcome[1], persistent=True))

    work, matching = current_work(state), state[MatchingState]
    open_view = partial(_open_painted, dataset.open_view, work.masks if work else {})
    # Poses that were estimated earlier may have had other masks.
    dataset = replace(dataset, open_view=open_view, auto_mask=uses_auto_mask(state), _estimates={})
    settings = without_placement(matching.settings)
    job = partial(_reconstruct_steps, dataset, matching.dictionary, settings, state[Inputs])
    workspace.start(RECONSTRUCT, _STAGE, job, on_done=done)


def _open_painted(
    open_view: Callable[[ViewFiles], View], masks: Mapping[Path, tuple[Stroke, ...]], files: ViewFiles
) -> View:
    view, strokes = open_view(files), masks.get(canonical(files.image))
    return replace(view, image=painted(view.image, strokes)) if strokes else view


def _reconstruct_steps(
    dataset: DataSet, dictionary: Dictionary, settings: MatchSettings, inputs: Inputs
) -> Job[tuple[ReconstructionState, str]]:
    from stereoviz.api.tracks import match_dataset_steps

    job = match_dataset_steps(dataset, None, dictionary, settings, LocalExecutor(), dense=True)
    result = yield from as_part(job, 0.0, 1.0)
    scene = ReconstructionState.of(result.found, inputs)
    if scene.cloud is None:
        raise NoAnswerError(
            f"The views of {dataset.path} show too little depth for a scene. Move the camera between them."
        )
    summary = (
        f"Placed {len(scene.cloud.cameras):,} of {len(dataset.files):,} cameras in a cloud of "
        f"{len(scene.cloud.points):,} points."
    )
    if result.found.unit != "metres":
        summary += f" {result.drift_summary()} For metres, measure something and type its true length."
    yield Progress(1.0, _STAGE, (scene, summary))
