"""The Edit menu, and how its tools appear on the spheres."""

from functools import partial

import numpy as np
from PySide6.QtGui import QKeySequence

from stereoviz.gui.canvas.panel import ScenePriority
from stereoviz.gui.canvas.scene import Marker, SceneFields
from stereoviz.gui.editing.tool_strip import ToolStrip
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.controls import label
from stereoviz.gui.widgets.panel import watch
from stereoviz.records import Array
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.editing.addition import AddTool, click_to_add
from stereoviz.workspace.editing.masks import Brush, clear_masks, has_strokes, mask_upper_half, paint
from stereoviz.workspace.editing.rejection import (
    can_reject,
    can_restore,
    reject_selected,
    restore_all,
    restore_selected,
)
from stereoviz.workspace.editing.undo import redo, redo_name, undo, undo_name
from stereoviz.workspace.inputs.images import Inputs, edits_of
from stereoviz.workspace.views.tools import SideName, ToolName, active_tool, toggle_tool, use_tool

_TOOLS: dict[ToolName, tuple[str, str, str]] = {
    "add": (
        "&Add a correspondence",
        "A",
        "Click a point on one sphere; its match on the other one is found for you.",
    ),
    "paint": ("Paint a &mask", "M", "Brush over what should not be matched, such as clouds or the tripod."),
    "erase": ("&Erase the mask", "Shift+M", "Brush a painted mask away."),
}


def install(window: MainWindow) -> None:
    workspace, add, menu = window.workspace, partial(window.add_action, "Edit"), window.menu("Edit")
    undo_action = add("&Undo", undo, shortcut="Ctrl+Z", enabled=undo_name)
    redo_action = add("&Redo", redo, enabled=redo_name)
    redo_action.setShortcuts([QKeySequence("Ctrl+Y"), QKeySequence("Ctrl+Shift+Z")])
    watch(undo_action, workspace, undo_name, lambda name: undo_action.setText(f"&Undo {name}".strip()))
    watch(redo_action, workspace, redo_name, lambda name: redo_action.setText(f"&Redo {name}".strip()))
    menu.addSeparator()
    reject = add(
        "Re&ject the correspondence",
        reject_selected,
        tip="Remove the selected correspondences from the verified ones, in this match and in later ones.",
        enabled=can_reject,
    )
    reject.setShortcuts([QKeySequence("Delete"), QKeySequence("Backspace")])
    add(
        "Re&store the correspondence",
        restore_selected,
        shortcut="Shift+Delete",
        tip="Show the rejected correspondences, and select one that you removed.",
        enabled=can_restore,
    )
    add("Restore a&ll correspondences", restore_all, enabled=lambda state: edits_of(state).rejected)
    menu.addSeparator()
    add(
        "E&xit tool",
        partial(use_tool, tool="select"),
        tip="Return to selecting correspondences.",
        enabled=lambda state: active_tool(state) != "select",
    )
    for tool in _TOOLS:
        _add_tool(window, tool)
    add(
        "Mask the upper &half", mask_upper_half, tip="Mask everything above the horizon.", enabled=_has_images
    )
    add("&Clear the painted masks", clear_masks, enabled=has_strokes)
    window.canvas.column.addWidget(ToolStrip(workspace))
    window.canvas.add_scene_part(_tool_scene, ScenePriority.TOOL)
    window.canvas.spheres.pointed.connect(partial(_clicked, workspace))
    window.canvas.spheres.painted.connect(partial(paint, workspace))
    _add_edit_counts(window)


def _add_edit_counts(window: MainWindow) -> None:
    counts = label(role="muted", tip="Your edits. The Edit menu undoes them.")
    counts.setObjectName("Edits")
    counts.setContentsMargins(8, 0, 8, 0)
    watch(counts, window.workspace, _edit_counts, counts.setText)
    window.statusBar().addPermanentWidget(counts)


def _add_tool(window: MainWindow, tool: ToolName) -> None:
    text, shortcut, tip = _TOOLS[tool]
    window.add_action(
        "Edit",
        text,
        partial(toggle_tool, tool=tool),
        shortcut=shortcut,
        tip=tip,
        enabled=_has_images,
        checked=lambda state: active_tool(state) == tool,
    )


def _has_images(state: State) -> bool:
    return state[Inputs].image_pair is not None


def _clicked(workspace: Workspace, side: SideName, ray: Array) -> None:
    if active_tool(workspace.state) == "add":
        click_to_add(workspace, side, ray)


def _tool_scene(state: State) -> SceneFields:
    if active_tool(state) in ("paint", "erase"):
        return {"tool": "paint", "brush_radius": float(np.radians(state[Brush].radius_deg))}
    return {"tool": "point", "markers": _first_click(state)} if active_tool(state) == "add" else {}


@derived(lambda state: state[AddTool])
def _first_click(adding: AddTool) -> tuple[Marker, ...]:
    if adding.ray is None or adding.addition is not None:
        return ()
    return (Marker(adding.side, adding.ray, "new correspondence", with_circle=True),)


def _edit_counts(state: State) -> str:
    edits = edits_of(state)
    parts = (
        edits.rejected and f"{len(edits.rejected):,} rejected",
        edits.added and f"{len(edits.added):,} added",
        has_strokes(state) and "mask painted",
    )
    return " · ".join(part for part in parts if isinstance(part, str))
