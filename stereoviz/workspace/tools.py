"""Which tool the pointer is on the spheres. Only one is active; Escape returns to selecting."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from stereoviz.workspace.showing import Showing
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

Side: TypeAlias = Literal["left", "right"]
ToolName: TypeAlias = Literal["select", "probe", "add", "paint", "erase"]


@dataclass(frozen=True)
class Tools:
    active: ToolName = "select"


def active_tool(state: State) -> ToolName:
    return state[Tools].active


def use_tool(workspace: Workspace, tool: ToolName) -> None:
    workspace.update(Tools, active=tool)


def toggle_tool(workspace: Workspace, tool: ToolName) -> None:
    """Take up a tool, or put it down if it is the active one."""
    with workspace.batch():
        use_tool(workspace, "select" if active_tool(workspace.state) == tool else tool)
        # The 3D view has no rays to click on.
        if active_tool(workspace.state) == tool and workspace.state[Showing].projection == "3d":
            workspace.update(Showing, projection="globe")
