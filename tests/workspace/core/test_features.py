"""Features register their rules and saved state, and their order has no effect."""

import hashlib
import json
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from stereoviz.io.results.record_codec import RecordEncoder
from stereoviz.workspace.coding import results
from stereoviz.workspace.coding.state import CODING_LAYOUT, displayed_stream
from stereoviz.workspace.core.feature import DocumentPart, Feature, Installed, Rule, ViewPart
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.dataset.browser import browse_dataset
from stereoviz.workspace.document.file import Header, content_of
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import is_unsaved, save_workspace, saved_path
from stereoviz.workspace.editing.masks import mask_upper_half
from stereoviz.workspace.editing.undo import redo_name, undo, undo_name
from stereoviz.workspace.features import FEATURES
from stereoviz.workspace.inputs.images import images_id
from stereoviz.workspace.inspector.inspection import Inspection
from stereoviz.workspace.inspector.probe import Probe, probe_at
from stereoviz.workspace.learning.control import change_learn_settings, set_full_speed, start_learning
from stereoviz.workspace.learning.cursor import ReplayedBatch, move_cursor
from stereoviz.workspace.learning.state import LearningState
from stereoviz.workspace.matching.display import count_of
from stereoviz.workspace.matching.selection import select, selected_index
from stereoviz.workspace.matching.table import show_worst
from stereoviz.workspace.pose.commands import swap_sides
from stereoviz.workspace.shell.appearance import Appearance, show_layout
from stereoviz.workspace.shell.hints import FirstRunHints, start_hints
from stereoviz.workspace.views.layers import layer_images, show_layer
from stereoviz.workspace.views.tools import active_tool, use_tool
from tests.workspace.helpers import copy_small_workspace, show_image_pair, shrink_the_coder, wait


def one_rule_each(features):
    """The same features, with every rule split off so that it can be reordered by itself."""
    rules = [Feature(rules=(rule,)) for feature in features for rule in feature.rules]
    return [*(replace(feature, rules=()) for feature in features), *rules]


def snapshot(workspace):
    state = workspace.state
    encoder = RecordEncoder(lambda array: hashlib.sha256(array.tobytes()).hexdigest(), lambda path: path.name)
    coded = displayed_stream(state)
    return {
        "file": json.dumps(encoder.encode(content_of(state, workspace.seed))),
        "jobs": [task.kind for task in state[Activity].tasks],
        "messages": sorted(message.text for message in state[Messages].items),
        "undo": (undo_name(state), redo_name(state), is_unsaved(state)),
        "shell": (state[Appearance].layout, active_tool(state), state[FirstRunHints]),
        "inspector": (len(state[Probe].attempts), sorted(state[Inspection].pursuits)),
        "results": (layer_images(state) is None, coded and coded.psnr, state[ReplayedBatch].phase is None),
    }


def session(features, stored, dataset_file):
    """A snapshot after each of many commands, both before its jobs run and once they have ended."""
    workspace, snapshots = Workspace(), []
    workspace.install(features)
    open_workspace(workspace, stored)
    wait(workspace)
    set_full_speed(workspace, True)
    change_learn_settings(workspace, iterations=2, patches=4, held_out=4)
    for command in (
        start_hints,
        partial(select, index=None),
        start_learning,
        partial(move_cursor, iteration=1),
        partial(show_layer, layer="whitened"),
        show_worst,
        partial(use_tool, tool="probe"),
        partial(probe_at, ray=np.array([0.0, 0.0, 1.0])),
        mask_upper_half,
        partial(show_layout, layout=CODING_LAYOUT),
        swap_sides,
        partial(use_tool, tool="add"),
        undo,
        partial(open_workspace, path=stored),
        partial(browse_dataset, path=dataset_file),
        start_learning,
        partial(open_workspace, path=stored),
    ):
        command(workspace)
        snapshots.append(snapshot(workspace))
        wait(workspace)
        snapshots.append(snapshot(workspace))
    assert workspace.close(60)
    return snapshots


def test_the_order_of_features_and_rules_has_no_effect(tmp_path, dataset_file, monkeypatch):
    shrink_the_coder(monkeypatch)
    monkeypatch.setattr(results, "CURVE_RATES", ())
    stored, features = copy_small_workspace(tmp_path), one_rule_each(FEATURES)
    expected = session(features, stored, dataset_file)
    assert len({each["file"] for each in expected}) > 12
    # Reversing exchanges every two of them.
    assert session(features[::-1], stored, dataset_file) == expected


def test_rules_first_see_a_loaded_document_whole(workspace, run_until, tmp_path):
    seen = []

    def note(_):
        state = workspace.state
        seen.append(
            (
                count_of(state, "verified"),
                len(state[LearningState].runs),
                selected_index(state),
                saved_path(state),
            )
        )

    workspace.install([Feature(rules=(Rule(images_id, note),))])
    open_workspace(workspace, stored := copy_small_workspace(tmp_path))
    run_until()
    assert seen == [(12, 1, 2, stored)]


@dataclass(frozen=True)
class Notes:
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class NoteOptions:
    visible: bool = True
    hovered: int = 0


def test_a_new_feature_is_saved_loaded_and_reset_by_its_registration_alone(
    workspace, run_until, room, tmp_path
):
    feature = Feature(
        on_open=lambda state: [Notes()],
        document=DocumentPart(
            Notes,
            save=lambda state: state[Notes],
            load=lambda saved, *_: [saved],
            revision=lambda state: state[Notes],
        ),
        view=(ViewPart("notes", NoteOptions, transient=("hovered",)),),
    )
    workspace.install([feature])
    open_workspace(workspace, stored := copy_small_workspace(tmp_path))
    run_until()
    workspace.put(NoteOptions(visible=False, hovered=3))
    assert not is_unsaved(workspace.state)
    workspace.put(Notes(("door",)))
    assert is_unsaved(workspace.state)
    save_workspace(workspace, stored)
    run_until()

    show_image_pair(workspace, room)
    workspace.put(NoteOptions())
    assert workspace.state[Notes] == Notes()
    open_workspace(workspace, stored)
    run_until()
    assert (workspace.state[Notes], workspace.state[NoteOptions]) == (Notes(("door",)), NoteOptions(False))
    assert not is_unsaved(workspace.state)


def test_no_two_features_own_one_key_of_the_file_or_reset_one_part():
    installed = Installed(FEATURES)
    records = [Header, *(part.record for part in installed.document_parts)]
    for names in (
        [field.name for record in records for field in fields(record)] + ["view"],
        [part.key for part in installed.view_parts],
        [type(part) for part in installed.fresh_parts(State())],
    ):
        assert len(names) == len(set(names)) > 5
