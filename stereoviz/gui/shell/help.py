"""The Help menu: the shortcuts, the first-run hints, and About."""

import html
from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHBoxLayout, QLabel, QLayout, QMenu, QVBoxLayout

from stereoviz import __version__
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.controls import label, scrolling
from stereoviz.gui.widgets.theme import theme_of
from stereoviz.workspace.shell.hints import start_hints

_CITATION = (
    "Ivana Tošić and Pascal Frossard, “Dictionary Learning for Stereo Image Representation”, "
    "IEEE Transactions on Image Processing 20(4), 2011."
)
_ON_THE_SPHERES = [
    ("Select a correspondence", "Click"),
    ("Rotate", "Drag, arrows"),
    ("Zoom", "Scroll, + and −"),
    ("Pan the 3D view", "Right-drag"),
    ("Reset the view", "Home, 0"),
]
_COLUMNS = 3
_HEADING = '<tr><th colspan="2" align="left">{}</th></tr>'
_ROW = '<tr><td>{}&emsp;</td><td style="color:{}">{}</td></tr>'


def add_help_menu(window: MainWindow) -> None:
    window.add_action("Help", "&Keys and mouse", lambda _: _show_keys(window), shortcut="F1")
    window.add_action("Help", "Show the &hints again", start_hints)
    window.menu("Help").addSeparator()
    about = window.add_action("Help", "&About stereoviz", lambda _: _show_about(window))
    about.setMenuRole(QAction.MenuRole.AboutRole)


def _keys_by_menu(window: MainWindow) -> dict[str, list[tuple[str, str]]]:
    groups = {"On the spheres": _ON_THE_SPHERES}
    for title, menu in window.menus.items():
        actions = dict.fromkeys(action for action in _actions_in(menu) if action.shortcuts())
        groups[title] = [(action.objectName(), _keys_of(action)) for action in actions]
    in_menus = {action for menu in window.menus.values() for action in _actions_in(menu)}
    for title, dock in window.docks.items():
        own = (
            action for action in dock.findChildren(QAction) if action.shortcuts() and action not in in_menus
        )
        groups[f"{title} panel"] = [(action.objectName(), _keys_of(action)) for action in own]
    return {title: rows for title, rows in groups.items() if rows}


def _actions_in(menu: QMenu) -> Iterator[QAction]:
    for action in menu.actions():
        inner = QMenu.menuInAction(action)
        yield from _actions_in(inner) if inner else [action]


def _keys_of(action: QAction) -> str:
    return ", ".join(key.toString(QKeySequence.SequenceFormat.NativeText) for key in action.shortcuts()[:2])


def _show_keys(window: MainWindow) -> None:
    groups, accent = _keys_by_menu(window), theme_of(window.workspace.state).accent
    columns: list[list[str]] = [[] for _ in range(_COLUMNS)]
    for title, rows in groups.items():
        lines = [_ROW.format(html.escape(name), accent, html.escape(keys)) for name, keys in rows]
        min(columns, key=len).extend([_HEADING.format(title), *lines, _ROW.format("", accent, "")])
    tables = QHBoxLayout()
    tables.setSpacing(28)
    for column in columns:
        tables.addWidget(QLabel(f"<table>{''.join(column)}</table>"), 0, Qt.AlignmentFlag.AlignTop)
    content = QVBoxLayout()
    content.addWidget(scrolling(tables))
    dialog = _dialog(window, "Keys and mouse", content)
    dialog.resize(tables.sizeHint().grownBy(content.contentsMargins() * 4).boundedTo(window.size()))
    dialog.open()


def _show_about(window: MainWindow) -> None:
    content = QVBoxLayout()
    content.setSpacing(12)
    citation = label(_CITATION, wrap=True)
    citation.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    for widget in (
        label(f"stereoviz {__version__}", "heading"),
        label("See which atoms pair up between two 360° photographs, and watch their dictionary learn."),
        label("The method is from this paper. Please cite it with your results:", "muted"),
        citation,
        label("Free software under the MIT licence. It uses Qt through PySide6, under the LGPL.", "muted"),
    ):
        content.addWidget(widget)
    _dialog(window, "About stereoviz", content).open()


def _dialog(window: MainWindow, title: str, content: QLayout) -> QDialog:
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setObjectName(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    content.addWidget(buttons)
    dialog.setLayout(content)
    return dialog
