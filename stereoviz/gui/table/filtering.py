"""The filter's controls: a histogram of any quantity, the rejected pairs by reason, and the count."""

import numpy as np
from PySide6.QtWidgets import QComboBox, QMenu, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from stereoviz.gui.controls import row
from stereoviz.gui.panel import Panel, label, tooltip, watch
from stereoviz.gui.table.histogram import Axis, Bars, Histogram
from stereoviz.gui.theme import theme_of
from stereoviz.matching.pairs import Verdict
from stereoviz.workspace.colouring import offered_quantities
from stereoviz.workspace.filters import Filter, FilterFocus, Limits, reset_filter, set_limits
from stereoviz.workspace.quantities import QUANTITIES, brief
from stereoviz.workspace.showing import (
    show_verdicts,
    shown_pairs,
    shown_verdicts,
    shows_rejected,
    unfiltered_pairs,
)
from stereoviz.workspace.shown import Shown
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.table import verdict_name
from stereoviz.workspace.workspace import Workspace


class FilterPanel(Panel):
    def __init__(self, workspace: Workspace, reasons: QMenu) -> None:
        super().__init__(workspace)
        self._choice = QComboBox()
        self._choice.setObjectName("Filter by")
        self._choice.setAccessibleName("Filter by")
        self._choice.setToolTip(
            tooltip("The histogram's quantity. The ranges on all of them apply together.")
        )
        self._choice.activated.connect(lambda: workspace.put(FilterFocus(self._choice.currentData())))
        rejected = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        rejected.setText("Rejected ▾")
        rejected.setAccessibleName("Rejected")
        rejected.setToolTip(tooltip("Show or hide the rejected pairs, by their reason."))
        rejected.setMenu(reasons)
        histogram = Histogram()
        histogram.limited.connect(lambda limits: set_limits(workspace, _focus(workspace.state), limits))
        summary = label(role="caption")
        summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        summary.setIndent(6)
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 6, 6, 2)
        column.setSpacing(2)
        column.addLayout(row(self._choice, rejected, stretch={0: 1}))
        column.addWidget(histogram)
        column.addLayout(row(summary, reset_button(workspace, "Reset"), stretch={0: 1}))
        self.watch(theme_of, histogram.set_theme)
        self.watch(_bars, histogram.show_bars)
        self.watch(_choices, self._show_choices)
        self.watch(_summary, summary.setText)
        self.watch(lambda state: tooltip(_summary(state)), summary.setToolTip)

    def _show_choices(self, choices: tuple[str, tuple[tuple[str, str], ...]]) -> None:
        self._choice.clear()
        for key, title in choices[1]:
            self._choice.addItem(title, key)
        self._choice.setCurrentIndex(self._choice.findData(choices[0]))


def reset_button(workspace: Workspace, text: str) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setObjectName(text)
    button.setProperty("role", "link")
    button.setToolTip(tooltip("Reset the filter."))
    button.clicked.connect(lambda: reset_filter(workspace))
    watch(button, workspace, is_filtered, button.setEnabled)
    return button


def status_notice(workspace: Workspace) -> QWidget:
    """For the status bar, since the filter holds while its panel is out of sight."""
    notice, count = QWidget(), label(role="warning")
    notice.setLayout(row(count, reset_button(workspace, "Reset filter")))
    watch(count, workspace, _notice, count.setText)
    watch(notice, workspace, is_filtered, lambda filtered: notice.setHidden(not filtered))
    return notice


def is_filtered(state: State) -> bool:
    return state[Filter] != Filter()


def add_reasons(menu: QMenu, workspace: Workspace) -> None:
    """One item for each verdict, with its count while the menu is open."""

    def toggle(verdict: Verdict) -> None:
        show_verdicts(workspace, shown_verdicts(workspace.state) ^ {verdict})

    def refresh() -> None:
        whole, shown = unfiltered_pairs(workspace.state), shown_verdicts(workspace.state)
        for verdict, action in actions.items():
            count = 0 if whole is None else np.count_nonzero(whole.match.pairs.verdict == verdict)
            action.setText(f"{verdict_name(verdict).capitalize()}\t{count:,}")
            action.setChecked(verdict in shown)

    actions = {verdict: menu.addAction(verdict_name(verdict)) for verdict in Verdict}
    for verdict, action in actions.items():
        action.setObjectName(verdict_name(verdict))
        action.setCheckable(True)
        action.triggered.connect(lambda _=False, verdict=verdict: toggle(verdict))
    menu.aboutToShow.connect(refresh)


def _focus(state: State) -> str:
    key = state[FilterFocus].key
    return key if key in offered_quantities(state) else FilterFocus().key


def _choices(state: State) -> tuple[str, tuple[tuple[str, str], ...]]:
    whole, titles = unfiltered_pairs(state), []
    for key in offered_quantities(state):
        title = QUANTITIES[key].name if whole is None else QUANTITIES[key].title(whole.match.pairs.pose)
        titles.append((key, f"Filter by {title}" + ("  ●" if key in state[Filter].limits else "")))
    return _focus(state), tuple(titles)


@derived(unfiltered_pairs, _focus)
def _axis(whole: Shown | None, key: str) -> Axis | None:
    return None if whole is None else Axis.of(QUANTITIES[key], QUANTITIES[key].values(whole))


@derived(_axis, unfiltered_pairs, shown_pairs, lambda state: state[Filter].limits.get(_focus(state)))
def _bars(axis: Axis | None, whole: Shown, shown: Shown, limits: Limits | None) -> Bars | None:
    if axis is None or (values := axis.quantity.values(whole)) is None:
        return None
    return Bars(
        axis, axis.counts(values), axis.counts(values[np.searchsorted(whole.rows, shown.rows)]), limits
    )


def _count(state: State) -> str:
    shown, whole = shown_pairs(state), unfiltered_pairs(state)
    return "" if shown is None or whole is None else f"{len(shown.rows):,} of {len(whole.rows):,} shown"


def _notice(state: State) -> str:
    only_adds = shown_pairs(state) is unfiltered_pairs(state) and not state[Filter].limits
    return "Rejected pairs are shown too" if only_adds and shows_rejected(state) else _count(state)


def _summary(state: State) -> str:
    ranges = [_in_words(key, *limits) for key, limits in state[Filter].limits.items()]
    return " · ".join([_count(state), *(ranges or ["drag to filter"])])


def _in_words(key: str, low: float, high: float) -> str:
    if np.isinf(low):
        return f"{key} ≤ {brief(high)}"
    return f"{key} ≥ {brief(low)}" if np.isinf(high) else f"{key} {brief(low)} to {brief(high)}"
