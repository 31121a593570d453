"""The filter's controls: a histogram of any quantity, the reasons for rejection, and the count."""

import numpy as np
from PySide6.QtWidgets import QComboBox, QMenu, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from stereoviz.gui.matching.histogram import Bars, Histogram, HistogramAxis
from stereoviz.gui.widgets.controls import label, row, tooltip
from stereoviz.gui.widgets.panel import Panel, watch
from stereoviz.gui.widgets.theme import theme_of
from stereoviz.matching.pairs import Verdict
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.display import (
    available_quantities,
    show_verdicts,
    shown_correspondences,
    shown_verdicts,
    shows_rejected,
    unfiltered_correspondences,
)
from stereoviz.workspace.matching.filters import Filter, HistogramChoice, Limits, reset_filter, set_limits
from stereoviz.workspace.matching.quantities import QUANTITIES, MatchSubset, format_short
from stereoviz.workspace.matching.table import verdict_name


class FilterPanel(Panel):
    def __init__(self, workspace: Workspace, reasons: QMenu) -> None:
        super().__init__(workspace)
        self._choice = QComboBox()
        self._choice.setObjectName("Filter by")
        self._choice.setAccessibleName("Filter by")
        self._choice.setToolTip(
            tooltip("The histogram's quantity. The ranges on all of them apply together.")
        )
        self._choice.activated.connect(lambda: workspace.put(HistogramChoice(self._choice.currentData())))
        rejected = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        rejected.setText("Rejected ▾")
        rejected.setAccessibleName("Rejected")
        rejected.setToolTip(tooltip("Show or hide the rejected correspondences, by reason."))
        rejected.setMenu(reasons)
        histogram = Histogram()
        histogram.limited.connect(
            lambda limits: set_limits(workspace, _histogram_key(workspace.state), limits)
        )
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
    """A notice for the status bar, because the filter also applies while its panel is hidden."""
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
        unfiltered, shown = unfiltered_correspondences(workspace.state), shown_verdicts(workspace.state)
        for verdict, action in actions.items():
            count = (
                0
                if unfiltered is None
                else np.count_nonzero(unfiltered.match.correspondences.verdict == verdict)
            )
            action.setText(f"{verdict_name(verdict).capitalize()}\t{count:,}")
            action.setChecked(verdict in shown)

    actions = {verdict: menu.addAction(verdict_name(verdict)) for verdict in Verdict}
    for verdict, action in actions.items():
        action.setObjectName(verdict_name(verdict))
        action.setCheckable(True)
        action.triggered.connect(lambda _=False, verdict=verdict: toggle(verdict))
    menu.aboutToShow.connect(refresh)


def _histogram_key(state: State) -> str:
    key = state[HistogramChoice].key
    return key if key in available_quantities(state) else HistogramChoice().key


def _choices(state: State) -> tuple[str, tuple[tuple[str, str], ...]]:
    unfiltered, titles = unfiltered_correspondences(state), []
    for key in available_quantities(state):
        title = (
            QUANTITIES[key].name
            if unfiltered is None
            else QUANTITIES[key].title(unfiltered.match.correspondences.pose)
        )
        titles.append((key, f"Filter by {title}" + ("  ●" if key in state[Filter].limits else "")))
    return _histogram_key(state), tuple(titles)


@derived(unfiltered_correspondences, _histogram_key)
def _axis(unfiltered: MatchSubset | None, key: str) -> HistogramAxis | None:
    return (
        None if unfiltered is None else HistogramAxis.of(QUANTITIES[key], QUANTITIES[key].values(unfiltered))
    )


@derived(
    _axis,
    unfiltered_correspondences,
    shown_correspondences,
    lambda state: state[Filter].limits.get(_histogram_key(state)),
)
def _bars(
    axis: HistogramAxis | None, unfiltered: MatchSubset, shown: MatchSubset, limits: Limits | None
) -> Bars | None:
    if axis is None or (values := axis.quantity.values(unfiltered)) is None:
        return None
    return Bars(
        axis, axis.counts(values), axis.counts(values[np.searchsorted(unfiltered.rows, shown.rows)]), limits
    )


def _count(state: State) -> str:
    shown, unfiltered = shown_correspondences(state), unfiltered_correspondences(state)
    return (
        ""
        if shown is None or unfiltered is None
        else f"{len(shown.rows):,} of {len(unfiltered.rows):,} shown"
    )


def _notice(state: State) -> str:
    only_adds = shown_correspondences(state) is unfiltered_correspondences(state) and not state[Filter].limits
    return "Rejected correspondences are shown too" if only_adds and shows_rejected(state) else _count(state)


def _summary(state: State) -> str:
    ranges = [
        _range_text(QUANTITIES[key].short_name, *limits) for key, limits in state[Filter].limits.items()
    ]
    return " · ".join([_count(state), *(ranges or ["drag to filter"])])


def _range_text(name: str, low: float, high: float) -> str:
    if np.isinf(low):
        return f"{name} ≤ {format_short(high)}"
    return (
        f"{name} ≥ {format_short(low)}"
        if np.isinf(high)
        else f"{name} {format_short(low)} to {format_short(high)}"
    )
