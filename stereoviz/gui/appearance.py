"""The light, the dark and the system's theme."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from stereoviz.gui.window import Window
from stereoviz.workspace.appearance import Appearance, ThemeChoice, follow_system
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

_THEMES: dict[ThemeChoice, str] = {"system": "&System theme", "light": "&Light theme", "dark": "&Dark theme"}


def install(window: Window) -> None:
    window.menu("Window").addSeparator()
    for choice, text in _THEMES.items():
        window.add_action("Window", text, partial(_choose, choice), checked=partial(_is_chosen, choice))
    changed = QGuiApplication.styleHints().colorSchemeChanged
    link = changed.connect(lambda scheme: follow_system(window.workspace, scheme == Qt.ColorScheme.Light))
    window.destroyed.connect(lambda: changed.disconnect(link))


def _choose(choice: ThemeChoice, workspace: Workspace) -> None:
    workspace.update(Appearance, theme=choice)


def _is_chosen(choice: ThemeChoice, state: State) -> bool:
    return state[Appearance].theme == choice
