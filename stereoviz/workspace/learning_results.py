"""What can be done with runs: choose, hide and remove them, and match with a dictionary."""

from dataclasses import replace

from stereoviz.workspace.learning import stop_learning
from stereoviz.workspace.learning_cursor import at_cursor
from stereoviz.workspace.learning_setup import start_from
from stereoviz.workspace.learning_state import KeptRun, Learning, active_runs, shown_run
from stereoviz.workspace.matching import Matching, use_dictionary
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace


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
