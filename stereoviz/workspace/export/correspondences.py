"""Writes the displayed set of correspondences, with edits and unfiltered. Out-of-date ones are refused."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stereoviz.errors import InputError
from stereoviz.io.atomic import require_writable
from stereoviz.io.reading import digest_of
from stereoviz.io.results.pairs import write_pairs
from stereoviz.progress import Job, Progress
from stereoviz.workspace.core.messages import Message, MessageButton
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.document.loading import reload_images
from stereoviz.workspace.export.writing import WRITE, start_writing
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.matching.display import shown_correspondences, unfiltered_correspondences
from stereoviz.workspace.matching.quantities import MatchSubset
from stereoviz.workspace.matching.state import is_matching, is_out_of_date

if TYPE_CHECKING:
    from stereoviz.api.export import ExportFormat


@dataclass(frozen=True)
class _ChangedImage:
    path: Path


def check_correspondences_saveable(workspace: Workspace) -> bool:
    if reason := _why_not_saveable(workspace.state):
        workspace.post_error(WRITE, InputError(reason))
    return not reason


def save_correspondences(workspace: Workspace, path: Path) -> None:
    _start(workspace, path, "Saving the correspondences", _save_steps, names_images=True)


def export_correspondences(workspace: Workspace, kind: "ExportFormat", path: Path) -> None:
    _start(workspace, path, "Exporting", partial(_export_steps, kind), names_images=kind != "ply")


def _start(
    workspace: Workspace,
    path: Path,
    stage: str,
    steps: Callable[[MatchSubset, bool, Path, list[Path]], Job[Any]],
    names_images: bool,
) -> None:
    """A file that names the images gives pixels in them, so they must still be as they were matched."""
    unfiltered = unfiltered_correspondences(workspace.state)
    if check_correspondences_saveable(workspace) and unfiltered is not None:
        filtered = shown_correspondences(workspace.state) is not unfiltered
        inputs = workspace.state[Inputs]
        images = (inputs.files.left, inputs.files.right) if inputs.files and names_images else ()
        digests = {image: digest for image, digest in inputs.digests.items() if image in images}
        job = partial(_unless_changed_steps, digests, partial(steps, unfiltered, filtered))
        start_writing(workspace, path, stage, job, partial(_report_changed, workspace, path))


def _unless_changed_steps(
    digests: Mapping[Path, str], steps: Callable[[Path, list[Path]], Job[Any]], path: Path, inputs: list[Path]
) -> Job[Any]:
    for image, digest in digests.items():
        if image.is_file() and digest_of(image) != digest:
            yield Progress(1.0, "Checking the images", _ChangedImage(image))
            return
    yield from steps(path, inputs)


def _report_changed(workspace: Workspace, path: Path, outcome: object) -> None:
    if isinstance(outcome, _ChangedImage):
        text = (
            f"{path.name} was not written, because {outcome.path.name} has changed since it was opened. "
            "Read the images again, which keeps your edits, and match them."
        )
        button = MessageButton("Read the images again", reload_images)
        workspace.post(Message(WRITE, text, "error", InputError(text), button))


def _why_not_saveable(state: State) -> str:
    """Empty if the displayed correspondences are a complete result for the current inputs."""
    shown = unfiltered_correspondences(state)
    remedy = (
        "Wait for matching to finish."
        if is_matching(state)
        else "Choose Correspondences ▸ Match again first."
    )
    if shown is None:
        return f"There are no correspondences to save yet. {remedy}"
    if is_out_of_date(state, shown.match):
        return (
            "The correspondences are out of date: their images, masks, pose or settings have changed. "
            f"{remedy}"
        )
    return "" if shown.match.complete else f"These are only some of the correspondences. {remedy}"


def _save_steps(unfiltered: MatchSubset, filtered: bool, path: Path, inputs: list[Path]) -> Job[Path]:
    require_writable(path, inputs)
    write_pairs(path, unfiltered.correspondences.located_in(unfiltered.match.image_pair))
    hidden = ", including those that the filter hides," if filtered else ""
    yield Progress(
        1.0,
        "Saving the correspondences",
        path,
        notice=f"Saved {len(unfiltered.rows):,} correspondences{hidden} to {path}.",
    )


def _export_steps(
    kind: "ExportFormat", unfiltered: MatchSubset, filtered: bool, path: Path, inputs: list[Path]
) -> Job[str]:
    from stereoviz.api.export import export_steps
    from stereoviz.io.exports.source import ExportSource
    from stereoviz.io.results.pairs import StoredPairs

    subject = ExportSource.of_pairs(
        "these correspondences",
        StoredPairs.of(unfiltered.correspondences.located_in(unfiltered.match.image_pair)),
    )
    hidden = " The filter does not apply to exports." if filtered else ""
    # The file dialog has asked before replacing a file, but it does not ask about a folder's contents.
    for record in export_steps(subject, kind, path, inputs, overwrite=kind != "colmap"):
        yield replace(record, notice=record.value and record.value + hidden)
