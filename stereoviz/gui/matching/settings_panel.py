"""The panel of match settings. Changing one starts a new match."""

from functools import partial

from PySide6.QtGui import QAction, QValidator
from PySide6.QtWidgets import QFormLayout

from stereoviz.gui.inspector.panel import INSPECTOR
from stereoviz.gui.shell.window import SIDE, MainWindow
from stereoviz.gui.widgets.controls import NumberBox, action_button, button, label, row, scrolling
from stereoviz.gui.widgets.panel import Panel
from stereoviz.matching.settings import PARALLAX_RANGE_DEG
from stereoviz.pursuit.energy import MAX_RHO
from stereoviz.sphere.pair import ROWS_RANGE
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.state import (
    MatchingState,
    can_match,
    change_match_settings,
    restore_match_defaults,
    start_matching,
)

_NO_LIMIT = "No limit"


def add_settings_panel(window: MainWindow) -> None:
    window.menu("Correspondences").addSeparator()
    finish = window.add_action(
        "Correspondences",
        "&Match again",
        start_matching,
        shortcut="F5",
        tip="Run a match that was cancelled.",
        enabled=can_match,
    )
    window.add_panel("Matching", MatchSettingsPanel(window.workspace, finish), SIDE, behind=INSPECTOR)


class _LimitBox(NumberBox):
    """Its maximum means that there is no limit. Qt has such a text only for the minimum."""

    def __init__(self, low: float, high: float, step: float, unit: str) -> None:
        self._unit = unit
        super().__init__(low, high, 0, step)

    def textFromValue(self, value: float) -> str:
        return _NO_LIMIT if value >= self.maximum() else f"{value:.0f}{self._unit}"

    def valueFromText(self, text: str) -> float:
        return float(text.removesuffix(self._unit)) if text[:1].isdigit() else self.maximum()

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        """An empty box, or the start of the words, also removes the limit."""
        if _NO_LIMIT.lower().startswith(text.lower()):
            return QValidator.State.Acceptable, text, position
        number = text.removesuffix(self._unit)
        digits = number.isascii() and number.isdigit()
        return super().validate(number, position)[0] if digits else QValidator.State.Invalid, text, position


class MatchSettingsPanel(Panel):
    def __init__(self, workspace: Workspace, match_again: QAction) -> None:
        super().__init__(workspace)
        self._form = QFormLayout()
        self._form.setVerticalSpacing(4)
        self._add(
            "rows",
            "Resolution (rows)",
            NumberBox(*ROWS_RANGE, 0, 128),
            "The height at which the panoramas are matched. Twice the rows give finer correspondences, and "
            "take over four times as long.",
        )
        self._add(
            "max_parallax_deg",
            "Maximum disparity",
            _LimitBox(*PARALLAX_RANGE_DEG, 5, "°"),
            "How far a point may move along its epipolar circle. Type an angle to rule out near surfaces.",
        )
        self._add(
            "rho",
            "Matching ρ",
            NumberBox(0, MAX_RHO, 2, 0.5),
            "Weight of the epipolar and coefficient terms in what the spheres show. At 0, each view is coded "
            "independently. Learning has a ρ of its own.",
        )
        dictionary = label(wrap=True)
        self.watch(lambda state: state[MatchingState].dictionary_name, dictionary.setText)
        self._form.addRow("Dictionary", dictionary)
        self._explain("The scales that atoms can have. Learning adapts them to the open image pair.")
        defaults = button(
            "Defaults", partial(restore_match_defaults, workspace), "Restore the three settings."
        )
        self._form.addRow(row(defaults, action_button(match_again, "Match again")))
        self.setLayout(row(scrolling(self._form)))

    def _add(self, name: str, title: str, box: NumberBox, meaning: str) -> None:
        number = int if name == "rows" else float
        box.setObjectName(name)
        box.setToolTip(f"From {box.minimum():g} to {box.maximum():g}{box.suffix()}")
        box.valueChanged.connect(lambda value: change_match_settings(self.workspace, **{name: number(value)}))
        self.watch(lambda state: getattr(state[MatchingState].settings, name), box.show_value)
        self._form.addRow(title, box)
        self._explain(meaning)

    def _explain(self, meaning: str) -> None:
        note = label(meaning, "muted", wrap=True)
        note.setContentsMargins(0, 0, 0, 12)
        self._form.addRow(note)
