"""The Table panel: under the inspector if the window is tall enough, and otherwise a tab beside it."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDockWidget, QMenu, QVBoxLayout

from stereoviz.gui.canvas.panel import ScenePriority
from stereoviz.gui.canvas.scene import SceneFields
from stereoviz.gui.inspector.panel import INSPECTOR
from stereoviz.gui.matching.filter_panel import FilterPanel, add_reasons, is_filtered, status_notice
from stereoviz.gui.matching.table import CorrespondenceTableView
from stereoviz.gui.shell.window import SIDE, MainWindow
from stereoviz.gui.widgets.controls import empty_hint
from stereoviz.gui.widgets.panel import Panel
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.display import shows_rejected, toggle_rejected, unfiltered_correspondences
from stereoviz.workspace.matching.filters import reset_filter
from stereoviz.workspace.matching.selection import selected_index
from stereoviz.workspace.matching.table import (
    correspondence_table,
    has_shown_correspondences,
    show_worst,
    step_selection,
)

TABLE = "Table"
_MENU = "Correspondences"
_MIN_HEIGHT_TO_STACK = 880
_TABLE_FRACTION = 0.42


def add_table(window: MainWindow) -> None:
    window.menu(_MENU).addSeparator()
    for text, step, keys in (
        ("N&ext correspondence", 1, ["N", "PgDown"]),
        ("P&revious correspondence", -1, ["P", "PgUp"]),
    ):
        command, tip = partial(step_selection, step=step), "In the table's order."
        action = window.add_action(_MENU, text, command, tip=tip, enabled=has_shown_correspondences)
        action.setShortcuts([QKeySequence(key) for key in keys])

    def worst(workspace: Workspace) -> None:
        show_worst(workspace)
        window.show_panel(TABLE)

    tip = "Filter to the ten largest errors: against the ground truth if there is one, otherwise epipolar."
    window.add_action(_MENU, "Show the ten &worst", worst, tip=tip, enabled=unfiltered_correspondences)
    rejected = window.add_action(
        _MENU, "Show re&jected correspondences", toggle_rejected, shortcut="R", checked=shows_rejected
    )
    reasons = QMenu("Show &by verdict", window)
    reasons.setObjectName("Verdicts")
    reasons.addAction(rejected)
    reasons.addSeparator()
    add_reasons(reasons, window.workspace)
    window.menu(_MENU).addMenu(reasons)
    window.add_action(_MENU, "Reset the &filter", reset_filter, enabled=is_filtered)
    panel = TablePanel(window.workspace, window.redraws, reasons)
    panel.view.activated.connect(lambda: window.show_panel(INSPECTOR))
    dock = window.add_panel(TABLE, panel, SIDE, behind=INSPECTOR)
    _TableDockPlacer(window, dock)
    window.canvas.add_scene_part(_all_hidden_scene, ScenePriority.FILTER_NOTICE)
    notice = status_notice(window.workspace)
    # After the progress bars, which would push its button from under the pointer as they come and go.
    window.statusBar().addPermanentWidget(notice)
    notice.setVisible(is_filtered(window.workspace.state))


def _all_hidden_scene(state: State) -> SceneFields:
    """A filter outlasts the match that it was set for, and may hide all of the next."""
    unfiltered = unfiltered_correspondences(state)
    if unfiltered is None or not len(unfiltered.rows) or has_shown_correspondences(state):
        return {}
    return {"caption": "The filter hides every correspondence. Click Reset filter in the status bar."}


class TablePanel(Panel):
    def __init__(self, workspace: Workspace, redraws: RedrawQueue, reasons: QMenu) -> None:
        super().__init__(workspace)
        filters, self.view = FilterPanel(workspace, reasons), CorrespondenceTableView(workspace, redraws)
        hint = empty_hint("Correspondences will be listed here, to sort, filter and copy.")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for widget, stretch in ((filters, 0), (self.view, 1), (hint, 1)):
            column.addWidget(widget, stretch)

        def show_pages(empty: bool) -> None:
            filters.setHidden(empty)
            self.view.setHidden(empty)
            hint.setVisible(empty)

        self.watch(lambda state: unfiltered_correspondences(state) is None, show_pages)
        self.watch(lambda state: (correspondence_table(state), selected_index(state)), self.view.show_table)


class _TableDockPlacer(QObject):
    """Moves the dock when the window's height crosses the limit, unless it has been put elsewhere."""

    def __init__(self, window: MainWindow, dock: QDockWidget) -> None:
        super().__init__(window)
        self._window, self._dock = window, dock
        window.installEventFilter(self)
        window.dock_layouts.was_reset.connect(self._place)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            QTimer.singleShot(0, self, self._place)
        return False

    def _place(self) -> None:
        window, dock, inspector = self._window, self._dock, self._window.docks[INSPECTOR]
        at_side = all(
            window.dockWidgetArea(each) == SIDE and not each.isHidden() for each in (dock, inspector)
        )
        tall, tabbed = window.height() >= _MIN_HEIGHT_TO_STACK, dock in window.tabifiedDockWidgets(inspector)
        if not at_side or dock.isFloating() or tall != tabbed:
            return
        width = inspector.width()
        if tall:
            window.addDockWidget(SIDE, dock, Qt.Orientation.Vertical)
            height = round(_TABLE_FRACTION * window.height())
            window.resizeDocks([inspector, dock], [window.height() - height, height], Qt.Orientation.Vertical)
        else:
            window.tabifyDockWidget(inspector, dock)
        inspector.raise_()
        window.resizeDocks([inspector, dock], [width] * 2, Qt.Orientation.Horizontal)
