"""Escape backs out of one thing at a time."""

from stereoviz.gui.window import Window
from stereoviz.workspace.appearance import Appearance
from stereoviz.workspace.selection import select, selected_index
from stereoviz.workspace.tools import active_tool, use_tool
from stereoviz.workspace.workspace import Workspace


def install(window: Window) -> None:
    window.menu("Edit").addSeparator()
    tip = "Put the tool down; with none in hand, select no pair; with none selected, end presenting."
    window.add_action("Edit", "&Back out", _back_out, shortcut="Esc", tip=tip)


def _back_out(workspace: Workspace) -> None:
    if active_tool(workspace.state) != "select":
        use_tool(workspace, "select")
    elif selected_index(workspace.state) is not None:
        select(workspace, None)
    else:
        workspace.update(Appearance, presenting=False)
