"""The middle of the window: the spheres, whose scene the features compose."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QVBoxLayout

from stereoviz.gui.panel import Panel
from stereoviz.gui.spheres.scene import SphereScene
from stereoviz.gui.spheres.view import SpheresView
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace


class Stage(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.spheres = SpheresView()
        self._parts: list[Callable[[State], dict[str, Any]]] = []
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(0)
        self.column.addWidget(self.spheres, 1)
        self.watch(self._fields, lambda fields: self.spheres.show_scene(SphereScene(**dict(fields))))

    def add_scene_part(self, part: Callable[[State], dict[str, Any]]) -> None:
        """`part` gives some fields of the `SphereScene`, over those of earlier parts.

        It is called on every change, so build anything large in a `derived` selector.
        """
        self._parts.append(part)

    def _fields(self, state: State) -> tuple[tuple[str, Any], ...]:
        return tuple(item for part in self._parts for item in part(state).items())
