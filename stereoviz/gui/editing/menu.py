"""The Edit menu, and the spheres under its tools."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtGui import QKeySequence

from stereoviz.gui.editing.strip import ToolStrip
from stereoviz.gui.panel import label, watch
from stereoviz.gui.spheres.scene import Marker
from stereoviz.gui.window import Window
from stereoviz.records import Array
from stereoviz.workspace import editing, history, masking
from stereoviz.workspace.adding import Adding, click_to_add
from stereoviz.workspace.edited import edits_of
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.tools import Side, ToolName, active_tool, toggle_tool, use_tool
from stereoviz.workspace.workspace import Workspace

_TOOLS: dict[ToolName, tuple[str, str, str]] = {
    "add": ("&Add a pair", "A", "Click a point on one sphere; its partner snaps along the epipolar circle."),
    "paint": ("Paint a &mask", "M", "Brush over what should not be matched, such as clouds or the tripod."),
    "erase": ("&Erase the mask", "Shift+M", "Brush a painted mask away."),
}


def install(window: Window) -> None:
    workspace, add, menu = window.workspace, partial(window.add_action, "Edit"), window.menu("Edit")
    undo = add("&Undo", history.undo, shortcut="Ctrl+Z", enabled=history.undo_name)
    redo = add("&Redo", history.redo, enabled=history.redo_name)
    redo.setShortcuts([QKeySequence("Ctrl+Y"), QKeySequence("Ctrl+Shift+Z")])
    watch(undo, workspace, history.undo_name, lambda name: undo.setText(f"&Undo {name}".strip()))
    watch(redo, workspace, history.redo_name, lambda name: redo.setText(f"&Redo {name}".strip()))
    menu.addSeparator()
    reject = add(
        "Re&ject the pair",
        editing.reject_selected,
        tip="Take the selected pair out of the verified ones, in this match and in later ones.",
        enabled=editing.can_reject,
    )
    reject.setShortcuts([QKeySequence("Delete"), QKeySequence("Backspace")])
    add(
        "Re&store the pair",
        editing.restore_selected,
        shortcut="Shift+Delete",
        tip="Show the rejected pairs, and select one that you removed.",
        enabled=editing.can_restore,
    )
    add("Restore a&ll pairs", editing.restore_all, enabled=lambda state: edits_of(state).rejected)
    menu.addSeparator()
    add(
        "Put the tool &down",
        partial(use_tool, tool="select"),
        tip="Go back to selecting pairs.",
        enabled=lambda state: active_tool(state) != "select",
    )
    for tool in _TOOLS:
        _add_tool(window, tool)
    add("Mask the upper &half", masking.mask_upper_half, tip="All above the horizon.", enabled=_has_pair)
    add("&Clear the painted masks", masking.clear_masks, enabled=masking.has_strokes)
    window.stage.column.addWidget(ToolStrip(workspace))
    window.stage.add_scene_part(_tool_on_the_spheres)
    window.stage.spheres.pointed.connect(partial(_clicked, workspace))
    window.stage.spheres.painted.connect(partial(masking.paint, workspace))


def install_tally(window: Window) -> None:
    tally = label(role="muted", tip="Your edits. The Edit menu undoes them.")
    tally.setObjectName("Edits")
    tally.setContentsMargins(8, 0, 8, 0)
    watch(tally, window.workspace, _tally, tally.setText)
    window.statusBar().addPermanentWidget(tally)


def _add_tool(window: Window, tool: ToolName) -> None:
    text, shortcut, tip = _TOOLS[tool]
    window.add_action(
        "Edit",
        text,
        partial(toggle_tool, tool=tool),
        shortcut=shortcut,
        tip=tip,
        enabled=_has_pair,
        checked=lambda state: active_tool(state) == tool,
    )


def _has_pair(state: State) -> bool:
    return state[Opened].pair is not None


def _clicked(workspace: Workspace, side: Side, ray: Array) -> None:
    if active_tool(workspace.state) == "add":
        click_to_add(workspace, side, ray)


def _tool_on_the_spheres(state: State) -> dict[str, Any]:
    if active_tool(state) in ("paint", "erase"):
        return {"tool": "paint", "brush_radius": float(np.radians(state[masking.Brush].radius_deg))}
    return {"tool": "point", "markers": _first_click(state)} if active_tool(state) == "add" else {}


@derived(lambda state: state[Adding])
def _first_click(adding: Adding) -> tuple[Marker, ...]:
    if adding.ray is None or adding.made is not None:
        return ()
    return (Marker(adding.side, adding.ray, "new pair", with_circle=True),)


def _tally(state: State) -> str:
    edits = edits_of(state)
    parts = (
        edits.rejected and f"{len(edits.rejected):,} rejected",
        edits.added and f"{len(edits.added):,} added",
        masking.has_strokes(state) and "mask painted",
    )
    return " · ".join(part for part in parts if isinstance(part, str))
