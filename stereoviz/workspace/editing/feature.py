"""Registers editing with the workspace and its file."""

from dataclasses import dataclass, field

from stereoviz.matching.edits import Edits
from stereoviz.workspace.core.feature import DocumentPart, Feature, Rule, ViewPart
from stereoviz.workspace.editing.addition import addition_was_undone, restart_adding, restart_if_undone
from stereoviz.workspace.editing.masks import Brush
from stereoviz.workspace.editing.undo import current_step_number, emptied_history, record_undo_step
from stereoviz.workspace.inputs.images import Inputs, edits_of, images_id
from stereoviz.workspace.measuring.state import measurements_of
from stereoviz.workspace.views.tools import active_tool


@dataclass(frozen=True, eq=False)
class SavedEdits:
    edits: Edits = field(default_factory=Edits)


FEATURE = Feature(
    rules=(
        Rule(lambda state: (active_tool(state), images_id(state)), restart_adding),
        Rule(addition_was_undone, restart_if_undone),
        Rule(lambda state: (state[Inputs], measurements_of(state)), record_undo_step),
    ),
    document=DocumentPart(
        SavedEdits,
        save=lambda state: SavedEdits(edits_of(state)),
        load=lambda saved, state, changed: [emptied_history(state)],
        restore_inputs=lambda saved, inputs: inputs.with_edits(saved.edits),
        revision=current_step_number,
        has_user_work=lambda state: current_step_number(state) != 0,
    ),
    view=(ViewPart("brush", Brush),),
)
