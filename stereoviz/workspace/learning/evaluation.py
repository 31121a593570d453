"""The correspondence and energy-decay curves of runs and built-in dictionaries, as `evaluate` gives them."""

from dataclasses import dataclass, field
from functools import partial

from stereoviz.api.inputs import open_dictionary
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.learning.evaluation.curves import Curves, CurveSettings
from stereoviz.progress import Job
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning.cursor import at_cursor
from stereoviz.workspace.learning.state import TrainingData, training_data, visible_runs

EVALUATE = "evaluate"
BUILT_IN = ("paper", "log-spaced", "default")


@dataclass(frozen=True, eq=False)
class EvaluationResult:
    """`numbers` has, for each of the curves' names, its run's number, or 0 for a built-in dictionary."""

    curves: Curves
    numbers: tuple[int, ...]
    source: str


@dataclass(frozen=True, eq=False)
class EvaluationState:
    """`built_in` are measured beside the visible runs."""

    built_in: tuple[str, ...] = BUILT_IN[:2]
    settings: CurveSettings = field(default_factory=CurveSettings)
    measured: EvaluationResult | None = None


def include_built_in(workspace: Workspace, name: str, included: bool) -> None:
    chosen = workspace.state[EvaluationState].built_in
    built_in = tuple(each for each in BUILT_IN if (included if each == name else each in chosen))
    workspace.update(EvaluationState, built_in=built_in)


def can_evaluate(state: State) -> bool:
    return training_data(state) is not None and bool(visible_runs(state) or state[EvaluationState].built_in)


def evaluate(workspace: Workspace) -> None:
    """Measure each visible run at the iteration under the cursor, on the current training data."""
    state, data = workspace.state, training_data(workspace.state)
    if data is None:
        return
    runs, built_in = (
        visible_runs(state),
        [name for name in BUILT_IN if name in state[EvaluationState].built_in],
    )
    dictionaries = dict(at_cursor(state, entry) for entry in runs)
    dictionaries |= {name: open_dictionary(name) for name in built_in}
    numbers = (*(entry.number for entry in runs), *(0 for _ in built_in))

    def done(curves: Curves) -> None:
        workspace.update(EvaluationState, measured=EvaluationResult(curves, numbers, data.name))

    job = partial(_measure_steps, data, dictionaries, state[EvaluationState].settings)
    workspace.start(EVALUATE, "Evaluating", job, on_done=done)


def _measure_steps(
    data: TrainingData, dictionaries: dict[str, Dictionary], settings: CurveSettings
) -> Job[Curves]:
    from stereoviz.learning.evaluation.evaluate import curves_steps

    return curves_steps(data.image_pairs, dictionaries, settings)
