"""What can be done with the run on show: match with its dictionary, or save it."""

from functools import partial
from pathlib import Path

from stereoviz.formats.output import require_writable
from stereoviz.learning.records import Run
from stereoviz.progress import Job, Progress
from stereoviz.workspace.learning import KeptRun, shown_run, stop_learning
from stereoviz.workspace.matching import Matching, use_dictionary
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

SAVE_DICTIONARY = "save-dictionary"


def learned_run(state: State) -> KeptRun | None:
    """The run on show, once it has learned anything."""
    kept = shown_run(state)
    return kept if kept and kept.run.steps else None


def can_match_with_learned(state: State) -> bool:
    kept = learned_run(state)
    return kept is not None and kept.run.dictionary is not state[Matching].dictionary


def match_with_learned(workspace: Workspace) -> None:
    """Learning stops, so that the spheres show the new pairs."""
    if kept := learned_run(workspace.state):
        with workspace.batch():
            stop_learning(workspace)
            use_dictionary(workspace, kept.run.dictionary, f"run {kept.number}")


def save_dictionary(workspace: Workspace, path: Path) -> None:
    if kept := learned_run(workspace.state):
        files = workspace.state[Opened].files
        job = partial(_save_steps, path, kept.run, files.paths if files else [])
        workspace.start(SAVE_DICTIONARY, "Saving the dictionary", job)


def _save_steps(path: Path, run: Run, inputs: list[Path]) -> Job[Path]:
    from stereoviz.formats.dictionary_file import write_run

    require_writable(path, inputs)
    write_run(path, run)
    notice = f"Saved the dictionary, with its history up to iteration {len(run.steps)}, to {path}."
    yield Progress(1.0, "Saving the dictionary", path, notice=notice)
