"""The middle of the window: the spheres, whose scene is composed from the features' parts."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any, NamedTuple

from PySide6.QtWidgets import QVBoxLayout

from stereoviz.gui.canvas.scene import SceneFields, SphereScene
from stereoviz.gui.canvas.view import SpheresView
from stereoviz.gui.widgets.panel import Panel
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.workspace.core.state import Selector, State
from stereoviz.workspace.core.workspace import Workspace


class ScenePriority(IntEnum):
    """Where two parts set the same field of the scene, the higher priority wins."""

    BASE = 0
    IMAGE_LAYER = 1
    TOOL = 2
    POSE_PREVIEW = 3
    FILTER_NOTICE = 4
    APPROXIMATION = 5
    LEARNING = 6
    LAYOUT = 7


class ScenePart(NamedTuple):
    fields: Selector[SceneFields]
    priority: ScenePriority


def compose_scene(parts: Iterable[ScenePart], state: State) -> SphereScene:
    """The order of the parts has no effect: two of one priority may not set the same field at once."""
    values: dict[str, dict[ScenePriority, Any]] = {}
    for part in parts:
        for name, value in part.fields(state).items():
            if part.priority in values.setdefault(name, {}):
                raise ValueError(f"Two scene parts of priority {part.priority.name} set the field {name}.")
            values[name][part.priority] = value
    return SphereScene(**{name: by_priority[max(by_priority)] for name, by_priority in values.items()})


class CanvasPanel(Panel):
    """Features may add a strip of controls to `column`, under the spheres."""

    def __init__(self, workspace: Workspace, redraws: RedrawQueue) -> None:
        super().__init__(workspace)
        self.spheres = SpheresView(redraws)
        self.scene_parts: list[ScenePart] = []
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(0)
        self.column.addWidget(self.spheres, 1)
        self.watch(lambda state: compose_scene(self.scene_parts, state), self.spheres.show_scene)

    def add_scene_part(
        self, fields: Selector[SceneFields], priority: ScenePriority = ScenePriority.BASE
    ) -> None:
        """`fields` is called on every state change, so build anything large in a `derived` selector."""
        self.scene_parts.append(ScenePart(fields, priority))
