"""Starting, pacing, stepping and stopping learning."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest
from typing import Any

from stereoviz.learning.records import LearnStep, Run
from stereoviz.learning.settings import MAX_ITERATIONS
from stereoviz.progress import Progress
from stereoviz.sphere.dataset import DataSet
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.state import State, same
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.dataset.browser import DataSetBrowser, shown_views
from stereoviz.workspace.inputs.images import Inputs, posed_image_pair, unscaled_key
from stereoviz.workspace.learning.removal import remove_run
from stereoviz.workspace.learning.state import (
    LEARN,
    EmPhase,
    LearningState,
    RunEntry,
    RunScores,
    TrainingData,
    active_runs,
    is_learning,
    learning_task,
    next_number,
    run_to_continue,
    shown_run,
    training_data,
)

SWEEP_RHOS = (0.0, 1.0, 3.0, 5.0)
# The pause after each E step and M step. A batch needs longer, for its atoms to appear and change shape.
_SECONDS_PER_PHASE, _SECONDS_WITH_BATCH = 0.06, 0.6


@dataclass(frozen=True, eq=False)
class LearningInputs:
    """The inputs that the runs were last compared with. A change makes the runs on them out of date."""

    image_pair: StereoPair | None = None
    dataset: DataSet | None = None
    document_id: int = 0


def learning_inputs(state: State) -> tuple[StereoPair | None, DataSet | None, int]:
    return posed_image_pair(state), state[DataSetBrowser].dataset, state[Inputs].document_id


def follow_learning_inputs(workspace: Workspace) -> None:
    before, now = workspace.state[LearningInputs], LearningInputs(*learning_inputs(workspace.state))
    workspace.put(now)
    if not active_runs(workspace.state):
        # A workspace file has replaced the runs that the job was working on.
        workspace.cancel(LEARN)
    if now.dataset is not before.dataset:
        _mark_out_of_date(workspace, from_dataset=True)
        workspace.update(LearningState, from_dataset=now.dataset is not None)
    if not same(unscaled_key(now.image_pair), unscaled_key(before.image_pair)):
        _mark_out_of_date(workspace, from_dataset=False)
        workspace.update(LearningState, phase=None, cursor=None)
    if now.document_id != before.document_id and now.dataset and shown_views(workspace.state) is None:
        # A user who opens photographs from outside the data set wants to learn from those.
        workspace.update(LearningState, from_dataset=False)
    if workspace.state[LearningState].waiting:
        start_learning(workspace)


def is_watched(state: State) -> bool:
    """Whether learning takes over the spheres. A sweep, or a run at full speed, leaves them as they are."""
    return learning_task(state) is not None and (_pace(state) > 0 or state[LearningState].stepping)


def shown_phase(state: State) -> EmPhase | None:
    return state[LearningState].phase if is_watched(state) else None


def start_learning(workspace: Workspace) -> None:
    """Start or resume learning. If there is no image pair with a pose yet, it starts when there is one."""
    _advance(workspace, None)


def pause_learning(workspace: Workspace) -> None:
    workspace.allow(LEARN, 0)


def step_learning(workspace: Workspace) -> None:
    """Take the next E step or M step, and pause."""
    _advance(workspace, 1)


def sweep(workspace: Workspace) -> None:
    """Learn a run for each of `SWEEP_RHOS`, side by side. Existing runs are continued."""
    if (data := training_data(workspace.state)) is None:
        return
    with workspace.batch():
        stop_learning(workspace)
        runs: list[RunEntry] = []
        for rho in SWEEP_RHOS:
            runs.append(run_to_continue(workspace.state, rho) or _new_run(workspace.state, data, rho, runs))
        length = workspace.state[LearningState].settings.iterations
        longest = max(len(entry.run.steps) for entry in runs)
        equally_long = all(len(entry.run.steps) == longest for entry in runs)
        end = longest + length if equally_long and longest >= length else max(length, longest)
        workspace.update(LearningState, comparing=True)
        _launch(workspace, data, [_ending_at(entry, end) for entry in runs], None)


def continue_shown_run(workspace: Workspace) -> None:
    """This also works for a loaded or out-of-date run: its first step checks that the images are its own."""
    entry, data = shown_run(workspace.state), training_data(workspace.state)
    if entry and data:
        with workspace.batch():
            stop_learning(workspace)
            if not entry.out_of_date:
                workspace.update(LearningState, from_dataset=entry.from_dataset)
            _adopt_settings(workspace, entry)
            _launch(
                workspace,
                training_data(workspace.state) or data,
                [_with_next_end(workspace.state, entry)],
                None,
            )


def _adopt_settings(workspace: Workspace, entry: RunEntry) -> None:
    settings = replace(entry.run.settings, iterations=workspace.state[LearningState].settings.iterations)
    workspace.update(LearningState, settings=settings, start=entry.run.start, start_name=entry.start_name)


def stop_learning(workspace: Workspace) -> None:
    """The correspondences are displayed again. The run is kept, and can be continued later."""
    with workspace.batch():
        workspace.cancel(LEARN)
        workspace.update(LearningState, phase=None, waiting=False, cursor=None)


def reset_learning(workspace: Workspace) -> None:
    """Drop the current run. The random seed is kept, so learning again repeats it."""
    with workspace.batch():
        stop_learning(workspace)
        if entry := run_to_continue(workspace.state):
            remove_run(workspace, entry)
        workspace.update(LearningState, shown=None)


def change_learn_settings(workspace: Workspace, **changes: Any) -> None:
    change_next_run(workspace, settings=replace(workspace.state[LearningState].settings, **changes))


def change_next_run(workspace: Workspace, **changes: Any) -> None:
    """Change the settings of the next run.

    A run never changes its settings: one in progress is stopped and kept, and a new one starts. A sweep
    continues unchanged.
    """
    if all(getattr(workspace.state[LearningState], name) == value for name, value in changes.items()):
        return
    with workspace.batch():
        single_run = len(active_runs(workspace.state)) == 1
        was_running = is_learning(workspace.state)
        if single_run:
            stop_learning(workspace)
        workspace.update(LearningState, **changes)
        if single_run and was_running:
            start_learning(workspace)


def set_full_speed(workspace: Workspace, full_speed: bool) -> None:
    workspace.update(LearningState, full_speed=full_speed)
    workspace.set_pace(LEARN, _pace(workspace.state))


def set_show_batch(workspace: Workspace, show_batch: bool) -> None:
    workspace.update(LearningState, show_batch=show_batch)
    workspace.set_pace(LEARN, _pace(workspace.state))


def _pace(state: State) -> float:
    learning = state[LearningState]
    if learning.full_speed or len(learning.active) > 1:
        return 0.0
    return _SECONDS_WITH_BATCH if learning.show_batch else _SECONDS_PER_PHASE


def _advance(workspace: Workspace, allowed: int | None) -> None:
    state, data = workspace.state, training_data(workspace.state)
    if data is None:
        workspace.update(LearningState, waiting=allowed is None)
        return
    with workspace.batch():
        if learning_task(state):
            _show_one_of(workspace, state[LearningState].active)
            workspace.update(LearningState, stepping=allowed is not None)
            workspace.allow(LEARN, allowed)
        else:
            entry = run_to_continue(state) or _new_run(state, data, state[LearningState].settings.rho, [])
            _launch(workspace, data, [_with_next_end(state, entry)], allowed)


def _new_run(state: State, data: TrainingData, rho: float, planned: list[RunEntry]) -> RunEntry:
    learning = state[LearningState]
    number = next_number([*(entry for entry in learning.runs if entry.run.steps), *planned])
    run = Run(replace(learning.settings, rho=rho), learning.start)
    return RunEntry(number, run, data.name, start_name=learning.start_name, from_dataset=data.is_dataset)


def _with_next_end(state: State, entry: RunEntry) -> RunEntry:
    """A run ends at the set number of iterations. A finished run is extended by that many."""
    length, done = state[LearningState].settings.iterations, len(entry.run.steps)
    if done < length:
        return _ending_at(entry, length)
    return _ending_at(entry, done + length) if entry.run.finished else entry


def _ending_at(entry: RunEntry, iterations: int) -> RunEntry:
    settings = replace(entry.run.settings, iterations=min(iterations, MAX_ITERATIONS))
    return replace(entry, run=replace(entry.run, settings=settings))


def _show_one_of(workspace: Workspace, numbers: tuple[int, ...]) -> None:
    shown = workspace.state[LearningState].shown
    workspace.update(
        LearningState, shown=shown if shown in numbers else numbers[0], waiting=False, cursor=None
    )


def _launch(workspace: Workspace, data: TrainingData, planned: list[RunEntry], allowed: int | None) -> None:
    runs = {entry.number: entry for entry in workspace.state[LearningState].runs if entry.run.steps}
    runs |= {entry.number: replace(entry, hidden=False) for entry in planned}
    numbers = tuple(entry.number for entry in planned)
    workspace.update(
        LearningState, runs=tuple(runs.values()), active=numbers, phase=None, stepping=allowed is not None
    )
    _show_one_of(workspace, numbers)

    def take(entry: RunEntry, phase: EmPhase) -> RunEntry:
        if entry.number != phase.number:
            return entry
        run = entry.run.extended(phase.step) if phase.name == "M" else entry.run
        # Scores from other patches cannot be compared with new ones.
        scores = RunScores() if entry.out_of_date or entry.scores is None else entry.scores
        return replace(
            entry, run=run, out_of_date=False, source=data.name, from_dataset=data.is_dataset, scores=scores
        )

    def show(phase: EmPhase) -> None:
        runs = tuple(take(entry, phase) for entry in workspace.state[LearningState].runs)
        workspace.update(LearningState, runs=runs, phase=phase)

    job = partial(_phase_steps, data, planned)
    workspace.start(LEARN, "Learning", job, on_value=show, allowed=allowed, pace=_pace(workspace.state))


def _mark_out_of_date(workspace: Workspace, from_dataset: bool) -> None:
    """Mark the runs on the data set, or those on an image pair, and stop learning any of them."""
    if any(entry.from_dataset == from_dataset for entry in active_runs(workspace.state)):
        workspace.cancel(LEARN)
    runs = tuple(
        replace(entry, out_of_date=True) if entry.from_dataset == from_dataset else entry
        for entry in workspace.state[LearningState].runs
        if entry.run.steps or entry in active_runs(workspace.state)
    )
    workspace.update(LearningState, runs=runs)


def _phase_steps(data: TrainingData, planned: list[RunEntry]) -> Iterator[Progress[EmPhase]]:
    from stereoviz.learning.em import changed_patches_notice, continue_run

    def steps(entry: RunEntry) -> Iterator[tuple[RunEntry, LearnStep]]:
        draw = partial(data.sampler.draw, entry.run)
        return ((entry, step) for step in continue_run(entry.run, draw, data.image_pairs))

    total = sum(entry.run.settings.iterations for entry in planned)
    done, skipped = sum(len(entry.run.steps) for entry in planned), data.sampler.skipped
    title = "Learning" if len(planned) == 1 else "Sweeping ρ"
    for entry, step in filter(None, chain.from_iterable(zip_longest(*map(steps, planned)))):
        stage, done = f"{title}: iteration {step.iteration} of {entry.run.settings.iterations}", done + 1
        notice = changed_patches_notice(entry.run, step)
        yield Progress((done - 0.5) / total, stage, EmPhase("E", step, entry.number), notice=notice)
        yield Progress(done / total, stage, EmPhase("M", step, entry.number))
    warning = None
    if reasons := [why for number, why in data.sampler.skipped.items() if number not in skipped]:
        warning = f"Learning left out {len(reasons)} of the {len(data.image_pairs)} image pairs. {reasons[0]}"
    # A paused job waits here, so the last M step stays displayed like any other.
    yield Progress(1.0, title, warning=warning)
