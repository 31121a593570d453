"""The parts of the state that a workspace file keeps as its view. A feature adds its own in one line.

The names here and the fields' names are part of the format: add to them, but never rename one.
"""

from dataclasses import fields, replace
from typing import Any

from stereoviz.errors import InputError
from stereoviz.io.results.record_codec import Decoder
from stereoviz.workspace.colouring import Colouring
from stereoviz.workspace.filters import Filter, FilterFocus
from stereoviz.workspace.inspection import Inspecting
from stereoviz.workspace.layers import Layers
from stereoviz.workspace.learning_curves import Evaluation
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
    "inspector": (Inspecting, "step", "rho", "flicker"),
    "brush": (Brush,),
    "evaluation": (Evaluation,),
}


def view_of(state: State) -> dict[str, dict[str, Any]]:
    view = {}
    for name, (kind, *left_out) in STORED_PARTS.items():
        part, kept = state[kind], (field.name for field in fields(kind) if field.name not in left_out)
        if "serial" not in left_out or part.serial == open_serial(state):
            view[name] = {field: getattr(part, field) for field in kept}
    return view


def decode_view(view: Any, decoder: Decoder) -> list[Any]:
    """Every stored part. One that is absent, or shows what only a later stereoviz can, is as it starts."""
    parts = []
    for name, (kind, *left_out) in STORED_PARTS.items():
        try:
            kept = {field: value for field, value in view[name].items() if field not in left_out}
            parts.append(decoder.decode(kept, kind, name))
        except (InputError, LookupError, TypeError, AttributeError):
            parts.append(kind())
    return parts


def put_view(workspace: Workspace, parts: list[Any]) -> None:
    for part in parts:
        workspace.put(replace(part, serial=open_serial(workspace.state)) if hasattr(part, "serial") else part)
