"""The learning runs that the window keeps, and the data that they learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError
from stereoviz.learning.evaluation.score import Score
from stereoviz.learning.records import LearnStep, Run
from stereoviz.learning.settings import LearnSettings, preset_of
from stereoviz.sphere.dataset import DataSet
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Activity, Task
from stereoviz.workspace.dataset.browser import DataSetBrowser
from stereoviz.workspace.inputs.images import posed_image_pair

if TYPE_CHECKING:
    from stereoviz.learning.sampler import SharedSampler

LEARN = "learn"


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What learning samples its patches from: the open image pair, or the open data set."""

    image_pairs: Sequence[StereoPair]
    name: str
    is_dataset: bool = False

    @cached_property
    def sampler(self) -> "SharedSampler":
        """Jobs share it, so the images are read once. It loads numba, so use it on a job's thread only."""
        from stereoviz.learning.sampler import SharedSampler

        return SharedSampler(self.image_pairs)


@dataclass(frozen=True, eq=False)
class ReferenceScore:
    name: str
    dictionary: Dictionary
    score: Score


@dataclass(frozen=True, eq=False)
class RunScores:
    """The scores of some iterations, in rising order, and of other dictionaries on the same patches."""

    iterations: tuple[int, ...] = ()
    learned: tuple[Score, ...] = ()
    references: tuple[ReferenceScore, ...] = ()

    def __post_init__(self) -> None:
        shapes = {each.counts.shape for each in (*self.learned, *(other.score for other in self.references))}
        if len(self.iterations) != len(self.learned) or len(shapes) > 1:
            raise InputError("The scores of a run do not belong together.")

    def at(self, iteration: int) -> Score | None:
        return self.learned[self.iterations.index(iteration)] if iteration in self.iterations else None

    def of(self, dictionary: Dictionary) -> Score | None:
        return next((each.score for each in self.references if each.dictionary.equals(dictionary)), None)


@dataclass(frozen=True, eq=False)
class RunEntry:
    """A run with a permanent `number`. It becomes `out_of_date` when its images, masks or pose change.

    A run whose `scores` are None, as it comes from an older or a dictionary file, is not scored unasked.
    """

    number: int
    run: Run
    source: str
    out_of_date: bool = False
    start_name: str = "paper"
    from_dataset: bool = False
    hidden: bool = False
    scores: RunScores | None = None

    @property
    def name(self) -> str:
        settings = self.run.settings
        return f"Run {self.number}, {preset_of(settings) or f'ρ = {settings.rho:g}'}"


@dataclass(frozen=True, eq=False)
class EmPhase:
    """One half of an iteration of the run with this `number`."""

    name: Literal["E", "M"]
    step: LearnStep
    number: int


@dataclass(frozen=True, eq=False)
class LearningRecord:
    """What a workspace file stores. The first four fields are those of the next run.

    `shown` is the number of the chosen run, and `cursor` is the displayed iteration; None follows the latest.
    """

    settings: LearnSettings = field(default_factory=LearnSettings)
    start: Dictionary = field(default_factory=Dictionary.paper)
    start_name: str = "paper"
    from_dataset: bool = True
    runs: tuple[RunEntry, ...] = ()
    shown: int | None = None
    cursor: int | None = None
    comparing: bool = True


@dataclass(frozen=True, eq=False)
class LearningState(LearningRecord):
    """`active` holds the numbers of the latest job's runs. `waiting` starts learning once there is a pose.

    `stepping` is whether the job last advanced by Step. `show_batch` draws each whole batch on the spheres.
    """

    active: tuple[int, ...] = ()
    phase: EmPhase | None = None
    full_speed: bool = False
    waiting: bool = False
    stepping: bool = False
    show_batch: bool = False


@derived(posed_image_pair)
def image_pair_data(image_pair: StereoPair | None) -> TrainingData | None:
    if image_pair is None:
        return None
    names = [view.path.name for view in (image_pair.left, image_pair.right) if view.path]
    return TrainingData([image_pair], " and ".join(names) or image_pair.names)


@derived(lambda state: state[DataSetBrowser].dataset)
def dataset_data(dataset: DataSet | None) -> TrainingData | None:
    return None if dataset is None else TrainingData(dataset.pairs, dataset.path.name, is_dataset=True)


def learning_task(state: State) -> Task | None:
    return state[Activity].task(LEARN)


def is_learning(state: State) -> bool:
    task = learning_task(state)
    return task is not None and not task.paused


def is_stepping(state: State) -> bool:
    learning = state[LearningState]
    return learning.stepping and learning.cursor is None and learning_task(state) is not None


def active_runs(state: State) -> list[RunEntry]:
    """The runs that are being learned, or are paused."""
    numbers = state[LearningState].active if learning_task(state) else ()
    return [entry for entry in state[LearningState].runs if entry.number in numbers]


def training_data(state: State) -> TrainingData | None:
    return (dataset_data(state) if state[LearningState].from_dataset else None) or image_pair_data(state)


def shown_run(state: State) -> RunEntry | None:
    return next(
        (entry for entry in state[LearningState].runs if entry.number == state[LearningState].shown), None
    )


@derived(shown_run, lambda state: state[LearningState].settings, lambda state: state[LearningState].start)
def displayed_run(entry: RunEntry | None, settings: LearnSettings, start: Dictionary) -> Run:
    """The run that the panels draw. With no run chosen, it is the empty next run."""
    return entry.run if entry else Run(settings, start)


def run_to_continue(state: State, rho: float | None = None) -> RunEntry | None:
    """The run on the current training data that has the current settings, optionally with another `rho`."""
    learning, data = state[LearningState], training_data(state)
    wanted = vars(learning.settings) | ({} if rho is None else {"rho": rho})
    for entry in sorted(learning.runs, key=lambda entry: entry.number != learning.shown):
        if (
            data is not None
            and not entry.out_of_date
            and entry.from_dataset == data.is_dataset
            and vars(entry.run.settings) == wanted | {"iterations": entry.run.settings.iterations}
            and entry.run.start.equals(learning.start)
        ):
            return entry
    return None


def next_number(runs: Sequence[RunEntry]) -> int:
    return max((entry.number for entry in runs), default=0) + 1


def learned_run(state: State) -> RunEntry | None:
    """The chosen run, once it has at least one iteration."""
    entry = shown_run(state)
    return entry if entry and entry.run.steps else None


def visible_runs(state: State) -> tuple[RunEntry, ...]:
    return tuple(entry for entry in state[LearningState].runs if entry.run.steps and not entry.hidden)
