"""The frame of the enlarged inspector, which takes the spheres' place: tabs, verdict and pages."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout

from stereoviz.gui.inspector.checks_page import ChecksPage
from stereoviz.gui.inspector.large.pursuit import PursuitAnimation
from stereoviz.gui.inspector.large.transform import TransformAnimation
from stereoviz.gui.inspector.panel import OUT_OF_DATE, PageTabs, target_is_out_of_date, verdict_texts
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.controls import button, empty_hint, label, row, scrolling, set_role
from stereoviz.gui.widgets.panel import Panel, watch
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inspector.inspection import (
    InspectionTarget,
    InspectorOptions,
    Page,
    inspection_target,
    is_enlarged,
    show_spheres,
)
from stereoviz.workspace.matching.selection import select_clear_correspondence
from stereoviz.workspace.matching.table import has_shown_correspondences

_CHECKS_TITLE = "A correspondence is verified if the photographs align there, in one way only"
# Text has its usual sizes in a view of this size, and grows or shrinks with it.
_USUAL_WIDTH, _USUAL_HEIGHT = 1280, 650
_FONT_SIZES = {"QLabel, QAbstractButton": 15, 'QLabel[role="lead"]': 17, 'QLabel[role="title"]': 22}


def add_large_inspector(window: MainWindow) -> None:
    view, spheres = LargeInspector(window.workspace), window.canvas.spheres
    view.hide()
    window.canvas.column.insertWidget(0, view, 1)

    def switch(enlarged: bool) -> None:
        if enlarged == view.isHidden():
            spheres.setHidden(enlarged)
            view.setVisible(enlarged)
            (view if enlarged else spheres).setFocus()

    watch(view, window.workspace, is_enlarged, switch)


class LargeInspector(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.transform, self.pursuit = TransformAnimation(workspace), PursuitAnimation(workspace)
        self.checks, self._why = ChecksPage(workspace, wide=True), label(role="muted", wrap=True)
        checks = QVBoxLayout()
        for widget, stretch in (
            (label(_CHECKS_TITLE, "title", wrap=True), 0),
            (self._why, 0),
            (self.checks, 1),
        ):
            checks.addWidget(widget, stretch)
        area = scrolling(checks)
        checks.setContentsMargins(0, 0, 0, 0)
        # The images are square, so a scroll bar that changed their width could appear and disappear for ever.
        area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._pages, self._hint = (
            (self.transform, self.pursuit, area),
            empty_hint("No correspondence is selected."),
        )
        self._tabs, self._headline = PageTabs(workspace), label()
        self._headline.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        another = button(
            "Show me another",
            partial(select_clear_correspondence, workspace),
            "The next clear example. N and P go through all correspondences.",
        )
        back = button("Back to the spheres", partial(show_spheres, workspace), "E or Esc")
        column = QVBoxLayout(self)
        column.setContentsMargins(20, 8, 20, 6)
        column.setSpacing(8)
        column.addLayout(row(self._tabs, self._headline, another, back, spacing=12, stretch={0: 2, 1: 3}))
        for page in (*self._pages, self._hint):
            page.hide()
            column.addWidget(page, 1)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.watch(has_shown_correspondences, another.setEnabled)
        self.watch(
            lambda state: (inspection_target(state), state[InspectorOptions].page),
            lambda now: self._arrange(*now),
        )
        self.watch(
            lambda state: (*verdict_texts(state), target_is_out_of_date(state)),
            lambda now: self._show_verdict(*now),
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        scale = max(min(self.width() / _USUAL_WIDTH, self.height() / _USUAL_HEIGHT), 0.7)
        sizes = (
            f"{selector} {{ font-size: {round(size * scale)}px; }}" for selector, size in _FONT_SIZES.items()
        )
        # Styling is slow.
        if (sheet := " ".join(sizes)) != self.styleSheet():
            self.setStyleSheet(sheet)

    def _arrange(self, target: InspectionTarget | None, page: Page) -> None:
        self._tabs.show_page(target, page, self._pages)
        self._hint.setVisible(target is None)

    def _show_verdict(self, headline: str, why: str, good: bool, out_of_date: bool) -> None:
        self._headline.setText(OUT_OF_DATE if out_of_date else headline)
        set_role(self._headline, "good" if good and not out_of_date else "warning")
        self._why.setText(why)
