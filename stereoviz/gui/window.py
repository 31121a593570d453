"""The main window is a frame with places to plug into. It knows no feature: see `features.py`."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QTabWidget, QToolBar, QWidget

from stereoviz.gui import theme
from stereoviz.gui.arrangement import Arrangement, Place
from stereoviz.gui.dock import Dock
from stereoviz.gui.pacing import Pacing
from stereoviz.gui.panel import tooltip, watch
from stereoviz.gui.stage import Stage
from stereoviz.io.exports.figures import Figure
from stereoviz.workspace.appearance import INSPECT
from stereoviz.workspace.state import Selector
from stereoviz.workspace.workspace import Workspace

SIDE = Qt.DockWidgetArea.RightDockWidgetArea
BOTTOM = Qt.DockWidgetArea.BottomDockWidgetArea

_MENUS = ("&File", "&Edit", "&View", "&Pairs", "P&ose", "&Learn", "&Window", "&Help")
_COLLECT_MS = 25


class Window(QMainWindow):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.docks: dict[str, QDockWidget] = {}
        self.figures: dict[str, Selector[Figure | None]] = {}
        self.arrangement = Arrangement(self)
        self.close_guards: list[Callable[[], bool]] = []
        """Each may keep the window open by returning False."""
        watch(self, workspace, theme.theme_of, theme.apply_theme)
        self.setWindowIcon(theme.icon("stereoviz", ""))
        self.stage = Stage(workspace)
        self.setCentralWidget(self.stage)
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
        self.pacing = Pacing(self)
        self._timer = QTimer(self, interval=_COLLECT_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def menu(self, name: str) -> QMenu:
        """A menu by its title, such as "File". It shows once it has been asked for."""
        self.menus[name].menuAction().setVisible(True)
        return self.menus[name]

    def add_action(
        self,
        menu: str,
        text: str,
        command: Callable[[Workspace], object],
        *,
        shortcut: str | QKeySequence.StandardKey = "",
        icon: str = "",
        tip: str = "",
        enabled: Selector[object] | None = None,
        checked: Selector[bool] | None = None,
    ) -> QAction:
        """A menu item, which `toolbar.addAction` also takes. Tests find it by its text, less any & or …."""
        action = QAction(text, self, checkable=checked is not None, toolTip=tooltip(tip))
        action.setObjectName(text.replace("&", "").rstrip("…"))
        action.setShortcut(QKeySequence(shortcut))
        action.setIconVisibleInMenu(False)
        action.triggered.connect(lambda: command(self.workspace))
        if icon:
            watch(
                action, self.workspace, theme.theme_of, lambda now: action.setIcon(theme.icon(icon, now.text))
            )
        if enabled:
            watch(action, self.workspace, lambda state: bool(enabled(state)), action.setEnabled)
        if checked:
            watch(action, self.workspace, checked, action.setChecked)
            # Qt flips the tick by itself, also where the command changes nothing.
            action.triggered.connect(lambda: action.setChecked(checked(self.workspace.state)))
        self.menu(menu).addAction(action)
        self.addAction(action)
        return action

    def add_panel(
        self,
        title: str,
        panel: QWidget,
        area: Qt.DockWidgetArea,
        *,
        behind: str = "",
        layouts: tuple[str, ...] = (INSPECT,),
    ) -> QDockWidget:
        """Dock a panel at the SIDE or the BOTTOM: next to the others there, or as a tab `behind` one.

        It shows in the `layouts` named, and a new name makes a new layout. With none it waits in the
        Window menu.
        """
        dock = self.docks[title] = Dock(title, panel, self)
        self.arrangement.add(Place(dock, area, self.docks[behind] if behind else None, layouts))
        return dock

    def add_figure(self, title: str, figure: Selector[Figure | None]) -> None:
        """Offer a plot for export whenever `figure` gives one. Use the colours of `theme.LIGHT`."""
        self.figures[title] = figure

    def show_panel(self, title: str) -> None:
        self.docks[title].show()
        self.docks[title].raise_()

    def fit_panels(self) -> None:
        self.arrangement.fit()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(all(may_close() for may_close in self.close_guards))
        if event.isAccepted():
            self._timer.stop()
            self.workspace.close()

    def _collect(self) -> None:
        self.pacing.run(self.workspace.collect)
