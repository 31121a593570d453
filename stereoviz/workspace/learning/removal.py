"""Removing a run from the list, in a way that can be undone."""

from dataclasses import replace
from functools import partial

from stereoviz.workspace.core.state import State, same
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.dataset.browser import DataSetBrowser
from stereoviz.workspace.editing.undo import Reversal, record_reversible
from stereoviz.workspace.inputs.images import posed_image_pair
from stereoviz.workspace.learning.state import LEARN, LearningState, RunEntry, active_runs, next_number


def remove_run(workspace: Workspace, entry: RunEntry) -> None:
    """If the run is being learned, learning stops."""
    with workspace.batch():
        put_back = _remove(entry.number, workspace)
        if entry.run.steps:
            record_reversible(workspace, f"removing run {entry.number}", put_back)


def _remove(number: int, workspace: Workspace) -> Reversal:
    runs = workspace.state[LearningState].runs
    removed = next(entry for entry in runs if entry.number == number)
    if removed in active_runs(workspace.state):
        workspace.cancel(LEARN)
        workspace.update(LearningState, phase=None, cursor=None)
    rest = tuple(entry for entry in runs if entry is not removed)
    workspace.update(LearningState, runs=rest, shown=rest[-1].number if rest else None)
    if not rest:
        workspace.update(LearningState, cursor=None)
    return partial(_put_back, removed, _learned_from(workspace.state, removed))


def _put_back(entry: RunEntry, learned_from: object, workspace: Workspace) -> Reversal:
    runs = workspace.state[LearningState].runs
    if any(other.number == entry.number for other in runs):
        entry = replace(entry, number=next_number(runs))
    if not same(learned_from, _learned_from(workspace.state, entry)):
        entry = replace(entry, out_of_date=True)
    runs = tuple(sorted((*runs, entry), key=lambda each: each.number))
    workspace.update(LearningState, runs=runs, shown=entry.number)
    return partial(_remove, entry.number)


def _learned_from(state: State, entry: RunEntry) -> object:
    return state[DataSetBrowser].dataset if entry.from_dataset else posed_image_pair(state)
