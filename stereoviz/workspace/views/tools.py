"""The active tool, which decides what a click on the spheres does. Escape returns to selecting."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.views.options import DisplayOptions

SideName: TypeAlias = Literal["left", "right"]
ToolName: TypeAlias = Literal["select", "probe", "add", "paint", "erase", "measure"]


@dataclass(frozen=True)
class Tools:
    active: ToolName = "select"


def active_tool(state: State) -> ToolName:
    return state[Tools].active


def use_tool(workspace: Workspace, tool: ToolName) -> None:
    workspace.update(Tools, active=tool)


def toggle_tool(workspace: Workspace, tool: ToolName) -> None:
    """Activate a tool, or exit it if it is the active one."""
    with workspace.batch():
        use_tool(workspace, "select" if active_tool(workspace.state) == tool else tool)
        # Only measuring works in the 3D view.
        needs_spheres = active_tool(workspace.state) not in ("select", "measure")
        if needs_spheres and workspace.state[DisplayOptions].projection == "3d":
            workspace.update(DisplayOptions, projection="globe")
