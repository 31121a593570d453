"""The panel that shows the selected pair."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QStackedLayout, QVBoxLayout, QWidget

from stereoviz.gui.controls import button, row, scrolling
from stereoviz.gui.inspector.facts import Fact, facts_of, verdict_of
from stereoviz.gui.inspector.pictures import SideView
from stereoviz.gui.panel import Panel, empty_hint, label, set_role
from stereoviz.gui.spheres.scene import NO_ROW
from stereoviz.gui.window import SIDE, Window
from stereoviz.workspace.inspection import Inspection
from stereoviz.workspace.matching import Match, can_match
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.posing import pose_in_use
from stereoviz.workspace.selection import select_clear_pair, selected_pair
from stereoviz.workspace.showing import shown_is_out_of_date, shown_pairs
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Activity, Workspace

INSPECTOR = "Pair"


def install(window: Window) -> None:
    window.add_panel(INSPECTOR, Inspector(window.workspace), SIDE)

    def bring_forward(row: int) -> None:
        if row != NO_ROW:
            window.show_panel(INSPECTOR)

    window.stage.spheres.picked.connect(bring_forward)


class Inspector(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.headline, self._why = label(wrap=True), label(role="muted", wrap=True)
        self._out_of_date = label("Out of date: the pose or the settings have changed.", "warning", wrap=True)
        self.sides = SideView("Left"), SideView("Right")
        self.values: dict[tuple[int, int], QLabel] = {}
        self._table = QGridLayout()
        self._table.setVerticalSpacing(4)
        self._table.setHorizontalSpacing(10)
        self.column = QVBoxLayout()
        self.column.setSpacing(3)
        for widget in (self._out_of_date, self.headline, self._why):
            self.column.addWidget(widget)
        self.column.addSpacing(4)
        self.column.addLayout(row(*self.sides, spacing=8, stretch={0: 1, 1: 1}))
        self.column.addSpacing(6)
        self.column.addLayout(self._table)
        self.column.addStretch()
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._empty_page())
        self._pages.addWidget(scrolling(self.column))
        self.watch(selected_pair, self._show_pair)
        self.watch(lambda state: state[Inspection], self._show_pictures)
        self.watch(shown_is_out_of_date, self._out_of_date.setVisible)

    def _empty_page(self) -> QWidget:
        hint = empty_hint("")
        example = button("Show me one", lambda: select_clear_pair(self.workspace))
        self.watch(_what_next, hint.setText)
        self.watch(_has_pairs, example.setVisible)
        page = QWidget()
        column = QVBoxLayout(page)
        column.addStretch(2)
        column.addWidget(hint)
        column.addWidget(example, alignment=Qt.AlignmentFlag.AlignCenter)
        column.addStretch(3)
        return page

    def _show_pair(self, selected: tuple[Match, int] | None) -> None:
        self._pages.setCurrentIndex(selected is not None)
        if selected is not None:
            pair = selected[0].pairs[selected[1]]
            headline, why = verdict_of(pair)
            self.headline.setText(headline)
            set_role(self.headline, "good" if pair.verified else "warning")
            self._why.setText(why)
            for line, fact in enumerate(facts_of(pair)):
                if (line, 0) not in self.values:
                    self._add_line(line, fact)
                for column, value in enumerate(fact.values):
                    self.values[line, column].setText(value)

    def _add_line(self, line: int, fact: Fact) -> None:
        self._table.addWidget(label(fact.name, "muted", tip=fact.meaning), line, 0)
        for column in range(len(fact.values)):
            value = self.values[line, column] = label(role="" if fact.name else "caption", tip=fact.meaning)
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            value.setContentsMargins(0, 0 if fact.name else 7, 0, 0)
            self._table.addWidget(value, line, 1 + column, 1, 3 - len(fact.values))
            self._table.setColumnStretch(1 + column, 1)

    def _show_pictures(self, inspection: Inspection) -> None:
        for view, side in zip(self.sides, inspection.sides or (None, None), strict=True):
            view.show_side(side)


def _has_pairs(state: State) -> bool:
    shown = shown_pairs(state)
    return shown is not None and len(shown.rows) > 0


def _what_next(state: State) -> str:
    if _has_pairs(state):
        return "Click an atom on either sphere to see its partner, its patches and its numbers."
    if state[Opened].pair is None:
        return "Open two photographs, and their pairs can be inspected here."
    if state[Activity].tasks and not can_match(state):
        return "Pairs appear as they are found. Meanwhile, drag a sphere to turn it, and scroll to zoom."
    if pose_in_use(state) is None:
        return "Matching needs a pose. Estimate, load or type one in the Pose tab."
    if shown_pairs(state) is None:
        return "There are no pairs yet. Choose Pairs ▸ Match again."
    return (
        "No pair was verified. Check the pose, or choose Guided and click a pair to see why it was rejected."
    )
