"""The iteration cursor, which every panel follows.

To show that iteration's batch, its patches are resampled from the random seed.
"""

from dataclasses import dataclass, replace
from functools import partial

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import NoAnswerError
from stereoviz.learning.records import LearnStep, Run
from stereoviz.progress import Job, Progress
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.learning.state import (
    EmPhase,
    LearningState,
    RunEntry,
    TrainingData,
    dataset_data,
    image_pair_data,
    shown_run,
    training_data,
)
from stereoviz.workspace.matching.state import MatchingState

REPLAY = "replay"


@dataclass(frozen=True, eq=False)
class ReplayedBatch:
    """The latest resampled batch. Its step has no batch if the run was learned from other images."""

    requested: tuple[LearnStep, TrainingData] | None = None
    phase: EmPhase | None = None


def move_cursor(workspace: Workspace, iteration: int | None) -> None:
    """None follows the latest iteration."""
    last = last_iteration(workspace.state)
    workspace.update(LearningState, cursor=None if iteration is None else min(max(iteration, 0), last))


def last_iteration(state: State) -> int:
    return max(
        (len(entry.run.steps) for entry in state[LearningState].runs if _is_plotted(state, entry)), default=0
    )


def iteration_of(run: Run, cursor: int | None) -> int:
    """The iteration under the cursor, or the last one if the run is shorter."""
    return len(run.steps) if cursor is None else min(max(cursor, 0), len(run.steps))


def at_cursor(state: State, entry: RunEntry) -> tuple[str, Dictionary]:
    """A run's dictionary under the cursor, and its name."""
    iteration = iteration_of(entry.run, state[LearningState].cursor)
    return f"run {entry.number} at iteration {iteration}", entry.run.dictionary_at(iteration)


def displayed_dictionary(state: State) -> tuple[str, Dictionary]:
    """That of the chosen run or, with none, the one that matching uses; and its name."""
    entry, matching = shown_run(state), state[MatchingState]
    return at_cursor(state, entry) if entry else (matching.dictionary_name, matching.dictionary)


def replay_conditions(state: State) -> object:
    return _step_under_cursor(state), state[Activity].task(REPLAY) is None


def replay_batch(workspace: Workspace) -> None:
    """Only one job runs at a time, so that dragging the cursor does not pile up threads."""
    state, wanted, entry = workspace.state, _step_under_cursor(workspace.state), shown_run(workspace.state)
    if wanted is None or entry is None:
        workspace.cancel(REPLAY)
        workspace.put(ReplayedBatch())
    elif wanted != state[ReplayedBatch].requested and state[Activity].task(REPLAY) is None:
        workspace.update(ReplayedBatch, requested=wanted)
        job = partial(_replay_steps, entry, *wanted)
        workspace.start(
            REPLAY,
            "Resampling the batch",
            job,
            on_done=lambda now: workspace.update(ReplayedBatch, phase=now),
            quiet=True,
        )


def _is_plotted(state: State, entry: RunEntry) -> bool:
    return entry.number == state[LearningState].shown or (state[LearningState].comparing and not entry.hidden)


def _step_under_cursor(state: State) -> tuple[LearnStep, TrainingData] | None:
    entry, cursor = shown_run(state), state[LearningState].cursor
    if entry is None or not (cursor and entry.run.steps and state[LearningState].show_batch):
        return None
    own = dataset_data(state) if entry.from_dataset else image_pair_data(state)
    data = training_data(state) if entry.out_of_date else own
    return None if data is None else (entry.run.steps[iteration_of(entry.run, cursor) - 1], data)


def _replay_steps(entry: RunEntry, step: LearnStep, data: TrainingData) -> Job[EmPhase]:
    from stereoviz.learning.em import resample_batch

    try:
        batch = resample_batch(entry.run, step.iteration, partial(data.sampler.draw, entry.run))
    except NoAnswerError:
        batch = None
    yield Progress(1.0, "Resampling the batch", EmPhase("M", replace(step, batch=batch), entry.number))
