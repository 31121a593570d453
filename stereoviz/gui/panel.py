"""How widgets follow the workspace: they call commands, and redraw when a part of the state changes."""

import html
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel, QWidget

from stereoviz.workspace.state import Selector, State, same
from stereoviz.workspace.workspace import Workspace

T = TypeVar("T")

_NOTHING: Any = object()


def watch(owner: QObject, workspace: Workspace, select: Selector[T], redraw: Callable[[T], object]) -> None:
    """Redraw now, and whenever the selected value changes, for as long as `owner` lives."""
    refresh = _on_change(select, redraw)
    _subscribe(owner, workspace, refresh)
    refresh(workspace.state)


class Panel(QWidget):
    """A widget that redraws only while it can be seen, and catches up when it is shown."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._watches: list[Callable[[State], None]] = []
        _subscribe(self, workspace, self._refresh)

    def watch(self, select: Selector[T], redraw: Callable[[T], object]) -> None:
        self._watches.append(_on_change(select, redraw))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh(self.workspace.state)

    def _refresh(self, state: State) -> None:
        if self.isVisible():
            for refresh in self._watches:
                refresh(state)


def label(text: str = "", role: str = "", *, tip: str = "", wrap: bool = False) -> QLabel:
    """A label that never takes its text for markup. Its roles are in resources/theme/window.qss."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setToolTip(tooltip(tip))
    widget.setWordWrap(wrap)
    return widget


def set_role(widget: QWidget, role: str) -> None:
    # Styling is slow.
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def empty_hint(text: str) -> QLabel:
    """What an empty panel shows: what to do next."""
    widget = label(text, "muted", wrap=True)
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    widget.setMargin(16)
    return widget


def tooltip(text: str) -> str:
    """Any text as a tooltip that wraps and shows it literally."""
    return f"<p>{html.escape(text)}</p>" if text else ""


def _on_change(select: Selector[T], redraw: Callable[[T], object]) -> Callable[[State], None]:
    seen = _NOTHING

    def refresh(state: State) -> None:
        nonlocal seen
        value = select(state)
        if not same(value, seen):
            seen = value
            redraw(value)

    return refresh


def _subscribe(owner: QObject, workspace: Workspace, listener: Callable[[State], None]) -> None:
    unsubscribe = workspace.subscribe(listener)
    owner.destroyed.connect(lambda: unsubscribe())
