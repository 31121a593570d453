"""Saving the pairs on show, edits included, as a pairs file."""

from functools import partial
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.formats.output import require_writable
from stereoviz.formats.pairs_file import write_pairs
from stereoviz.progress import Job, Progress
from stereoviz.workspace.matching import is_matching, is_out_of_date
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.saving import saved_path
from stereoviz.workspace.showing import shown_pairs, unfiltered_pairs
from stereoviz.workspace.shown import Shown
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

SAVE_PAIRS = "save-pairs"


def why_not_saveable(state: State) -> str:
    """Empty if the pairs on show are a whole result for the present inputs."""
    shown = unfiltered_pairs(state)
    remedy = "Wait for matching to finish." if is_matching(state) else "Choose Pairs > Match again first."
    if shown is None:
        return f"There are no pairs to save yet. {remedy}"
    if is_out_of_date(state, shown.match):
        return f"The pairs are out of date: their images, masks, pose or settings have changed. {remedy}"
    return "" if shown.match.complete else f"These are only some of the pairs. {remedy}"


def refuse_unless_saveable(workspace: Workspace) -> bool:
    if reason := why_not_saveable(workspace.state):
        workspace.refuse(SAVE_PAIRS, InputError(reason))
    return not reason


def save_pairs(workspace: Workspace, path: Path) -> None:
    """The whole set is written, whatever the filter hides."""
    state = workspace.state
    whole, files = unfiltered_pairs(state), state[Opened].files
    if refuse_unless_saveable(workspace) and whole is not None:
        inputs = [*(files.paths if files else []), saved_path(state)]
        job = partial(_save_steps, path, whole, inputs, shown_pairs(state) is not whole)
        workspace.start(SAVE_PAIRS, "Saving the pairs", job)


def _save_steps(path: Path, whole: Shown, inputs: list[Path | None], filtered: bool) -> Job[Path]:
    require_writable(path, inputs)
    write_pairs(path, whole.match.pair, whole.pairs)
    hidden = ", including those that the filter hides," if filtered else ""
    yield Progress(
        1.0, "Saving the pairs", path, notice=f"Saved {len(whole.rows):,} pairs{hidden} to {path}."
    )
