"""Choosing, hiding, removing, saving and loading runs, and matching with their dictionaries."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from stereoviz.io.atomic import require_writable
from stereoviz.learning.records import Run
from stereoviz.progress import Job, Progress
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.export.writing import start_writing
from stereoviz.workspace.learning.control import stop_learning
from stereoviz.workspace.learning.cursor import at_cursor
from stereoviz.workspace.learning.removal import remove_run
from stereoviz.workspace.learning.settings import start_from
from stereoviz.workspace.learning.state import (
    LearningState,
    RunEntry,
    learned_run,
    next_number,
    shown_run,
)
from stereoviz.workspace.matching.state import MatchingState, use_dictionary

LOAD_DICTIONARY = "load-dictionary"
_USE_DICTIONARY = "use-dictionary"
_COUNT_NOTE = (
    "Expect about as many verified correspondences: they count distinct places, which depend little on "
    "the dictionary."
)


def choose_run(workspace: Workspace, number: int | None) -> None:
    """With None, the panels show the dictionary that matching uses."""
    workspace.update(LearningState, shown=number)


def hide_run(workspace: Workspace, number: int, hidden: bool) -> None:
    runs = workspace.state[LearningState].runs
    runs = tuple(replace(entry, hidden=hidden) if entry.number == number else entry for entry in runs)
    workspace.update(LearningState, runs=runs)


def remove_shown_run(workspace: Workspace) -> None:
    """If the run is being learned, learning stops."""
    if entry := shown_run(workspace.state):
        remove_run(workspace, entry)


def start_from_shown_run(workspace: Workspace) -> None:
    if entry := learned_run(workspace.state):
        start_from(workspace, *at_cursor(workspace.state, entry))


def can_match_with_learned(state: State) -> bool:
    entry = learned_run(state)
    return entry is not None and at_cursor(state, entry)[1] is not state[MatchingState].dictionary


def match_with_learned(workspace: Workspace) -> None:
    """Match with the dictionary under the cursor. Learning stops, so that the spheres show the result."""
    if entry := learned_run(workspace.state):
        name, dictionary = at_cursor(workspace.state, entry)
        with workspace.batch():
            stop_learning(workspace)
            use_dictionary(workspace, dictionary, name)
            workspace.post(Message(_USE_DICTIONARY, f"Matching now uses {name}. {_COUNT_NOTE}"))


def save_dictionary(workspace: Workspace, path: Path) -> None:
    if entry := learned_run(workspace.state):
        start_writing(workspace, path, "Saving the dictionary", partial(_save_steps, entry.run))


def load_dictionaries(workspace: Workspace, paths: list[Path]) -> None:
    """Each file's run joins the list. A file with no history becomes the start of the next run."""

    def take(loaded: tuple[Path, Run]) -> None:
        (path, run), runs = loaded, workspace.state[LearningState].runs
        if run.steps:
            entry = RunEntry(
                next_number(runs), run, path.name, out_of_date=True, start_name=f"as in {path.name}"
            )
            workspace.update(LearningState, runs=(*runs, entry), shown=entry.number, cursor=None)
        else:
            start_from(workspace, path.name, run.start)
            text = f"{path.name} has no history, so it is now the start of the next run."
            workspace.post(Message(LOAD_DICTIONARY, text))

    workspace.start(LOAD_DICTIONARY, "Loading", partial(_load_steps, paths), on_value=take)


def _save_steps(run: Run, path: Path, inputs: list[Path]) -> Job[Path]:
    from stereoviz.io.results.dictionary import write_run

    require_writable(path, inputs)
    write_run(path, run)
    notice = f"Saved the dictionary, with its history up to iteration {len(run.steps)}, to {path}."
    yield Progress(1.0, "Saving the dictionary", path, notice=notice)


def _load_steps(paths: list[Path]) -> Job[tuple[Path, Run]]:
    from stereoviz.io.results.dictionary import read_run_or_start

    for count, path in enumerate(paths, 1):
        yield Progress(count / len(paths), "Loading", (path, read_run_or_start(path)))
