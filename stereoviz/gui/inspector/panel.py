"""The panel that explains the selected correspondence, or the probed point."""

from collections.abc import Sequence
from typing import get_args

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget, QToolButton, QVBoxLayout, QWidget

from stereoviz.gui.inspector.atoms_page import AtomsPage
from stereoviz.gui.inspector.checks import outcome_of, verdict_of
from stereoviz.gui.inspector.checks_page import ChecksPage
from stereoviz.gui.inspector.probe import PROBE_HINT, ProbeBar, is_probing
from stereoviz.gui.inspector.pursuit_page import PursuitPage
from stereoviz.gui.widgets.controls import (
    SegmentedButtons,
    button,
    empty_hint,
    label,
    row,
    scrolling,
    set_role,
)
from stereoviz.gui.widgets.panel import Panel
from stereoviz.workspace.approximation.state import shown_mode
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.inspector.inspection import (
    Inspection,
    InspectionTarget,
    InspectorOptions,
    Page,
    inspection_target,
)
from stereoviz.workspace.inspector.probe import Probe
from stereoviz.workspace.matching.display import (
    shown_correspondences,
    shown_is_out_of_date,
    unfiltered_correspondences,
)
from stereoviz.workspace.matching.selection import select_clear_correspondence
from stereoviz.workspace.matching.state import can_match
from stereoviz.workspace.matching.table import has_shown_correspondences
from stereoviz.workspace.pose.state import PoseState, pose_in_use

INSPECTOR = "Inspector"
PURSUIT_TIP = "How MVMP chose the atoms, step by step, and which candidates lost."
_PAGES: tuple[Page, ...] = get_args(Page)
_PAGE_TIPS = (
    ("Atoms", "The two atoms, and what they say about the scene."),
    ("Pursuit", PURSUIT_TIP),
    (
        "Checks",
        "Whether to trust the correspondence: its aligned windows, its epipolar circle, and each check.",
    ),
)
OUT_OF_DATE = "Out of date: the masks, pose or settings have changed."


class PageTabs(SegmentedButtons):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(_PAGE_TIPS, lambda index: workspace.update(InspectorOptions, page=_PAGES[index]))

    def show_page(self, target: InspectionTarget | None, page: Page, widgets: Sequence[QWidget]) -> Page:
        """Show one of the pages' widgets. A point with no correspondence has only its checks."""
        has_correspondence = target is not None and target.correspondences is not None
        page = "checks" if target is not None and not has_correspondence else page
        self.setVisible(target is not None)
        self.show_choice(_PAGES.index(page))
        for name, widget, tab in zip(_PAGES, widgets, self.buttons, strict=True):
            widget.setVisible(name == page and target is not None)
            tab.setEnabled(has_correspondence or name == page)
        return page


class Inspector(Panel):
    def __init__(self, workspace: Workspace, actions: Sequence[QAction]) -> None:
        super().__init__(workspace)
        self.atoms, self.pursuit, self.checks = (
            AtomsPage(workspace),
            PursuitPage(workspace),
            ChecksPage(workspace),
        )
        self.headline, self._why = label(wrap=True), label(role="muted", wrap=True)
        self._out_of_date = label(OUT_OF_DATE, "warning", wrap=True)
        self._probe_bar, self._tabs = ProbeBar(workspace), PageTabs(workspace)
        self._content = QStackedWidget()
        self._content.addWidget(self._empty_page())
        self._content.addWidget(self._full_page())
        tools = [QToolButton() for _ in actions]
        for tool, action in zip(tools, actions, strict=True):
            tool.setIconSize(QSize(16, 16))
            tool.setDefaultAction(action)
        top = row(self._tabs, *tools, spacing=2, stretch={0: 1})
        top.insertStretch(1)
        top.setContentsMargins(10, 4, 8, 4)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(top)
        column.addWidget(self._content, 1)
        self.watch(
            lambda state: (inspection_target(state), state[InspectorOptions].page),
            lambda now: self._arrange(*now),
        )
        self.watch(verdict_texts, lambda now: self._show_verdict(*now))
        self.watch(target_is_out_of_date, self._out_of_date.setVisible)

    def _empty_page(self) -> QWidget:
        hint = empty_hint("")
        example = button("Show me one", lambda: select_clear_correspondence(self.workspace))
        self.watch(_empty_text, hint.setText)
        self.watch(
            lambda state: has_shown_correspondences(state) and not is_probing(state), example.setVisible
        )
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
        # The images are square, so a scroll bar that changed their width could appear and disappear for ever.
        area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        return area

    def _arrange(self, target: InspectionTarget | None, page: Page) -> None:
        page = self._tabs.show_page(target, page, (self.atoms, self.pursuit, self.checks))
        self._why.setVisible(page != "pursuit")
        self._probe_bar.setVisible(target is not None and target.attempt is not None)
        self._content.setCurrentIndex(target is not None)

    def _show_verdict(self, headline: str, why: str, good: bool) -> None:
        self.headline.setText(headline)
        set_role(self.headline, "good" if good else "warning")
        self._why.setText(why)


def target_is_out_of_date(state: State) -> bool:
    return shown_is_out_of_date(state) and not state[Probe].attempt


def verdict_texts(state: State) -> tuple[str, str, bool]:
    target = inspection_target(state)
    if target is not None and (correspondence := target.correspondence) is not None:
        if correspondence.verified and not correspondence.added and state[PoseState].unconfirmed:
            return "Unconfirmed", "It passed every check, but under a pose that may be wrong.", False
        return *verdict_of(correspondence, state[Inspection].checks), bool(correspondence.verified)
    if target is not None and target.attempt is not None:
        outcome, why = outcome_of(target.attempt.search)
        return f"No correspondence here: {outcome}", why, False
    return "", "", False


def _empty_text(state: State) -> str:
    if is_probing(state) and pose_in_use(state) is not None:
        return PROBE_HINT if state[Probe].ray is None else "Probing…"
    if shown_mode(state):
        return (
            "An atom is a small ridge. Multi-view matching pursuit (MVMP) describes both photographs with "
            "pairs of atoms, and learning adapts their shapes.\n\nPress Esc to return to the "
            "correspondences, or inspect one now."
        )
    if has_shown_correspondences(state):
        return (
            "Each ellipse is an atom: a small ridge that fits the photograph there. Two atoms that mark the "
            "same point, one on each sphere, are a correspondence.\n\nClick one to inspect it, or press B to "
            "probe any point."
        )
    if state[Inputs].image_pair is None:
        return "Open two photographs to inspect their correspondences here."
    if (whole := unfiltered_correspondences(state)) is not None and len(whole.rows):
        return "The filter hides every correspondence. Click Reset filter in the status bar."
    if state[Activity].tasks and not can_match(state):
        return (
            "Correspondences appear as they are found. Meanwhile, drag a sphere to rotate it, and scroll "
            "to zoom."
        )
    if pose_in_use(state) is None:
        return "Matching needs a pose. Estimate, load or type one in the Pose tab."
    if shown_correspondences(state) is None:
        return "There are no correspondences yet. Choose Correspondences ▸ Match again."
    return (
        "No correspondence was verified. Check the pose, or choose Guided and click an atom to see why it "
        "was rejected."
    )
