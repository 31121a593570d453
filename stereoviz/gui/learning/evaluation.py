"""The Analysis panel's page of correspondence and energy-decay curves."""

import html
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QVBoxLayout

from stereoviz.errors import InputError
from stereoviz.gui.learning.figures import correspondence_figure, decay_figure, measured_colours
from stereoviz.gui.widgets.controls import NumberBox, action_button, label, row
from stereoviz.gui.widgets.figure_panel import FigurePanel
from stereoviz.gui.widgets.panel import Panel
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.gui.widgets.theme import LIGHT, Theme, theme_of
from stereoviz.io.exports.figures import Figure
from stereoviz.learning.evaluation.curves import CLOSE, at_threshold
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.learning.evaluation import (
    BUILT_IN,
    EVALUATE,
    EvaluationResult,
    EvaluationState,
    include_built_in,
)

_FIELDS = {"patches": (2, 5_000, 10, " patches"), "patch_size": (4, 48, 2, " pixels")}
EVALUATION_PLOTS = {
    "Correspondences": (
        correspondence_figure,
        "Atom pairs from independent pursuits that fit the epipolar geometry.",
    ),
    "Energy decay": (decay_figure, "The residual energy of a patch after each atom; lower is better."),
}


def exported_evaluation(draw: Callable[[EvaluationResult, Theme], Figure], state: State) -> Figure | None:
    measured = state[EvaluationState].measured
    return draw(measured, LIGHT) if measured else None


class EvaluationPage(Panel):
    def __init__(self, workspace: Workspace, redraws: RedrawQueue, evaluate: QAction) -> None:
        super().__init__(workspace)
        boxes = [QCheckBox(name) for name in BUILT_IN]
        for name, box in zip(BUILT_IN, boxes, strict=True):
            box.clicked.connect(lambda included, name=name: include_built_in(workspace, name, included))
            self.watch(partial(_is_included, name), box.setChecked)
        self._source, self._table = label(role="muted"), label()
        self._source.setMinimumWidth(1)
        self._table.setMinimumHeight(1)
        self._table.setTextFormat(Qt.TextFormat.RichText)
        self.panels = [FigurePanel(workspace, title, tip) for title, (_, tip) in EVALUATION_PLOTS.items()]
        for panel, (draw, tip) in zip(self.panels, EVALUATION_PLOTS.values(), strict=True):
            self.watch(partial(_hint, tip), panel.hint.setText)
            redraw = partial(self._redraw, panel, draw)
            self.watch(_measured_and_theme, partial(lambda redraw, _: redraws.request(redraw), redraw))
        self.watch(_measured_and_theme, lambda now: self._show_table(*now))
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 4, 8, 2)
        self.fields = {name: self._add_field(name, *each) for name, each in _FIELDS.items()}
        choice = (
            action_button(evaluate, "Measure"),
            label("the ticked runs, and"),
            *boxes,
            self._source,
            *self.fields.values(),
        )
        column.addLayout(row(*choice, spacing=10, stretch={2 + len(boxes): 1}))
        column.addLayout(row(*self.panels, self._table, stretch={0: 2, 1: 1}), 1)

    def _add_field(self, name: str, low: int, high: int, step: int, suffix: str) -> NumberBox:
        box, workspace = NumberBox(low, high, 0, step, suffix), self.workspace
        box.setAccessibleName(f"Evaluate with {name}")
        box.setToolTip(f"From {low} to {high}, as in stereoviz evaluate")

        def take(value: float) -> None:
            try:
                settings = replace(workspace.state[EvaluationState].settings, **{name: int(value)})
                workspace.update(EvaluationState, settings=settings)
            except InputError as error:
                workspace.post_error(EVALUATE, error)
                box.show_value(getattr(workspace.state[EvaluationState].settings, name))

        box.valueChanged.connect(take)
        self.watch(lambda state: getattr(state[EvaluationState].settings, name), box.show_value)
        return box

    def _redraw(self, panel: FigurePanel, draw: Callable[[EvaluationResult, Theme], Figure]) -> None:
        measured, theme = _measured_and_theme(self.workspace.state)
        panel.show_figure(draw(measured, theme) if measured else None)

    def _show_table(self, measured: EvaluationResult | None, theme: Theme) -> None:
        self._table.setVisible(measured is not None)
        self._source.setText("")
        if measured is None:
            return
        curves, size = measured.curves, measured.curves.settings.patch_size
        self._source.setText(f"{measured.source}, {curves.settings.patches} of {size}×{size}")
        columns = {"found": at_threshold(curves.found)}
        columns |= {} if curves.true is None else {"correct": at_threshold(curves.true)}
        columns["residual"] = curves.energy[..., -1]
        lines = [
            f"<tr><td>d_A ≤ {CLOSE:g}</td>{''.join(f'<td align=right>{name}</td>' for name in columns)}</tr>"
        ]
        for index, colour in enumerate(measured_colours(measured, theme)):
            cells = "".join(f"<td align=right>{values[index].mean():.2f}</td>" for values in columns.values())
            name = html.escape(curves.names[index].replace("iteration ", ""))
            dots = "···· " if curves.names[index] in BUILT_IN[:2] else ""
            lines.append(f'<tr><td style="color:{colour}">{dots}{name}</td>{cells}</tr>')
        self._table.setText(f"<table cellpadding=3>{''.join(lines)}</table>")


def _hint(tip: str, state: State) -> str:
    return f"{tip} {'Measuring…' if state[Activity].task(EVALUATE) else 'Press Measure to see the curves.'}"


def _measured_and_theme(state: State) -> tuple[EvaluationResult | None, Theme]:
    return state[EvaluationState].measured, theme_of(state)


def _is_included(name: str, state: State) -> bool:
    return name in state[EvaluationState].built_in
