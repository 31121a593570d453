"""The parts of the state that a workspace file keeps as its view. A feature adds its own in one line.

The names here and the fields' names are part of the format: add to them, but never rename one.
"""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from stereoviz.errors import InputError
from stereoviz.formats.record_codec import Decoder
from stereoviz.workspace.colouring import Colouring
from stereoviz.workspace.filters import Filter, FilterFocus
from stereoviz.workspace.layers import Layers
from stereoviz.workspace.masking import Brush
from stereoviz.workspace.opening import open_serial
from stereoviz.workspace.selection import Selection
from stereoviz.workspace.showing import Showing
from stereoviz.workspace.state import State
from stereoviz.workspace.table import Sorting
from stereoviz.workspace.viewpoint import Viewpoint
from stereoviz.workspace.workspace import Workspace

# A part's record, then any fields to leave out. A `serial` ties a part to the open pair, and is renewed.
STORED_PARTS: dict[str, tuple[Any, ...]] = {
    "showing": (Showing,),
    "colouring": (Colouring,),
    "selection": (Selection, "serial"),
    "filter": (Filter,),
    "histogram": (FilterFocus,),
    "sorting": (Sorting,),
    "layers": (Layers, "made"),
    "viewpoint": (Viewpoint, "serial"),
    "brush": (Brush,),
}


def view_of(state: State) -> dict[str, dict[str, Any]]:
    view = {}
    for name, (kind, *left_out) in STORED_PARTS.items():
        part, kept = state[kind], (field.name for field in fields(kind) if field.name not in left_out)
        if "serial" not in left_out or part.serial == open_serial(state):
            view[name] = {field: getattr(part, field) for field in kept}
    return view


def decode_view(view: Any, decoder: Decoder) -> list[Any]:
    """Every stored part; one that the file lacks is as it starts."""
    if not isinstance(view, Mapping) or not all(isinstance(part, Mapping) for part in view.values()):
        raise InputError("The field content.view holds the wrong kind of value.")
    parts = []
    for name, (kind, *left_out) in STORED_PARTS.items():
        kept = {field: value for field, value in view.get(name, {}).items() if field not in left_out}
        parts.append(decoder.decode(kept, kind, f"content.view.{name}"))
    return parts


def put_view(workspace: Workspace, parts: list[Any]) -> None:
    for part in parts:
        workspace.put(replace(part, serial=open_serial(workspace.state)) if hasattr(part, "serial") else part)
