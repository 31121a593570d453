"""Which runs a panel draws, and in which colours."""

from dataclasses import dataclass

from stereoviz.gui.theme import Theme
from stereoviz.workspace.learning_results import learned_run, visible_runs
from stereoviz.workspace.learning_state import KeptRun, Learning
from stereoviz.workspace.state import State


@dataclass(frozen=True)
class View:
    """One run has a colour for each atom; several have a colour each. The lab's plots are `detailed`."""

    runs: tuple[KeptRun, ...]
    chosen: int | None
    cursor: int | None
    detailed: bool

    @property
    def compares(self) -> bool:
        return len(self.runs) > 1

    @property
    def horizon(self) -> int:
        """Where the axis ends. It doubles as a run grows, so that the first few steps are not cramped."""
        runs = [kept.run for kept in self.runs]
        return max(
            min(10 * 2 ** (len(run.steps) // 10).bit_length(), run.settings.iterations) for run in runs
        )

    def colour(self, theme: Theme, kept: KeptRun, row: int) -> str:
        return run_colour(theme, kept.number) if self.compares else scale_colour(theme, row)

    def width(self, kept: KeptRun) -> float:
        return 1.6 if kept.number == self.chosen else 1.0


def single_view(state: State) -> View:
    kept = learned_run(state)
    return View((kept,) if kept else (), state[Learning].shown, state[Learning].cursor, False)


def lab_view(state: State) -> View:
    runs = visible_runs(state) if state[Learning].comparing else single_view(state).runs
    return View(runs, state[Learning].shown, state[Learning].cursor, True)


def scale_colour(theme: Theme, row: int) -> str:
    return theme.series[row % len(theme.series)]


def run_colour(theme: Theme, number: int) -> str:
    return scale_colour(theme, number - 1)


def short_name(kept: KeptRun) -> str:
    return f"{kept.number}: ρ={kept.run.settings.rho:g}"
