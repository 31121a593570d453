"""The menu items that belong to no feature: layouts, panels, themes, Escape and Quit."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.panel import watch
from stereoviz.workspace.approximation.state import leave_approximation, shown_mode
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.selection import select, selected_index
from stereoviz.workspace.shell.appearance import Appearance, ThemeChoice, follow_system, show_layout
from stereoviz.workspace.views.tools import active_tool, use_tool

_LAYOUT_KEYS = ("F2", "F3", "F4")

_THEMES: dict[ThemeChoice, str] = {"system": "&System theme", "light": "&Light theme", "dark": "&Dark theme"}


def add_shell_menus(window: MainWindow) -> None:
    """Call it after the features have added their panels and menu items."""
    _add_layouts(window)
    _add_themes(window)
    _add_escape(window)
    _add_quit(window)


def _add_layouts(window: MainWindow) -> None:
    menu, dock_layouts = window.menu("Window"), window.dock_layouts
    for index, layout in enumerate(dock_layouts.layouts):
        window.add_action(
            "Window",
            f"{layout} layout",
            partial(show_layout, layout=layout),
            shortcut=_LAYOUT_KEYS[index] if index < len(_LAYOUT_KEYS) else "",
            checked=partial(_is_current_layout, layout),
        )
    menu.addSeparator()
    menu.addActions([dock.toggleViewAction() for dock in window.docks.values()])
    menu.addSeparator()
    window.add_action(
        "Window",
        "&Reset this layout",
        lambda _: dock_layouts.reset(),
        tip="Put its panels back in their default positions.",
    )
    watch(window, window.workspace, lambda state: state[Appearance].layout, dock_layouts.switch_to)


def _is_current_layout(layout: str, state: State) -> bool:
    return state[Appearance].layout == layout


def _add_themes(window: MainWindow) -> None:
    window.menu("Window").addSeparator()
    for choice, text in _THEMES.items():
        window.add_action(
            "Window", text, partial(_set_theme, choice), checked=partial(_is_current_theme, choice)
        )
    changed = QGuiApplication.styleHints().colorSchemeChanged
    link = changed.connect(lambda scheme: follow_system(window.workspace, scheme == Qt.ColorScheme.Light))
    window.destroyed.connect(lambda: changed.disconnect(link))


def _set_theme(choice: ThemeChoice, workspace: Workspace) -> None:
    workspace.update(Appearance, theme=choice)


def _is_current_theme(choice: ThemeChoice, state: State) -> bool:
    return state[Appearance].theme == choice


def _add_escape(window: MainWindow) -> None:
    window.menu("Edit").addSeparator()
    tip = "Exit the active tool. With no tool, clear the selection. With no selection, end presenting."
    window.add_action("Edit", "Cancel t&ool or selection", _escape, shortcut="Esc", tip=tip)


def _escape(workspace: Workspace) -> None:
    if workspace.state[Appearance].inspector_enlarged:
        workspace.update(Appearance, inspector_enlarged=False)
    elif active_tool(workspace.state) != "select":
        use_tool(workspace, "select")
    elif shown_mode(workspace.state):
        leave_approximation(workspace)
    elif selected_index(workspace.state) is not None:
        select(workspace, None)
    else:
        workspace.update(Appearance, presenting=False)


def _add_quit(window: MainWindow) -> None:
    window.menu("File").addSeparator()
    window.add_action("File", "&Quit", lambda _: window.close(), shortcut="Ctrl+Q")
