"""No work is lost without a question: to another window, to quitting, or to removing a run."""

import shutil
from dataclasses import replace

import pytest

from stereoviz.api.inputs import PairFiles
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.document import saving
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import (
    PendingDiscard,
    SaveConflict,
    autosave,
    confirm_and_open,
    is_unsaved,
    save_workspace,
    unused_name,
)
from stereoviz.workspace.editing.feature import FEATURE as EDITING
from stereoviz.workspace.editing.masks import clear_masks
from stereoviz.workspace.editing.rejection import restore_all
from stereoviz.workspace.editing.undo import redo, undo, undo_name
from stereoviz.workspace.features import FEATURES
from stereoviz.workspace.inputs.drop import drop_files
from stereoviz.workspace.inputs.images import edits_of
from stereoviz.workspace.learning.control import change_learn_settings, reset_learning, set_full_speed
from stereoviz.workspace.learning.feature import FEATURE as LEARNING
from stereoviz.workspace.learning.runs import remove_shown_run
from stereoviz.workspace.learning.state import LearningState
from tests.workspace.helpers import copy_small_workspace, learn, wait


@pytest.fixture
def stored(tmp_path):
    return copy_small_workspace(tmp_path)


@pytest.fixture
def opened():
    """Call it to open a file in a new workspace, which neither matches nor inspects."""
    workspaces = []

    def run(path, **options):
        workspaces.append(workspace := Workspace())
        workspace.install(
            [each if each in (EDITING, LEARNING) else replace(each, rules=()) for each in FEATURES]
        )
        open_workspace(workspace, path, **options)
        wait(workspace)
        set_full_speed(workspace, True)
        change_learn_settings(workspace, iterations=2, patches=4, held_out=4, rho=2.0)
        return workspace

    yield run
    assert all(workspace.close(60) for workspace in workspaces)


def save(workspace, path, **options):
    save_workspace(workspace, path, **options)
    wait(workspace)
    return not is_unsaved(workspace.state)


def runs_of(workspace):
    return {entry.number: entry.run for entry in workspace.state[LearningState].runs}


def test_a_save_never_silently_replaces_what_another_window_saved(opened, stored):
    first, second, continued = opened(stored), opened(stored), []
    restore_all(first)
    clear_masks(second)
    assert save(first, stored)
    theirs = stored.read_bytes()
    for spelling in (stored, stored.parent / ".." / "copy" / stored.name):
        second.put(SaveConflict())
        assert not save(second, spelling, then=continued.append)
        assert second.state[SaveConflict].path == spelling
    assert stored.read_bytes() == theirs and not continued and not list(stored.parent.glob(".*"))

    beside = unused_name(stored)
    assert save(second, beside)
    assert (beside.name, unused_name(beside).name) == ("room (2).stereoviz", "room (3).stereoviz")
    kept = [edits_of(opened(path).state) for path in (stored, beside)]
    assert [(len(each.rejected), len(each.left_strokes)) for each in kept] == [(0, 1), (1, 0)]


def test_a_file_that_was_damaged_is_replaced_only_on_request_and_a_deleted_one_at_once(opened, stored):
    workspace = opened(stored)
    restore_all(workspace)
    stored.write_text("notes")
    assert not save(workspace, stored) and save(workspace, stored, overwrite=True)
    clear_masks(workspace)
    stored.unlink()
    assert save(workspace, stored)


def test_a_window_does_not_conflict_with_its_own_cancelled_save(opened, stored):
    workspace, before = opened(stored), stored.read_bytes()
    restore_all(workspace)
    save_workspace(workspace, stored)
    thread = workspace._running[saving.SAVE].thread
    thread.begin()
    assert thread.join(60) and stored.read_bytes() != before
    clear_masks(workspace)
    assert save(workspace, stored)


@pytest.mark.parametrize("saved_meanwhile", [False, True])
def test_recovered_work_notices_a_save_since_the_crash(opened, stored, tmp_path, saved_meanwhile):
    crashed = opened(stored)
    restore_all(crashed)
    autosave(crashed, copy := tmp_path / "autosave.stereoviz")
    wait(crashed)
    if saved_meanwhile:
        clear_masks(other := opened(stored))
        assert save(other, stored)
    assert save(opened(copy, is_autosave=True), stored) != saved_meanwhile


def test_an_unsaved_run_holds_back_only_what_would_lose_it(opened, stored):
    workspace = opened(stored)
    files = PairFiles(*(stored.with_name(name) for name in ("left.jpg", "right.jpg", "pose.json")))
    confirm_and_open(workspace, files)
    wait(workspace)
    assert runs_of(workspace) and not is_unsaved(workspace.state)
    learn(workspace)
    assert is_unsaved(workspace.state)

    confirm_and_open(workspace, files)
    assert workspace.state[Activity].task("open") and workspace.state[PendingDiscard].command is None
    wait(workspace)
    assert len(runs_of(workspace)) == 2 and is_unsaved(workspace.state)
    drop_files(workspace, [shutil.copy(stored, stored.with_stem("other"))])
    assert workspace.state[PendingDiscard].command and not workspace.busy


def test_another_run_with_the_same_number_and_length_is_unsaved(opened, stored):
    workspace = opened(stored)
    remove_shown_run(workspace)
    assert len(learn(workspace).steps) == 2 and list(runs_of(workspace)) == [1]
    assert is_unsaved(workspace.state)


@pytest.mark.parametrize("remove", [remove_shown_run, reset_learning])
def test_removing_a_run_is_undone_in_order_with_the_edits(opened, stored, remove):
    workspace = opened(stored)
    run = learn(workspace)
    assert save(workspace, stored)
    remove(workspace)
    restore_all(workspace)
    undo(workspace)
    assert list(runs_of(workspace)) == [1] and undo_name(workspace.state) == "removing run 2"
    undo(workspace)
    assert runs_of(workspace)[2] is run and not is_unsaved(workspace.state)
    assert not workspace.state[LearningState].runs[1].out_of_date

    redo(workspace)
    change_learn_settings(workspace, rho=3.0)
    newer = learn(workspace)
    clear_masks(workspace)
    undo(workspace)
    undo(workspace)
    assert (runs_of(workspace)[2], runs_of(workspace)[3]) == (newer, run)
    assert all(entry.out_of_date for entry in workspace.state[LearningState].runs)
