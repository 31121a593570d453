"""The runs that the window keeps, and what can be read from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.learning.records import LearnStep, Run
from stereoviz.learning.settings import LearnSettings
from stereoviz.workspace.learning_source import Source, dataset_source, pair_source
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.workspace import Activity, Task

LEARN = "learn"


@dataclass(frozen=True, eq=False)
class KeptRun:
    """A run, with a `number` that it keeps. Once its images, masks or pose change it is `out_of_date`."""

    number: int
    run: Run
    source: str
    out_of_date: bool = False
    start_name: str = "paper"
    from_dataset: bool = False
    hidden: bool = False

    @property
    def name(self) -> str:
        return f"Run {self.number}, ρ = {self.run.settings.rho:g}"


@dataclass(frozen=True, eq=False)
class Phase:
    """One half of an iteration of the run with this `number`."""

    name: Literal["E", "M"]
    step: LearnStep
    number: int


@dataclass(frozen=True, eq=False)
class LearningRecord:
    """What a workspace file keeps. The first four fields are those of the next run.

    `shown` is the number of the chosen run, and `cursor` the iteration on show; None follows the latest.
    """

    settings: LearnSettings = field(default_factory=LearnSettings)
    start: Dictionary = field(default_factory=Dictionary.paper)
    start_name: str = "paper"
    from_dataset: bool = True
    runs: tuple[KeptRun, ...] = ()
    shown: int | None = None
    cursor: int | None = None
    comparing: bool = True


@dataclass(frozen=True, eq=False)
class Learning(LearningRecord):
    """`active` numbers the runs of the latest job. `waiting` asks for learning once there is a posed pair."""

    active: tuple[int, ...] = ()
    phase: Phase | None = None
    full_speed: bool = False
    waiting: bool = False


def learning_task(state: State) -> Task | None:
    return state[Activity].task(LEARN)


def is_running(state: State) -> bool:
    task = learning_task(state)
    return task is not None and not task.paused


def active_runs(state: State) -> list[KeptRun]:
    """The runs that are being learned, or are paused."""
    numbers = state[Learning].active if learning_task(state) else ()
    return [kept for kept in state[Learning].runs if kept.number in numbers]


def learning_source(state: State) -> Source | None:
    return (dataset_source(state) if state[Learning].from_dataset else None) or pair_source(state)


def shown_run(state: State) -> KeptRun | None:
    return next((kept for kept in state[Learning].runs if kept.number == state[Learning].shown), None)


@derived(shown_run, lambda state: state[Learning].settings, lambda state: state[Learning].start)
def run_on_show(kept: KeptRun | None, settings: LearnSettings, start: Dictionary) -> Run:
    """What the panels draw: with no run on show, the start of the next."""
    return kept.run if kept else Run(settings, start)


def run_to_continue(state: State, rho: float | None = None) -> KeptRun | None:
    """The run on the present source that has the present settings, or those but for `rho`."""
    learning, source = state[Learning], learning_source(state)
    wanted = vars(learning.settings) | ({} if rho is None else {"rho": rho})
    for kept in sorted(learning.runs, key=lambda kept: kept.number != learning.shown):
        if (
            source is not None
            and not kept.out_of_date
            and kept.from_dataset == source.is_dataset
            and vars(kept.run.settings) == wanted | {"iterations": kept.run.settings.iterations}
            and kept.run.start.equals(learning.start)
        ):
            return kept
    return None


def next_number(runs: Sequence[KeptRun]) -> int:
    return max((kept.number for kept in runs), default=0) + 1
