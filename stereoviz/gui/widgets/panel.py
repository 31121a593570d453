"""How widgets follow the workspace: they call commands, and redraw when a part of the state changes."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from stereoviz.workspace.core.state import Selector, State, same
from stereoviz.workspace.core.workspace import Workspace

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
