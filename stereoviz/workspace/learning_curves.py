"""The correspondence and energy-decay curves of runs and built-in dictionaries, as `evaluate` gives them."""

from dataclasses import dataclass, field
from functools import partial

from stereoviz.api.inputs import open_dictionary
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.learning.curves import Curves, CurveSettings
from stereoviz.progress import Job
from stereoviz.workspace.learning_cursor import at_cursor
from stereoviz.workspace.learning_results import visible_runs
from stereoviz.workspace.learning_source import Source
from stereoviz.workspace.learning_state import learning_source
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

EVALUATE = "evaluate"
BUILT_IN = ("paper", "log-spaced", "default")


@dataclass(frozen=True, eq=False)
class Measured:
    """`numbers` has, for each of the curves' names, its run's number, or 0 for a built-in dictionary."""

    curves: Curves
    numbers: tuple[int, ...]
    source: str


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`built_in` are measured beside the visible runs."""

    built_in: tuple[str, ...] = BUILT_IN[:2]
    settings: CurveSettings = field(default_factory=CurveSettings)
    measured: Measured | None = None


def include_built_in(workspace: Workspace, name: str, included: bool) -> None:
    chosen = workspace.state[Evaluation].built_in
    built_in = tuple(each for each in BUILT_IN if (included if each == name else each in chosen))
    workspace.update(Evaluation, built_in=built_in)


def can_evaluate(state: State) -> bool:
    return learning_source(state) is not None and bool(visible_runs(state) or state[Evaluation].built_in)


def evaluate(workspace: Workspace) -> None:
    """Each visible run is measured as it is under the cursor, on the source that learning would use."""
    state, source = workspace.state, learning_source(workspace.state)
    if source is None:
        return
    runs, built_in = visible_runs(state), [name for name in BUILT_IN if name in state[Evaluation].built_in]
    dictionaries = dict(at_cursor(state, kept) for kept in runs)
    dictionaries |= {name: open_dictionary(name) for name in built_in}
    numbers = (*(kept.number for kept in runs), *(0 for _ in built_in))

    def done(curves: Curves) -> None:
        workspace.update(Evaluation, measured=Measured(curves, numbers, source.name))

    job = partial(_measure_steps, source, dictionaries, state[Evaluation].settings)
    workspace.start(EVALUATE, "Evaluating", job, on_done=done)


def _measure_steps(
    source: Source, dictionaries: dict[str, Dictionary], settings: CurveSettings
) -> Job[Curves]:
    from stereoviz.learning.evaluate import curves_steps

    return curves_steps(source.pairs, dictionaries, settings)
