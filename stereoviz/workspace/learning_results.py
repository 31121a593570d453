"""What can be done with runs: choose, hide, remove, save and load them, and match with a dictionary."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from stereoviz.formats.output import require_writable
from stereoviz.learning.records import Run
from stereoviz.progress import Job, Progress
from stereoviz.workspace.learning import stop_learning
from stereoviz.workspace.learning_cursor import at_cursor
from stereoviz.workspace.learning_setup import start_from
from stereoviz.workspace.learning_state import KeptRun, Learning, active_runs, next_number, shown_run
from stereoviz.workspace.matching import Matching, use_dictionary
from stereoviz.workspace.messages import Message
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

SAVE_DICTIONARY = "save-dictionary"
LOAD_DICTIONARY = "load-dictionary"


def learned_run(state: State) -> KeptRun | None:
    """The run on show, once it has learned anything."""
    kept = shown_run(state)
    return kept if kept and kept.run.steps else None


def visible_runs(state: State) -> tuple[KeptRun, ...]:
    return tuple(kept for kept in state[Learning].runs if kept.run.steps and not kept.hidden)


def choose_run(workspace: Workspace, number: int) -> None:
    workspace.update(Learning, shown=number)


def hide_run(workspace: Workspace, number: int, hidden: bool) -> None:
    runs = workspace.state[Learning].runs
    runs = tuple(replace(kept, hidden=hidden) if kept.number == number else kept for kept in runs)
    workspace.update(Learning, runs=runs)


def remove_shown_run(workspace: Workspace) -> None:
    """If it is being learned, learning stops."""
    removed = shown_run(workspace.state)
    with workspace.batch():
        if removed in active_runs(workspace.state):
            stop_learning(workspace)
        runs = tuple(kept for kept in workspace.state[Learning].runs if kept is not removed)
        workspace.update(Learning, runs=runs, shown=runs[-1].number if runs else None)
        if not runs:
            workspace.update(Learning, cursor=None)


def start_from_shown_run(workspace: Workspace) -> None:
    if kept := learned_run(workspace.state):
        start_from(workspace, *at_cursor(workspace.state, kept))


def can_match_with_learned(state: State) -> bool:
    kept = learned_run(state)
    return kept is not None and at_cursor(state, kept)[1] is not state[Matching].dictionary


def match_with_learned(workspace: Workspace) -> None:
    """With the dictionary under the cursor. Learning stops, so that the spheres show the new pairs."""
    if kept := learned_run(workspace.state):
        name, dictionary = at_cursor(workspace.state, kept)
        with workspace.batch():
            stop_learning(workspace)
            use_dictionary(workspace, dictionary, name)


def save_dictionary(workspace: Workspace, path: Path) -> None:
    if kept := learned_run(workspace.state):
        files = workspace.state[Opened].files
        job = partial(_save_steps, path, kept.run, files.paths if files else [])
        workspace.start(SAVE_DICTIONARY, "Saving the dictionary", job)


def load_dictionaries(workspace: Workspace, paths: list[Path]) -> None:
    """Each file's run joins the list. A file with no history becomes the start of the next run."""

    def take(loaded: tuple[Path, Run]) -> None:
        (path, run), runs = loaded, workspace.state[Learning].runs
        if run.steps:
            kept = KeptRun(
                next_number(runs), run, path.name, out_of_date=True, start_name=f"as in {path.name}"
            )
            workspace.update(Learning, runs=(*runs, kept), shown=kept.number, cursor=None)
        else:
            start_from(workspace, path.name, run.start)
            text = f"{path.name} has no history, so it is now the start of the next run."
            workspace.say(Message(LOAD_DICTIONARY, text))

    workspace.start(LOAD_DICTIONARY, "Loading", partial(_load_steps, paths), on_value=take)


def _save_steps(path: Path, run: Run, inputs: list[Path]) -> Job[Path]:
    from stereoviz.formats.dictionary_file import write_run

    require_writable(path, inputs)
    write_run(path, run)
    notice = f"Saved the dictionary, with its history up to iteration {len(run.steps)}, to {path}."
    yield Progress(1.0, "Saving the dictionary", path, notice=notice)


def _load_steps(paths: list[Path]) -> Job[tuple[Path, Run]]:
    from stereoviz.formats.dictionary_file import read_run_or_start

    for count, path in enumerate(paths, 1):
        yield Progress(count / len(paths), "Loading", (path, read_run_or_start(path)))
