"""Saving and loading runs as dictionary files."""

from functools import partial
from pathlib import Path

from stereoviz.io.atomic import require_writable
from stereoviz.learning.records import Run
from stereoviz.progress import Job, Progress
from stereoviz.workspace.learning_results import learned_run
from stereoviz.workspace.learning_setup import start_from
from stereoviz.workspace.learning_state import KeptRun, Learning, next_number
from stereoviz.workspace.messages import Message
from stereoviz.workspace.workspace import Workspace
from stereoviz.workspace.writing import start_writing

LOAD_DICTIONARY = "load-dictionary"


def save_dictionary(workspace: Workspace, path: Path) -> None:
    if kept := learned_run(workspace.state):
        start_writing(workspace, path, "Saving the dictionary", partial(_save_steps, kept.run))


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
