"""The main window, to which features add menu items, panels and figures. It knows no feature itself."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QTabWidget, QToolBar, QWidget

from stereoviz.gui.canvas.panel import CanvasPanel
from stereoviz.gui.shell.docks import Dock, DockLayouts, DockPlace
from stereoviz.gui.widgets.controls import tooltip
from stereoviz.gui.widgets.panel import watch
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.gui.widgets.theme import apply_theme, load_icon, theme_of
from stereoviz.io.exports.figures import Figure
from stereoviz.workspace.core.state import Selector
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.shell.appearance import INSPECT_LAYOUT

SIDE = Qt.DockWidgetArea.RightDockWidgetArea
BOTTOM = Qt.DockWidgetArea.BottomDockWidgetArea

_MENUS = ("&File", "&Edit", "&View", "&Correspondences", "P&ose", "&Learn", "&Window", "&Help")
_COLLECT_MS = 25


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.docks: dict[str, QDockWidget] = {}
        self.figures: dict[str, Selector[Figure | None]] = {}
        self.dock_layouts = DockLayouts(self)
        self.close_guards: list[Callable[[], bool]] = []
        """Each may keep the window open by returning False."""
        watch(self, workspace, theme_of, apply_theme)
        self.setWindowIcon(load_icon("stereoviz", ""))
        self.redraws = RedrawQueue(self, self._is_job_running)
        self.canvas = CanvasPanel(workspace, self.redraws)
        self.setCentralWidget(self.canvas)
        self.toolbar = QToolBar("Toolbar", self, movable=False, iconSize=QSize(16, 16))
        self.toolbar.setObjectName("Toolbar")
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.toggleViewAction().setVisible(False)
        self.addToolBar(self.toolbar)
        self.setCorner(Qt.Corner.BottomRightCorner, SIDE)
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.menus = {title.replace("&", ""): self.menuBar().addMenu(title) for title in _MENUS}
        for menu in self.menus.values():
            menu.menuAction().setVisible(False)
            menu.setToolTipsVisible(True)
        self._timer = QTimer(self, interval=_COLLECT_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def menu(self, name: str) -> QMenu:
        """A menu by its title, such as "File". It is hidden until it is first asked for."""
        self.menus[name].menuAction().setVisible(True)
        return self.menus[name]

    def add_submenu(self, menu: str, title: str) -> QMenu:
        submenu = QMenu(title, self, toolTipsVisible=True)
        self.menu(menu).addMenu(submenu)
        return submenu

    def add_action(
        self,
        menu: str | QMenu,
        text: str,
        command: Callable[[Workspace], object],
        *,
        shortcut: str | QKeySequence.StandardKey = "",
        icon: str = "",
        tip: str = "",
        enabled: Selector[object] | None = None,
        checked: Selector[bool] | None = None,
    ) -> QAction:
        """Add a menu item, which `toolbar.addAction` also takes.

        Its object name is its text without & or ….
        """
        action = QAction(text, self, checkable=checked is not None, toolTip=tooltip(tip))
        action.setObjectName(text.replace("&", "").rstrip("…"))
        action.setShortcut(QKeySequence(shortcut))
        action.setIconVisibleInMenu(False)
        action.triggered.connect(lambda: self.redraws.run_now(lambda: command(self.workspace)))
        if icon:
            watch(action, self.workspace, theme_of, lambda now: action.setIcon(load_icon(icon, now.text)))
        if enabled:
            watch(action, self.workspace, lambda state: bool(enabled(state)), action.setEnabled)
        if checked:
            watch(action, self.workspace, checked, action.setChecked)
            # Qt toggles the check mark by itself, even if the command changes nothing.
            action.triggered.connect(lambda: action.setChecked(checked(self.workspace.state)))
        (self.menu(menu) if isinstance(menu, str) else menu).addAction(action)
        self.addAction(action)
        return action

    def add_panel(
        self,
        title: str,
        panel: QWidget,
        area: Qt.DockWidgetArea,
        *,
        behind: str = "",
        key: str = "",
        layouts: tuple[str, ...] = (INSPECT_LAYOUT,),
    ) -> QDockWidget:
        """Dock a panel at the SIDE or the BOTTOM: next to the others there, or as a tab `behind` one.

        It is shown in the named `layouts`, and a new name makes a new layout. With none, it can be opened
        from the Window menu. Stored layouts know it by its `key`, which defaults to the title.
        """
        dock = self.docks[title] = Dock(title, key or title, panel, self)
        self.dock_layouts.add(DockPlace(dock, area, behind, layouts))
        return dock

    def add_figure(self, title: str, figure: Selector[Figure | None]) -> None:
        """Offer a plot for export whenever `figure` gives one. Use the colours of `LIGHT`."""
        self.figures[title] = figure

    def show_panel(self, title: str) -> None:
        self.docks[title].show()
        self.docks[title].raise_()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(all(may_close() for may_close in self.close_guards))
        if event.isAccepted():
            self._timer.stop()
            self.workspace.close()

    def _collect(self) -> None:
        self.redraws.run_now(self.workspace.collect)

    def _is_job_running(self) -> bool:
        return any(not (task.paused or task.quiet) for task in self.workspace.state[Activity].tasks)
