"""Starting, pacing, stepping and stopping learning."""

from dataclasses import replace
from functools import partial
from typing import Any

from stereoviz.learning.records import Run
from stereoviz.learning.settings import MAX_ITERATIONS
from stereoviz.workspace.learning_job import phase_steps
from stereoviz.workspace.learning_source import Source, dataset_source
from stereoviz.workspace.learning_state import (
    LEARN,
    KeptRun,
    Learning,
    Phase,
    active_runs,
    is_running,
    learning_source,
    learning_task,
    next_number,
    run_to_continue,
    shown_run,
)
from stereoviz.workspace.opening import posed_pair
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

SWEEP_RHOS = (0.0, 1.0, 3.0, 5.0)
# Long enough to see the atoms appear, and then change shape.
_SECONDS_PER_PHASE = 0.6


def add_rules(workspace: Workspace) -> None:
    change_learn_settings(workspace, seed=workspace.seed)
    workspace.when(posed_pair, partial(_follow_source, from_dataset=False))
    workspace.when(dataset_source, partial(_follow_source, from_dataset=True))


def shown_phase(state: State) -> Phase | None:
    """What the spheres show in place of the pairs. At full speed, batches would only flicker."""
    if learning_task(state) is None or (_pace(state) == 0 and is_running(state)):
        return None
    return state[Learning].phase


def start_learning(workspace: Workspace) -> None:
    """Start, or go on; with no posed pair yet, do so when there is one."""
    _advance(workspace, None)


def pause_learning(workspace: Workspace) -> None:
    workspace.allow(LEARN, 0)


def step_learning(workspace: Workspace) -> None:
    """Take the next E step or M step, and pause."""
    _advance(workspace, 1)


def sweep(workspace: Workspace) -> None:
    """A run for each of `SWEEP_RHOS`, grown side by side. Those that exist are taken up where they are."""
    if (source := learning_source(workspace.state)) is None:
        return
    with workspace.batch():
        stop_learning(workspace)
        runs: list[KeptRun] = []
        for rho in SWEEP_RHOS:
            runs.append(run_to_continue(workspace.state, rho) or _new_run(workspace.state, source, rho, runs))
        length = workspace.state[Learning].settings.iterations
        longest = max(len(kept.run.steps) for kept in runs)
        level = all(len(kept.run.steps) == longest for kept in runs)
        end = longest + length if level and longest >= length else max(length, longest)
        workspace.update(Learning, comparing=True)
        _launch(workspace, source, [_ending_at(kept, end) for kept in runs], None)


def continue_shown_run(workspace: Workspace) -> None:
    """Also for a loaded run or an earlier pair's: its first step checks that the patches are its own."""
    kept, source = shown_run(workspace.state), learning_source(workspace.state)
    if kept and source:
        with workspace.batch():
            stop_learning(workspace)
            if not kept.out_of_date:
                workspace.update(Learning, from_dataset=kept.from_dataset)
            adopt_settings(workspace, kept)
            _launch(
                workspace,
                learning_source(workspace.state) or source,
                [_lengthened(workspace.state, kept)],
                None,
            )


def adopt_settings(workspace: Workspace, kept: KeptRun) -> None:
    settings = replace(kept.run.settings, iterations=workspace.state[Learning].settings.iterations)
    workspace.update(Learning, settings=settings, start=kept.run.start, start_name=kept.start_name)


def stop_learning(workspace: Workspace) -> None:
    """The pairs come back; the run is kept, and can go on later."""
    with workspace.batch():
        workspace.cancel(LEARN)
        workspace.update(Learning, phase=None, waiting=False, cursor=None)


def reset_learning(workspace: Workspace) -> None:
    """Back to the start. The seed stays, so learning again retraces the run that this drops."""
    with workspace.batch():
        stop_learning(workspace)
        dropped = run_to_continue(workspace.state)
        runs = tuple(kept for kept in workspace.state[Learning].runs if kept is not dropped)
        workspace.update(Learning, runs=runs, shown=None)


def change_learn_settings(workspace: Workspace, **changes: Any) -> None:
    change_next_run(workspace, settings=replace(workspace.state[Learning].settings, **changes))


def change_next_run(workspace: Workspace, **changes: Any) -> None:
    """A run never changes its settings: one that is under way is kept, and another takes over.

    A sweep goes on as it began.
    """
    if all(getattr(workspace.state[Learning], name) == value for name, value in changes.items()):
        return
    with workspace.batch():
        alone = len(active_runs(workspace.state)) == 1
        was_running = is_running(workspace.state)
        if alone:
            stop_learning(workspace)
        workspace.update(Learning, **changes)
        if alone and was_running:
            start_learning(workspace)


def set_full_speed(workspace: Workspace, full_speed: bool) -> None:
    workspace.update(Learning, full_speed=full_speed)
    workspace.set_pace(LEARN, _pace(workspace.state))


def _pace(state: State) -> float:
    return 0.0 if state[Learning].full_speed or len(state[Learning].active) > 1 else _SECONDS_PER_PHASE


def _advance(workspace: Workspace, allowed: int | None) -> None:
    state, source = workspace.state, learning_source(workspace.state)
    if source is None:
        workspace.update(Learning, waiting=allowed is None)
        return
    with workspace.batch():
        if learning_task(state):
            _show_one_of(workspace, state[Learning].active)
            workspace.allow(LEARN, allowed)
        else:
            kept = run_to_continue(state) or _new_run(state, source, state[Learning].settings.rho, [])
            _launch(workspace, source, [_lengthened(state, kept)], allowed)


def _new_run(state: State, source: Source, rho: float, planned: list[KeptRun]) -> KeptRun:
    learning = state[Learning]
    number = next_number([*(kept for kept in learning.runs if kept.run.steps), *planned])
    run = Run(replace(learning.settings, rho=rho), learning.start)
    return KeptRun(number, run, source.name, start_name=learning.start_name, from_dataset=source.is_dataset)


def _lengthened(state: State, kept: KeptRun) -> KeptRun:
    """A run goes on to the set number of iterations; once it has them, it gains as many again."""
    length, done = state[Learning].settings.iterations, len(kept.run.steps)
    if done < length:
        return _ending_at(kept, length)
    return _ending_at(kept, done + length) if kept.run.finished else kept


def _ending_at(kept: KeptRun, iterations: int) -> KeptRun:
    settings = replace(kept.run.settings, iterations=min(iterations, MAX_ITERATIONS))
    return replace(kept, run=replace(kept.run, settings=settings))


def _show_one_of(workspace: Workspace, numbers: tuple[int, ...]) -> None:
    shown = workspace.state[Learning].shown
    workspace.update(Learning, shown=shown if shown in numbers else numbers[0], waiting=False, cursor=None)


def _launch(workspace: Workspace, source: Source, planned: list[KeptRun], allowed: int | None) -> None:
    runs = {kept.number: kept for kept in workspace.state[Learning].runs if kept.run.steps}
    runs |= {kept.number: replace(kept, hidden=False) for kept in planned}
    numbers = tuple(kept.number for kept in planned)
    workspace.update(Learning, runs=tuple(runs.values()), active=numbers, phase=None)
    _show_one_of(workspace, numbers)

    def take(kept: KeptRun, phase: Phase) -> KeptRun:
        if kept.number != phase.number:
            return kept
        run = kept.run.extended(phase.step) if phase.name == "M" else kept.run
        return replace(kept, run=run, out_of_date=False, source=source.name, from_dataset=source.is_dataset)

    def show(phase: Phase) -> None:
        runs = tuple(take(kept, phase) for kept in workspace.state[Learning].runs)
        workspace.update(Learning, runs=runs, phase=phase)

    job = partial(phase_steps, source, planned)
    workspace.start(LEARN, "Learning", job, on_value=show, allowed=allowed, pace=_pace(workspace.state))


def _follow_source(workspace: Workspace, from_dataset: bool) -> None:
    learning = workspace.state[Learning]
    if any(kept.from_dataset == from_dataset for kept in active_runs(workspace.state)):
        workspace.cancel(LEARN)
    runs = tuple(
        replace(kept, out_of_date=True) if kept.from_dataset == from_dataset else kept
        for kept in learning.runs
        if kept.run.steps or kept in active_runs(workspace.state)
    )
    workspace.update(Learning, runs=runs)
    if not from_dataset:
        workspace.update(Learning, phase=None, cursor=None)
    if learning.waiting:
        start_learning(workspace)
