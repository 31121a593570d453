"""Looking back: every panel shows the iteration under one cursor, and the seed brings its batch back."""

from dataclasses import dataclass, replace
from functools import partial

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import NoAnswerError
from stereoviz.learning.records import LearnStep, Run
from stereoviz.progress import Job, Progress
from stereoviz.workspace.learning_source import Source, dataset_source, pair_source
from stereoviz.workspace.learning_state import KeptRun, Learning, Phase, learning_source, shown_run
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Activity, Workspace

REPLAY = "replay"


@dataclass(frozen=True, eq=False)
class Replay:
    """The latest batch that came back. It has none if its run was learned from other images."""

    asked: tuple[LearnStep, Source] | None = None
    phase: Phase | None = None


def add_rules(workspace: Workspace) -> None:
    workspace.when(lambda state: (_wanted(state), state[Activity].task(REPLAY) is None), _replay)


def move_cursor(workspace: Workspace, iteration: int | None) -> None:
    """None follows the latest iteration."""
    last = last_iteration(workspace.state)
    workspace.update(Learning, cursor=None if iteration is None else min(max(iteration, 0), last))


def last_iteration(state: State) -> int:
    return max((len(kept.run.steps) for kept in state[Learning].runs if _on_show(state, kept)), default=0)


def iteration_of(run: Run, cursor: int | None) -> int:
    """A run that is shorter than the cursor shows its end."""
    return len(run.steps) if cursor is None else min(max(cursor, 0), len(run.steps))


def at_cursor(state: State, kept: KeptRun) -> tuple[str, Dictionary]:
    """A run's dictionary under the cursor, and its name."""
    iteration = iteration_of(kept.run, state[Learning].cursor)
    return f"run {kept.number} at iteration {iteration}", kept.run.dictionary_at(iteration)


def _on_show(state: State, kept: KeptRun) -> bool:
    return kept.number == state[Learning].shown or (state[Learning].comparing and not kept.hidden)


def _wanted(state: State) -> tuple[LearnStep, Source] | None:
    kept, cursor = shown_run(state), state[Learning].cursor
    if kept is None or not cursor or not kept.run.steps:
        return None
    own = dataset_source(state) if kept.from_dataset else pair_source(state)
    source = learning_source(state) if kept.out_of_date else own
    return None if source is None else (kept.run.steps[iteration_of(kept.run, cursor) - 1], source)


def _replay(workspace: Workspace) -> None:
    """One at a time, so that a dragged cursor does not pile up threads."""
    state, wanted, kept = workspace.state, _wanted(workspace.state), shown_run(workspace.state)
    if wanted is None or kept is None:
        workspace.cancel(REPLAY)
        workspace.put(Replay())
    elif wanted != state[Replay].asked and state[Activity].task(REPLAY) is None:
        workspace.update(Replay, asked=wanted)
        job = partial(_replay_steps, kept, *wanted)
        workspace.start(
            REPLAY, "Looking back", job, on_done=lambda now: workspace.update(Replay, phase=now), quiet=True
        )


def _replay_steps(kept: KeptRun, step: LearnStep, source: Source) -> Job[Phase]:
    from stereoviz.learning.em import resample_batch

    try:
        batch = resample_batch(kept.run, step.iteration, partial(source.draw, kept.run))
    except NoAnswerError:
        batch = None
    yield Progress(1.0, "Looking back", Phase("M", replace(step, batch=batch), kept.number))
