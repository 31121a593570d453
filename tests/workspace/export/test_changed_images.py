"""An image that changes on disk invalidates the exports that name it, and a pose estimated from it."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from stereoviz.api.inputs import PairFiles
from stereoviz.geometry.pose import pose_difference
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.workspace import Activity
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import is_unsaved, save_workspace, saved_path
from stereoviz.workspace.editing.rejection import restore_all
from stereoviz.workspace.export.correspondences import export_correspondences, save_correspondences
from stereoviz.workspace.inputs.images import edits_of, open_files
from stereoviz.workspace.matching.display import shown_is_out_of_date
from stereoviz.workspace.pose.state import POSE_CHECK, PoseState, pose_fit, pose_in_use
from tests.workspace.helpers import copy_small_workspace


def test_exports_wait_until_a_resized_image_is_read_again(workspace, run_until, tmp_path):
    open_workspace(workspace, stored := copy_small_workspace(tmp_path))
    run_until()
    restore_all(workspace)
    Image.open(image := stored.with_name("right.jpg")).resize((400, 200)).save(image, quality=95)
    (out := tmp_path / "out").mkdir()
    for kind in ("ply", "csv", "pto", "colmap"):
        export_correspondences(workspace, kind, out / f"a.{kind}")
    save_correspondences(workspace, out / "pairs.json")
    run_until()
    assert [path.name for path in out.iterdir()] == ["a.ply"]
    refusal = next(each for each in workspace.state[Messages].items if each.error)
    assert "right.jpg has changed" in refusal.text

    refusal.button.command(workspace)
    run_until()
    edits = edits_of(workspace.state)
    assert edits.added and edits.left_strokes and not edits.rejected
    assert is_unsaved(workspace.state) and saved_path(workspace.state) == stored
    assert shown_is_out_of_date(workspace.state)
    workspace.state[Messages].items[-1].button.command(workspace)
    run_until()
    save_correspondences(workspace, out / "pairs.json")
    run_until()
    assert json.loads((out / "pairs.json").read_bytes())["cameras"]["right"]["width"] == 400


def test_an_estimated_pose_follows_an_image_that_changed_since_the_save(
    workspace, run_until, room, room_files, tmp_path
):
    folder = shutil.copytree(room_files, tmp_path / "room")
    open_files(workspace, PairFiles(folder / "left.png", folder / "right.png", baseline=0.3))
    run_until(lambda: pose_in_use(workspace.state))
    save_workspace(workspace, folder / "room.stereoviz")
    run_until(lambda: saved_path(workspace.state))
    # Rolling a panorama by 16 of its 512 columns rotates its camera by 11.25°.
    Image.fromarray(np.roll(room.right.image.colour, 16, axis=1)).save(folder / "right.png")
    before = pose_in_use(workspace.state)
    open_workspace(workspace, folder / "room.stereoviz")
    run_until(lambda: pose_in_use(workspace.state) is not before and workspace.state[PoseState].support)
    after = pose_in_use(workspace.state)
    assert np.degrees(pose_difference(after, room.pose)[0]) == pytest.approx(11.25, abs=0.2)
    assert after.baseline == pytest.approx(0.3)


def test_a_given_pose_is_checked_against_an_image_that_changed(workspace, run_until, tmp_path):
    stored = copy_small_workspace(tmp_path)
    image = stored.with_name("right.jpg")
    Image.fromarray(np.roll(np.asarray(Image.open(image)), 20, axis=1)).save(image, quality=95)
    open_workspace(workspace, stored)
    run_until(lambda: saved_path(workspace.state))
    assert workspace.state[Activity].task(POSE_CHECK) and pose_fit(workspace.state) == "unknown"
