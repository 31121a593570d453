"""Learning from the open pair: its runs, and the commands that start, pause, step and stop them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.learning.records import LearnStep, Run
from stereoviz.learning.settings import MAX_ITERATIONS, LearnSettings
from stereoviz.progress import Progress
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.opening import posed_pair
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.workspace import Activity, Task, Workspace

LEARN = "learn"
# Long enough to see the atoms appear, and then change shape.
_SECONDS_PER_PHASE = 0.6


@dataclass(frozen=True, eq=False)
class KeptRun:
    """A run, with a `number` that it keeps. Once its images, masks or pose change it is `out_of_date`."""

    number: int
    run: Run
    source: str
    out_of_date: bool = False

    @property
    def name(self) -> str:
        return f"Run {self.number}, ρ = {self.run.settings.rho:g}"


@dataclass(frozen=True, eq=False)
class Phase:
    """One half of an iteration."""

    name: Literal["E", "M"]
    step: LearnStep


@dataclass(frozen=True, eq=False)
class Learning:
    """`settings` and `start` are those of the next run; `shown` is the number of the run on show.

    `waiting` asks for learning to start as soon as a pair is open and has a pose.
    """

    settings: LearnSettings = field(default_factory=LearnSettings)
    start: Dictionary = field(default_factory=Dictionary.paper)
    runs: tuple[KeptRun, ...] = ()
    shown: int | None = None
    phase: Phase | None = None
    full_speed: bool = False
    waiting: bool = False


def add_rules(workspace: Workspace) -> None:
    workspace.when(posed_pair, _follow_pair)


def learning_task(state: State) -> Task | None:
    return state[Activity].task(LEARN)


def is_running(state: State) -> bool:
    task = learning_task(state)
    return task is not None and not task.paused


def shown_run(state: State) -> KeptRun | None:
    return next((kept for kept in state[Learning].runs if kept.number == state[Learning].shown), None)


@derived(shown_run, lambda state: state[Learning].settings, lambda state: state[Learning].start)
def run_on_show(kept: KeptRun | None, settings: LearnSettings, start: Dictionary) -> Run:
    """What the panels draw: with no run on show, the start of the next."""
    return kept.run if kept else Run(settings, start)


def shown_phase(state: State) -> Phase | None:
    """What the spheres show in place of the pairs. At full speed, batches would only flicker."""
    if learning_task(state) is None or (state[Learning].full_speed and is_running(state)):
        return None
    return state[Learning].phase


def run_to_continue(state: State) -> KeptRun | None:
    """The run on the open pair that has the present settings, if there is one."""
    learning = state[Learning]
    for kept in reversed(learning.runs):
        alike = replace(
            learning.settings, iterations=kept.run.settings.iterations, seed=kept.run.settings.seed
        )
        if not kept.out_of_date and kept.run.settings == alike and kept.run.start is learning.start:
            return kept
    return None


def start_learning(workspace: Workspace) -> None:
    """Start, or go on; with no posed pair yet, do so when there is one."""
    _advance(workspace, None)


def pause_learning(workspace: Workspace) -> None:
    workspace.allow(LEARN, 0)


def step_learning(workspace: Workspace) -> None:
    """Take the next E step or M step, and pause."""
    _advance(workspace, 1)


def stop_learning(workspace: Workspace) -> None:
    """The pairs come back; the run is kept, and can go on later."""
    with workspace.batch():
        workspace.cancel(LEARN)
        workspace.update(Learning, phase=None, waiting=False)


def reset_learning(workspace: Workspace) -> None:
    """Back to the start. The seed stays, so learning again retraces the run that this drops."""
    with workspace.batch():
        stop_learning(workspace)
        dropped = run_to_continue(workspace.state)
        runs = tuple(kept for kept in workspace.state[Learning].runs if kept is not dropped)
        workspace.update(Learning, runs=runs, shown=None)


def change_learn_settings(workspace: Workspace, **changes: Any) -> None:
    """A run never changes its settings: one that is under way is kept, and another takes over."""
    settings = replace(workspace.state[Learning].settings, **changes)
    if settings == workspace.state[Learning].settings:
        return
    with workspace.batch():
        was_running = is_running(workspace.state)
        stop_learning(workspace)
        workspace.update(Learning, settings=settings)
        if was_running:
            start_learning(workspace)


def set_full_speed(workspace: Workspace, full_speed: bool) -> None:
    workspace.update(Learning, full_speed=full_speed)
    workspace.set_pace(LEARN, _pace(workspace.state))


def _pace(state: State) -> float:
    return 0.0 if state[Learning].full_speed else _SECONDS_PER_PHASE


def _advance(workspace: Workspace, allowed: int | None) -> None:
    pair = posed_pair(workspace.state)
    if pair is None:
        workspace.update(Learning, waiting=allowed is None)
        return
    with workspace.batch():
        kept = run_to_continue(workspace.state) or _new_run(workspace, pair)
        workspace.update(Learning, shown=kept.number, waiting=False)
        if learning_task(workspace.state):
            workspace.allow(LEARN, allowed)
            return
        if kept.run.finished:
            longer = min(len(kept.run.steps) + workspace.state[Learning].settings.iterations, MAX_ITERATIONS)
            kept = replace(
                kept, run=replace(kept.run, settings=replace(kept.run.settings, iterations=longer))
            )
        _keep(workspace, kept, None)

        def show(phase: Phase) -> None:
            nonlocal kept
            if phase.name == "M":
                kept = replace(kept, run=kept.run.extended(phase.step))
            _keep(workspace, kept, phase)

        job = partial(_phases, pair, kept.run)
        workspace.start(LEARN, "Learning", job, on_value=show, allowed=allowed, pace=_pace(workspace.state))


def _new_run(workspace: Workspace, pair: StereoPair) -> KeptRun:
    learning = workspace.state[Learning]
    number = max((kept.number for kept in learning.runs if kept.run.steps), default=0) + 1
    return KeptRun(number, Run(replace(learning.settings, seed=workspace.seed), learning.start), pair.names)


def _keep(workspace: Workspace, kept: KeptRun, phase: Phase | None) -> None:
    runs = {each.number: each for each in workspace.state[Learning].runs if each.run.steps}
    runs[kept.number] = kept
    workspace.update(Learning, runs=tuple(runs.values()), phase=phase)


def _phases(pair: StereoPair, run: Run) -> Iterator[Progress[Phase]]:
    from stereoviz.learning.em import learn_steps

    total = run.settings.iterations
    for step in learn_steps([pair], run.start, run.settings, run):
        stage = f"Learning: iteration {step.iteration} of {total}"
        yield Progress((step.iteration - 0.5) / total, stage, Phase("E", step))
        yield Progress(step.iteration / total, stage, Phase("M", step))
    # A paused job waits here, so the last M step stays on show like any other.
    yield Progress(1.0, "Learning")


def _follow_pair(workspace: Workspace) -> None:
    learning = workspace.state[Learning]
    workspace.cancel(LEARN)
    runs = tuple(replace(kept, out_of_date=True) for kept in learning.runs if kept.run.steps)
    workspace.update(Learning, runs=runs, phase=None)
    if learning.waiting:
        start_learning(workspace)
