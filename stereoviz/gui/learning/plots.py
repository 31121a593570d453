"""The live plots of the displayed runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QSize

from stereoviz.gui.learning.figures import (
    energy_figure,
    ratio_figure,
    scales_figure,
    score_figure,
    trajectories_figure,
    usage_figure,
)
from stereoviz.gui.learning.run_selection import RunSelection
from stereoviz.gui.widgets.figure_panel import FigurePanel, for_print
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.gui.widgets.theme import LIGHT, Theme, theme_of
from stereoviz.io.exports.figures import Figure
from stereoviz.workspace.core.state import Selector, State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning.cursor import move_cursor
from stereoviz.workspace.learning.scoring import Scoring, is_scoring
from stereoviz.workspace.learning.state import learned_run, learning_task

_BEGUN_HINT = "The curves begin with the first M step."
_UNSCORED_HINT = "This run has no scores. In the Learn menu, continue it or show its verdict."
_OUT_OF_DATE = "Out of date: the images, masks or pose have changed since this run."


@dataclass(frozen=True)
class PlotSpec:
    title: str
    draw: Callable[[RunSelection, Theme], Figure | None]
    hint: str
    tip: str
    default_width: int = 320


SCALES = PlotSpec(
    "Scales",
    scales_figure,
    "Press Learn to watch the atoms' scales α and β adapt to this image pair.",
    "α (solid) is an atom's scale across its ridge, and β (dotted) along it. Larger values mean a smaller "
    "atom. Each colour is one atom of the dictionary or, side by side, one run.",
    250,
)
ENERGY = PlotSpec(
    "Energy",
    energy_figure,
    "The energy falls as the atoms learn.",
    "The energy has no unit, and lower is better. Held-out is the total on fixed patches that learning "
    "does not use. The total on each iteration's own batch is noisy. The Learn layout adds its terms: "
    "fidelity (the residual energy), epipolar (the distance W), coefficient (the difference between "
    "corresponding coefficients) and sparsity (the number of atoms). A band is one standard deviation over "
    "the batch. Between runs with different ρ, compare only the fidelity.",
    160,
)
SCORE = PlotSpec(
    "Score",
    score_figure,
    "The score shows whether learning helps, on patches that it does not learn from.",
    "On held-out patch pairs, each view is coded independently with 10 atoms. The left plot is the share of "
    "the energy that they capture. The right one counts the atoms with a correct match in the other view. "
    "Higher is better in both, and the level lines are other dictionaries on the same patches.",
    360,
)
TRAJECTORIES = PlotSpec(
    "Trajectories",
    trajectories_figure,
    "Each atom's path through the (α, β) plane.",
    "Each atom's path from its grey start to the cursor. Small atoms lie at the top right, and long ones "
    "at the bottom.",
)
RATIO = PlotSpec(
    "β/α",
    ratio_figure,
    "β/α tells round atoms from long ridges.",
    "At 1 an atom is round, and lower values mean a longer ridge. Side by side, it is each run's geometric "
    "mean.",
)
USAGE = PlotSpec(
    "Usage",
    usage_figure,
    "How often MVMP chooses each atom.",
    "How often each atom was chosen, averaged over ten batches. An atom that is never chosen cannot learn.",
)


def exported_plot(spec: PlotSpec, select: Selector[RunSelection], state: State) -> Figure | None:
    selection = replace(select(state), detailed=True)
    if not selection.runs or (figure := spec.draw(selection, LIGHT)) is None:
        return None
    return for_print(figure, _OUT_OF_DATE if any(entry.out_of_date for entry in selection.runs) else "")


def _hint(spec: PlotSpec, state: State) -> str:
    if spec is SCORE and learned_run(state):
        return state[Scoring].refusal or ("Scoring…" if is_scoring(state) else _UNSCORED_HINT)
    return _BEGUN_HINT if learning_task(state) else spec.hint


class PlotPanel(FigurePanel):
    def __init__(
        self, workspace: Workspace, spec: PlotSpec, select: Selector[RunSelection], redraws: RedrawQueue
    ) -> None:
        detailed = select(workspace.state).detailed
        super().__init__(workspace, spec.title if detailed or spec is not ENERGY else "", spec.tip)
        self.setMinimumWidth(min(spec.default_width - 20, self.minimumWidth()))
        self._spec, self._select, self._redraws = spec, select, redraws
        self._drawn_for: object = None
        self.hint.setText(spec.hint)
        self.cursor_dragged.connect(partial(move_cursor, workspace))
        self.watch(
            lambda state: (select(state), theme_of(state), _hint(spec, state)),
            lambda _: redraws.request(self._redraw),
        )

    def sizeHint(self) -> QSize:
        return QSize(self._spec.default_width, 160)

    def _redraw(self) -> None:
        state, spec = self.workspace.state, self._spec
        selection, theme = self._select(state), theme_of(state)
        self.hint.setText(_hint(spec, state))
        # Only the trajectories change with the cursor. Elsewhere it is a line over the same curves.
        runs = selection.runs if spec is SCORE else [(entry.number, entry.run) for entry in selection.runs]
        cursor = selection.cursor if spec is TRAJECTORIES else None
        drawn_for = runs, selection.chosen, cursor, theme
        if not selection.runs:
            self._drawn_for = drawn_for
            self.show_figure(None)
            return
        figure = self._figure if drawn_for == self._drawn_for else spec.draw(selection, theme)
        # Making a chart and first drawing it are too slow for one step.
        if figure and self.prepare_chart(figure):
            self._redraws.request(self._redraw)
            return
        self._drawn_for = drawn_for
        self.show_figure(figure, 0 if spec is TRAJECTORIES else selection.last_tick, selection.cursor)
