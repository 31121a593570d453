"""The panel of pairs: under the inspector where the window has room, and a tab beside it otherwise."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDockWidget, QMenu, QVBoxLayout

from stereoviz.gui.inspector.panel import INSPECTOR
from stereoviz.gui.panel import Panel, empty_hint
from stereoviz.gui.table.filtering import FilterPanel, add_reasons, is_filtered, status_notice
from stereoviz.gui.table.view import PairsView
from stereoviz.gui.window import SIDE, Window
from stereoviz.workspace.filters import reset_filter
from stereoviz.workspace.selection import selected_index
from stereoviz.workspace.showing import shows_rejected, toggle_rejected, unfiltered_pairs
from stereoviz.workspace.state import State
from stereoviz.workspace.table import has_shown_pairs, pair_table, show_worst, step_selection
from stereoviz.workspace.workspace import Workspace

TABLE = "Table"
_MENU = "Pairs"
_ROOMY_HEIGHT = 880
_TABLE_SHARE = 0.42


def install(window: Window) -> None:
    window.menu(_MENU).addSeparator()
    for text, step, keys in (("N&ext pair", 1, ["N", "PgDown"]), ("P&revious pair", -1, ["P", "PgUp"])):
        command, tip = partial(step_selection, step=step), "In the table's order."
        action = window.add_action(_MENU, text, command, tip=tip, enabled=has_shown_pairs)
        action.setShortcuts([QKeySequence(key) for key in keys])

    def worst(workspace: Workspace) -> None:
        show_worst(workspace)
        window.show_panel(TABLE)

    tip = "Filter to the ten greatest errors: the true ones where truth is known."
    window.add_action(_MENU, "Show the ten &worst", worst, tip=tip, enabled=unfiltered_pairs)
    rejected = window.add_action(
        _MENU, "Show re&jected pairs", toggle_rejected, shortcut="R", checked=shows_rejected
    )
    reasons = QMenu("Show &by verdict", window)
    reasons.setObjectName("Verdicts")
    reasons.addAction(rejected)
    reasons.addSeparator()
    add_reasons(reasons, window.workspace)
    window.menu(_MENU).addMenu(reasons)
    window.add_action(_MENU, "Reset the &filter", reset_filter, enabled=is_filtered)
    panel = TablePanel(window.workspace, reasons)
    panel.view.activated.connect(lambda: window.show_panel(INSPECTOR))
    dock = window.add_panel(TABLE, panel, SIDE, behind=INSPECTOR)
    _Placer(window, dock)
    window.stage.add_scene_part(_all_hidden)
    notice = status_notice(window.workspace)
    # After the jobs' meters, which would push its button from under the pointer as they come and go.
    window.statusBar().insertPermanentWidget(2, notice)
    notice.setVisible(is_filtered(window.workspace.state))


def _all_hidden(state: State) -> dict[str, str]:
    """A filter outlasts the match that it was set for, and may leave nothing of the next."""
    whole = unfiltered_pairs(state)
    if whole is None or not len(whole.rows) or has_shown_pairs(state):
        return {}
    return {"caption": "The filter hides every pair. Click Reset filter in the status line."}


class TablePanel(Panel):
    def __init__(self, workspace: Workspace, reasons: QMenu) -> None:
        super().__init__(workspace)
        filters, self.view = FilterPanel(workspace, reasons), PairsView(workspace)
        hint = empty_hint("The pairs are listed here once there are some, to sort, filter and copy.")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for widget, stretch in ((filters, 0), (self.view, 1), (hint, 1)):
            column.addWidget(widget, stretch)

        def show_pages(empty: bool) -> None:
            filters.setHidden(empty)
            self.view.setHidden(empty)
            hint.setVisible(empty)

        self.watch(lambda state: unfiltered_pairs(state) is None, show_pages)
        self.watch(lambda state: (pair_table(state), selected_index(state)), self.view.show_table)


class _Placer(QObject):
    """Moves the dock when the window's height crosses the limit, unless it has been put elsewhere."""

    def __init__(self, window: Window, dock: QDockWidget) -> None:
        super().__init__(window)
        self._window, self._dock = window, dock
        window.installEventFilter(self)
        window.arrangement.was_reset.connect(self._place)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            QTimer.singleShot(0, self, self._place)
        return False

    def _place(self) -> None:
        window, dock, inspector = self._window, self._dock, self._window.docks[INSPECTOR]
        at_side = all(
            window.dockWidgetArea(each) == SIDE and not each.isHidden() for each in (dock, inspector)
        )
        roomy, tabbed = window.height() >= _ROOMY_HEIGHT, dock in window.tabifiedDockWidgets(inspector)
        if not at_side or dock.isFloating() or roomy != tabbed:
            return
        width = inspector.width()
        if roomy:
            window.addDockWidget(SIDE, dock, Qt.Orientation.Vertical)
            height = round(_TABLE_SHARE * window.height())
            window.resizeDocks([inspector, dock], [window.height() - height, height], Qt.Orientation.Vertical)
        else:
            window.tabifyDockWidget(inspector, dock)
        inspector.raise_()
        window.resizeDocks([inspector, dock], [width] * 2, Qt.Orientation.Horizontal)
