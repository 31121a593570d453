"""Which runs a panel draws, and in which colours."""

from dataclasses import dataclass

from stereoviz.gui.widgets.theme import Theme
from stereoviz.workspace.core.state import State
from stereoviz.workspace.learning.state import LearningState, RunEntry, learned_run, visible_runs


@dataclass(frozen=True)
class RunSelection:
    """One run has a colour for each atom; several have one colour each.

    The Analysis panel's plots are `detailed`.
    """

    runs: tuple[RunEntry, ...]
    chosen: int | None
    cursor: int | None
    detailed: bool

    @property
    def compares(self) -> bool:
        return len(self.runs) > 1

    @property
    def last_tick(self) -> int:
        """Where the axis ends. It doubles as a run grows, so that the first few steps are not cramped."""
        runs = [entry.run for entry in self.runs]
        return max(
            min(10 * 2 ** (len(run.steps) // 10).bit_length(), run.settings.iterations) for run in runs
        )

    def colour(self, theme: Theme, entry: RunEntry, row: int) -> str:
        return run_colour(theme, entry.number) if self.compares else scale_colour(theme, row)

    def width(self, entry: RunEntry) -> float:
        return 1.6 if entry.number == self.chosen else 1.0


def chosen_run_only(state: State) -> RunSelection:
    entry = learned_run(state)
    return RunSelection(
        (entry,) if entry else (), state[LearningState].shown, state[LearningState].cursor, False
    )


def compared_runs(state: State) -> RunSelection:
    runs = visible_runs(state) if state[LearningState].comparing else chosen_run_only(state).runs
    return RunSelection(runs, state[LearningState].shown, state[LearningState].cursor, True)


def scale_colour(theme: Theme, row: int) -> str:
    return theme.series[row % len(theme.series)]


def run_colour(theme: Theme, number: int) -> str:
    return scale_colour(theme, number - 1)


def short_name(entry: RunEntry) -> str:
    return f"{entry.number}: ρ={entry.run.settings.rho:g}"
