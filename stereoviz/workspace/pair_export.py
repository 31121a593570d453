"""Exporting the pairs on show, edits included, for other tools. Out-of-date pairs are refused."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stereoviz.progress import Job
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.pair_saving import SAVE_PAIRS, refuse_unless_saveable
from stereoviz.workspace.saving import saved_path
from stereoviz.workspace.showing import shown_pairs, unfiltered_pairs
from stereoviz.workspace.shown import Shown
from stereoviz.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stereoviz.api.exporting import ExportFormat


def export_pairs(workspace: Workspace, kind: "ExportFormat", path: Path) -> None:
    """The whole set is written, whatever the filter hides. Exports to different files run side by side."""
    state = workspace.state
    whole, files = unfiltered_pairs(state), state[Opened].files
    if refuse_unless_saveable(workspace) and whole is not None:
        inputs = [*(files.paths if files else []), saved_path(state)]
        job = partial(_steps, whole, kind, path, inputs, shown_pairs(state) is not whole)
        with workspace.batch():
            workspace.unsay(lambda message: message.topic.startswith(SAVE_PAIRS))
            workspace.start(f"{SAVE_PAIRS} {path}", "Exporting", job)


def _steps(
    whole: Shown, kind: "ExportFormat", path: Path, inputs: list[Path | None], filtered: bool
) -> Job[str]:
    from stereoviz.api.exporting import export_steps
    from stereoviz.formats.exports.subject import Subject
    from stereoviz.formats.pairs_file import StoredPairs

    subject = Subject.of_pairs("these pairs", StoredPairs.of(whole.match.pair, whole.pairs))
    hidden = " The filter does not apply to exports." if filtered else ""
    for record in export_steps(subject, kind, path, inputs):
        yield replace(record, notice=record.value and record.value + hidden)
