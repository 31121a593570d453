"""The panel that explains the selected pair, or the probed spot."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget, QToolButton, QVBoxLayout, QWidget

from stereoviz.gui.controls import button, row, scrolling
from stereoviz.gui.inspector import probe
from stereoviz.gui.inspector.atoms_page import AtomsPage
from stereoviz.gui.inspector.checks_page import FLICKER_TIP, ChecksPage
from stereoviz.gui.inspector.pursuit_page import PursuitPage
from stereoviz.gui.inspector.reasons import outcome_of, verdict_of
from stereoviz.gui.inspector.widgets import Choice
from stereoviz.gui.panel import Panel, empty_hint, label, set_role
from stereoviz.gui.spheres.scene import NO_ROW
from stereoviz.gui.window import SIDE, Window
from stereoviz.workspace.inspection import (
    Inspecting,
    Inspection,
    Page,
    Subject,
    is_flickering,
    move_step,
    own_step_and_rho,
    subject_of,
    toggle_flicker,
)
from stereoviz.workspace.matching import can_match
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.posing import pose_in_use
from stereoviz.workspace.probing import Probe
from stereoviz.workspace.selection import select_clear_pair
from stereoviz.workspace.showing import shown_is_out_of_date, shown_pairs, unfiltered_pairs
from stereoviz.workspace.state import State
from stereoviz.workspace.table import has_shown_pairs
from stereoviz.workspace.workspace import Activity, Workspace

INSPECTOR = "Pair"
_PAGES: tuple[Page, ...] = get_args(Page)
_PAGE_TIPS = (
    ("Atoms", "Both patches, the atoms that describe them, and the pair's numbers."),
    ("Pursuit", "How the atoms were chosen, step by step, and which pairs they beat."),
    ("Checks", "Whether to trust the pair: its aligned windows, its circle, and each check."),
)


def install(window: Window) -> None:
    def add(
        text: str,
        command: Callable[[Workspace], object],
        key: str,
        tip: str,
        enabled: Callable[[State], object],
    ) -> None:
        def run(workspace: Workspace) -> None:
            command(workspace)
            window.show_panel(INSPECTOR)

        checked = is_flickering if command is toggle_flicker else None
        window.add_action("Pairs", text, run, shortcut=key, tip=tip, enabled=enabled, checked=checked)

    def bring_forward(row: int) -> None:
        if row != NO_ROW:
            window.show_panel(INSPECTOR)

    window.menu("Pairs").addSeparator()
    window.add_panel(INSPECTOR, Inspector(window.workspace, probe.install(window, INSPECTOR)), SIDE)
    add("&Flicker", toggle_flicker, "X", FLICKER_TIP, lambda state: state[Inspection].aligned)
    for text, by, key in (("Earlier step of the pursuit", -1, "["), ("Later step of the pursuit", 1, "]")):
        add(text, partial(move_step, by=by), key, _PAGE_TIPS[1][1], own_step_and_rho)
    window.menu("Pairs").addSeparator()
    window.stage.spheres.picked.connect(bring_forward)


class Inspector(Panel):
    def __init__(self, workspace: Workspace, probe_action: QAction) -> None:
        super().__init__(workspace)
        self.atoms, self.pursuit, self.checks = (
            AtomsPage(workspace),
            PursuitPage(workspace),
            ChecksPage(workspace),
        )
        self.headline, self._why = label(wrap=True), label(role="muted", wrap=True)
        self._out_of_date = label(
            "Out of date: the masks, pose or settings have changed.", "warning", wrap=True
        )
        self._probe_bar = probe.ProbeBar(workspace)
        self._tabs = Choice(_PAGE_TIPS, lambda index: workspace.update(Inspecting, page=_PAGES[index]))
        self._content = QStackedWidget()
        self._content.addWidget(self._empty_page())
        self._content.addWidget(self._full_page())
        probe_button = QToolButton()
        probe_button.setIconSize(QSize(16, 16))
        probe_button.setDefaultAction(probe_action)
        top = row(self._tabs, probe_button, spacing=4, stretch={0: 1})
        top.setContentsMargins(10, 4, 8, 4)
        top.setAlignment(probe_button, Qt.AlignmentFlag.AlignRight)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(top)
        column.addWidget(self._content, 1)
        self.watch(lambda state: (subject_of(state), state[Inspecting].page), lambda now: self._arrange(*now))
        self.watch(_verdict, lambda now: self._show_verdict(*now))
        self.watch(
            lambda state: shown_is_out_of_date(state) and not state[Probe].attempt,
            self._out_of_date.setVisible,
        )

    def _empty_page(self) -> QWidget:
        hint = empty_hint("")
        example = button("Show me one", lambda: select_clear_pair(self.workspace))
        self.watch(_what_next, hint.setText)
        self.watch(lambda state: has_shown_pairs(state) and not probe.is_probing(state), example.setVisible)
        page = QWidget()
        column = QVBoxLayout(page)
        column.addStretch(2)
        column.addWidget(hint)
        column.addWidget(example, alignment=Qt.AlignmentFlag.AlignCenter)
        column.addStretch(3)
        return page

    def _full_page(self) -> QWidget:
        column = QVBoxLayout()
        column.setSpacing(4)
        for widget in (
            self._probe_bar,
            self._out_of_date,
            self.headline,
            self._why,
            self.atoms,
            self.pursuit,
            self.checks,
        ):
            column.addWidget(widget)
        column.addStretch()
        area = scrolling(column)
        column.setContentsMargins(10, 2, 4, 8)
        # Pictures are as high as they are wide, so a bar that came and went could do so for ever.
        area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        return area

    def _arrange(self, subject: Subject | None, page: Page) -> None:
        has_pair = subject is not None and subject.pairs is not None
        page = "checks" if subject is not None and not has_pair else page
        self._tabs.setVisible(subject is not None)
        self._tabs.show_choice(_PAGES.index(page))
        for name, widget, tab in zip(
            _PAGES, (self.atoms, self.pursuit, self.checks), self._tabs.buttons, strict=True
        ):
            widget.setVisible(name == page)
            tab.setEnabled(has_pair or name == page)
        self._why.setVisible(page != "pursuit")
        self._probe_bar.setVisible(subject is not None and subject.attempt is not None)
        self._content.setCurrentIndex(subject is not None)

    def _show_verdict(self, headline: str, why: str, good: bool) -> None:
        self.headline.setText(headline)
        set_role(self.headline, "good" if good else "warning")
        self._why.setText(why)


def _verdict(state: State) -> tuple[str, str, bool]:
    subject = subject_of(state)
    if subject is not None and (pair := subject.pair) is not None:
        return *verdict_of(pair, state[Inspection].checks), bool(pair.verified)
    if subject is not None and subject.attempt is not None:
        outcome, why = outcome_of(subject.attempt.search)
        return f"No pair here: {outcome}", why, False
    return "", "", False


def _what_next(state: State) -> str:
    if probe.is_probing(state) and pose_in_use(state) is not None:
        return probe.HINT if state[Probe].ray is None else "Probing…"
    if has_shown_pairs(state):
        return "Click an atom on either sphere to see why it was paired, or press B to probe any spot."
    if state[Opened].pair is None:
        return "Open two photographs, and their pairs can be inspected here."
    if (whole := unfiltered_pairs(state)) is not None and len(whole.rows):
        return "The filter hides every pair. Click Reset filter in the status line."
    if state[Activity].tasks and not can_match(state):
        return "Pairs appear as they are found. Meanwhile, drag a sphere to turn it, and scroll to zoom."
    if pose_in_use(state) is None:
        return "Matching needs a pose. Estimate, load or type one in the Pose tab."
    if shown_pairs(state) is None:
        return "There are no pairs yet. Choose Pairs ▸ Match again."
    return (
        "No pair was verified. Check the pose, or choose Guided and click a pair to see why it was rejected."
    )
