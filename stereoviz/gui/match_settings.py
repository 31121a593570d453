"""The panel of match settings. A change matches again by itself."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFormLayout

from stereoviz.gui.controls import NumberBox, action_button, button, row, scrolling
from stereoviz.gui.inspector.panel import INSPECTOR
from stereoviz.gui.panel import Panel, label
from stereoviz.gui.window import SIDE, Window
from stereoviz.matching.settings import PARALLAX_RANGE_DEG
from stereoviz.pursuit.energy import MAX_RHO
from stereoviz.sphere.pair import ROWS_RANGE
from stereoviz.workspace.matching import (
    Matching,
    can_match,
    change_settings,
    match_what_is_missing,
    restore_defaults,
)
from stereoviz.workspace.workspace import Workspace


def install(window: Window) -> None:
    window.menu("Pairs").addSeparator()
    finish = window.add_action(
        "Pairs",
        "&Match again",
        match_what_is_missing,
        shortcut="F5",
        tip="Run a match that was cancelled.",
        enabled=can_match,
    )
    window.add_panel("Matching", MatchSettingsPanel(window.workspace, finish), SIDE, behind=INSPECTOR)


class MatchSettingsPanel(Panel):
    def __init__(self, workspace: Workspace, match_again: QAction) -> None:
        super().__init__(workspace)
        self._form = QFormLayout()
        self._form.setVerticalSpacing(4)
        self._add(
            "rows",
            "Working rows",
            NumberBox(*ROWS_RANGE, 0, 128),
            "The height at which the panoramas are matched. Twice the rows give finer pairs, "
            "and take over four times as long.",
        )
        self._add(
            "max_parallax_deg",
            "Parallax limit",
            NumberBox(*PARALLAX_RANGE_DEG, 0, 5, "°"),
            "How far along its epipolar circle a partner is sought. Raise it if near things get no pairs.",
        )
        self._add(
            "rho",
            "Geometry's weight ρ",
            NumberBox(0, MAX_RHO, 2, 0.5),
            "How much MVMP minds the geometry as it picks a pair. At 0 each image picks its atoms alone.",
        )
        dictionary = label(wrap=True)
        self.watch(lambda state: state[Matching].dictionary_name, dictionary.setText)
        self._form.addRow("Dictionary", dictionary)
        self._explain("The shapes that atoms may have. Learning makes new ones from the open pair.")
        defaults = button("Defaults", partial(restore_defaults, workspace), "Restore the three settings.")
        self._form.addRow(row(defaults, action_button(match_again, "Match again")))
        self.setLayout(row(scrolling(self._form)))

    def _add(self, name: str, title: str, box: NumberBox, meaning: str) -> None:
        number = int if name == "rows" else float
        box.setObjectName(name)
        box.setToolTip(f"From {box.minimum():g} to {box.maximum():g}{box.suffix()}")
        box.valueChanged.connect(lambda value: change_settings(self.workspace, **{name: number(value)}))
        self.watch(lambda state: getattr(state[Matching].settings, name), box.show_value)
        self._form.addRow(title, box)
        self._explain(meaning)

    def _explain(self, meaning: str) -> None:
        note = label(meaning, "muted", wrap=True)
        note.setContentsMargins(0, 0, 0, 12)
        self._form.addRow(note)
