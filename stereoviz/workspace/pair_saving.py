"""Writing the pairs on show, edits included and whatever the filter hides. Outdated pairs are refused."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stereoviz.errors import InputError
from stereoviz.io.atomic import require_writable
from stereoviz.io.results.pairs import write_pairs
from stereoviz.progress import Job, Progress
from stereoviz.workspace.matching import is_matching, is_out_of_date
from stereoviz.workspace.showing import shown_pairs, unfiltered_pairs
from stereoviz.workspace.shown import Shown
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace
from stereoviz.workspace.writing import WRITE, start_writing

if TYPE_CHECKING:
    from stereoviz.api.export import ExportFormat


def refuse_unless_saveable(workspace: Workspace) -> bool:
    if reason := _why_not_saveable(workspace.state):
        workspace.refuse(WRITE, InputError(reason))
    return not reason


def save_pairs(workspace: Workspace, path: Path) -> None:
    _start(workspace, path, "Saving the pairs", _save_steps)


def export_pairs(workspace: Workspace, kind: "ExportFormat", path: Path) -> None:
    _start(workspace, path, "Exporting", partial(_export_steps, kind))


def _start(
    workspace: Workspace,
    path: Path,
    stage: str,
    steps: Callable[[Shown, bool, Path, list[Path]], Job[Any]],
) -> None:
    whole = unfiltered_pairs(workspace.state)
    if refuse_unless_saveable(workspace) and whole is not None:
        filtered = shown_pairs(workspace.state) is not whole
        start_writing(workspace, path, stage, partial(steps, whole, filtered))


def _why_not_saveable(state: State) -> str:
    """Empty if the pairs on show are a whole result for the present inputs."""
    shown = unfiltered_pairs(state)
    remedy = "Wait for matching to finish." if is_matching(state) else "Choose Pairs ▸ Match again first."
    if shown is None:
        return f"There are no pairs to save yet. {remedy}"
    if is_out_of_date(state, shown.match):
        return f"The pairs are out of date: their images, masks, pose or settings have changed. {remedy}"
    return "" if shown.match.complete else f"These are only some of the pairs. {remedy}"


def _save_steps(whole: Shown, filtered: bool, path: Path, inputs: list[Path]) -> Job[Path]:
    require_writable(path, inputs)
    write_pairs(path, whole.match.pair, whole.pairs)
    hidden = ", including those that the filter hides," if filtered else ""
    yield Progress(
        1.0, "Saving the pairs", path, notice=f"Saved {len(whole.rows):,} pairs{hidden} to {path}."
    )


def _export_steps(
    kind: "ExportFormat", whole: Shown, filtered: bool, path: Path, inputs: list[Path]
) -> Job[str]:
    from stereoviz.api.export import export_steps
    from stereoviz.io.exports.source import ExportSource
    from stereoviz.io.results.pairs import StoredPairs

    subject = ExportSource.of_pairs("these pairs", StoredPairs.of(whole.match.pair, whole.pairs))
    hidden = " The filter does not apply to exports." if filtered else ""
    for record in export_steps(subject, kind, path, inputs):
        yield replace(record, notice=record.value and record.value + hidden)
