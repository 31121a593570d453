"""Masks, edits and poses last while browsing a data set, and in its workspace file."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from stereoviz.cli.app import run
from stereoviz.matching.edits import Rejection
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.dataset.browser import DataSetBrowser, browse_dataset, open_views, shown_views
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import PendingDiscard, is_unsaved, save_workspace, saved_path
from stereoviz.workspace.editing.feature import FEATURE as EDITING
from stereoviz.workspace.editing.masks import Brush, clear_masks, paint
from stereoviz.workspace.editing.rejection import change_edits
from stereoviz.workspace.editing.undo import redo, undo, undo_name
from stereoviz.workspace.features import FEATURES
from stereoviz.workspace.inputs.images import Inputs, edits_of
from stereoviz.workspace.pose.auto_mask import toggle_auto_mask, uses_auto_mask
from stereoviz.workspace.pose.commands import save_pose, set_baseline, swap_sides
from stereoviz.workspace.pose.state import pose_in_use
from tests.workspace.helpers import wait

AHEAD, EAST = np.array([0.0, 0.0, 1.0]), np.array([1.0, 0.0, 0.0])


def new_workspace():
    """It neither matches nor checks poses."""
    workspace = Workspace()
    workspace.install([each if each is EDITING else replace(each, rules=()) for each in FEATURES])
    return workspace


def go(workspace, left, right):
    open_views(workspace, left, right)
    wait(workspace)
    assert shown_views(workspace.state) == (left, right)


@pytest.fixture
def folder(dataset_file, tmp_path):
    return shutil.copytree(dataset_file.parent, tmp_path / "set")


@pytest.fixture
def edited(folder):
    """Views 0 and 1 have a rejection and a baseline, view 1 has a mask, and views 0 and 2 are open."""
    workspace = new_workspace()
    browse_dataset(workspace, folder)
    wait(workspace)
    go(workspace, 1, 2)
    go(workspace, 0, 1)
    assert not is_unsaved(workspace.state)
    workspace.put(Brush(both=False))
    paint(workspace, "right", AHEAD[None])
    change_edits(workspace, rejected=(Rejection(AHEAD, EAST, 0.01),))
    set_baseline(workspace, 2.5)
    swap_sides(workspace)
    go(workspace, 0, 2)
    return workspace


def is_masked(workspace):
    image_pair = workspace.state[Inputs].image_pair
    masks = (view.image.valid for view in (image_pair.left, image_pair.right))
    return [valid is not None and not valid[len(valid) // 2, len(valid)] for valid in masks]


def assert_work_is_kept(workspace):
    dataset = workspace.state[DataSetBrowser].dataset
    go(workspace, 1, 2)
    assert is_masked(workspace) == [True, False] and not edits_of(workspace.state).rejected
    assert pose_in_use(workspace.state).baseline == pytest.approx(dataset.given_pose(1, 2).baseline)
    for views, left_ray in (((0, 1), AHEAD), ((1, 0), EAST)):
        go(workspace, *views)
        (rejection,) = edits_of(workspace.state).rejected
        assert is_masked(workspace) == [view == 1 for view in views] and (rejection.left == left_ray).all()
        given = dataset.given_pose(*views)
        assert pose_in_use(workspace.state).t == pytest.approx(2.5 * given.t / given.baseline)


def saved_and_reopened(workspace, folder, change):
    save_workspace(workspace, folder / "work.stereoviz")
    wait(workspace)
    change(moved := folder.rename(folder.with_name("moved")))
    open_workspace(other := new_workspace(), moved / "work.stereoviz")
    wait(other)
    return other


def test_masks_follow_their_photograph_and_edits_their_image_pair(edited):
    assert is_masked(edited) == [False, False] and not edits_of(edited.state).rejected
    assert is_unsaved(edited.state) and not undo_name(edited.state)
    assert_work_is_kept(edited)
    go(edited, 2, 1)
    clear_masks(edited)
    go(edited, 0, 1)
    assert is_masked(edited) == [False, False] and edited.state[PendingDiscard].command is None


def test_a_moved_workspace_reopens_its_data_set_with_all_the_work(edited, folder):
    workspace = saved_and_reopened(edited, folder, lambda moved: None)
    assert shown_views(workspace.state) == (0, 2) and not workspace.state[Messages].items
    assert_work_is_kept(workspace)
    assert not is_unsaved(workspace.state) and saved_path(workspace.state).name == "work.stereoviz"
    clear_masks(workspace)
    go(workspace, 0, 2)
    assert is_unsaved(workspace.state)


def test_a_command_does_not_replace_work_in_image_pairs_that_are_not_open(edited, folder, capsys):
    save_workspace(edited, stored := folder / "work.stereoviz")
    wait(edited)
    assert (
        run(["match", *(str(folder / "views" / f"0{view}.png") for view in (0, 2)), "-o", str(stored)]) == 2
    )
    assert "holds edits" in " ".join(capsys.readouterr().err.split())


def test_the_work_waits_for_a_data_set_file_that_was_renamed(edited, folder):
    workspace = saved_and_reopened(
        edited, folder, lambda moved: (moved / "dataset.json").rename(moved / "b.json")
    )
    assert "work in it is kept" in workspace.state[Messages].items[0].text
    browse_dataset(workspace, folder.with_name("moved") / "b.json")
    wait(workspace)
    assert_work_is_kept(workspace)


def test_a_stored_pose_gives_way_when_the_data_set_changes_its_own(edited, folder):
    def move_a_camera(moved):
        content = json.loads((moved / "dataset.json").read_text())
        content["views"][1]["t"][0] += 0.05
        (moved / "dataset.json").write_text(json.dumps(content))
        Image.open(moved / "views" / "01.png").reduce(2).save(moved / "views" / "01.png")

    workspace = saved_and_reopened(edited, folder, move_a_camera)
    go(workspace, 0, 1)
    assert pose_in_use(workspace.state).t == pytest.approx(
        workspace.state[DataSetBrowser].dataset.given_pose(0, 1).t
    )
    assert "no longer used" in workspace.state[Messages].items[-1].text
    assert is_masked(workspace) == [False, True] and edits_of(workspace.state).rejected


def test_another_data_set_asks_first_and_starts_clean(edited, dataset_file):
    browse_dataset(edited, dataset_file)
    wait(edited)
    edited.state[PendingDiscard].command(edited)
    wait(edited)
    assert is_masked(edited) == [False, False] and not is_unsaved(edited.state)


def test_switching_the_automatic_mask_off_is_unsaved_work_that_lasts_while_browsing(edited, folder):
    save_workspace(edited, folder / "work.stereoviz")
    wait(edited)
    toggle_auto_mask(edited)
    assert is_unsaved(edited.state)
    undo(edited)
    assert uses_auto_mask(edited.state) and not is_unsaved(edited.state)
    redo(edited)
    go(edited, 1, 2)
    assert uses_auto_mask(edited.state) and is_unsaved(edited.state)
    go(edited, 0, 2)
    assert not uses_auto_mask(edited.state)


@pytest.mark.parametrize("name", ["dataset.json", "views/01.png"])
def test_no_output_replaces_a_file_of_the_data_set(edited, folder, name):
    before = (folder / name).read_bytes()
    save_pose(edited, folder / name)
    assert (folder / name).read_bytes() == before
    assert "is one of the inputs" in edited.state[Messages].items[-1].text
