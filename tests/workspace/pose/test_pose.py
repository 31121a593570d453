import numpy as np
import pytest

from stereoviz.api.inputs import PairFiles
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.io.results.pose import read_pose
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.workspace import Activity
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.matching.display import shown_correspondences
from stereoviz.workspace.pose.auto_mask import found_mask, toggle_auto_mask
from stereoviz.workspace.pose.commands import (
    apply_preview,
    estimate_pose,
    load_pose,
    preview_pose,
    save_pose,
    set_baseline,
    swap_sides,
    use_given_pose,
)
from stereoviz.workspace.pose.feature import DOCUMENT
from stereoviz.workspace.pose.state import POSE, POSE_FILE, PoseState, displayed_pose, pose_in_use
from tests.pose.scenes import posed_scene
from tests.workspace.helpers import show_image_pair


def degrees_off(workspace, expected):
    return np.degrees(max(pose_difference(pose_in_use(workspace.state), expected)))


def test_a_missing_pose_is_estimated_with_a_notice(workspace, run_until, room):
    show_image_pair(workspace, room.with_pose(None))
    run_until(lambda: pose_in_use(workspace.state))
    assert degrees_off(workspace, room.pose) < 1
    assert "was estimated" in workspace.state[Messages].items[0].text
    support = workspace.state[PoseState].support
    swap_sides(workspace)
    assert workspace.state[Inputs].image_pair.left is room.right
    assert degrees_off(workspace, room.pose.inverse()) < 1
    assert workspace.state[PoseState].support == support


def test_an_estimate_takes_the_given_length_and_the_given_pose_can_come_back(workspace, run_until, room):
    show_image_pair(workspace, room)
    estimate_pose(workspace, "sift")
    run_until(lambda: workspace.state[PoseState].support)
    assert pose_in_use(workspace.state).baseline == pytest.approx(0.3)
    use_given_pose(workspace)
    assert pose_in_use(workspace.state) is room.pose and workspace.state[PoseState].support is None


def test_a_typed_pose_is_not_overwritten_by_an_estimate_under_way(workspace, room):
    show_image_pair(workspace, room.with_pose(None))
    preview_pose(workspace, room.pose)
    assert (displayed_pose(workspace.state), pose_in_use(workspace.state)) == (room.pose, None)
    apply_preview(workspace)
    assert workspace.state[Activity].task(POSE) is None
    assert np.array_equal(pose_in_use(workspace.state).matrix, room.pose.matrix)


def test_a_typed_direction_still_gives_depths_in_baselines(workspace, room):
    show_image_pair(workspace, room)
    preview_pose(workspace, Pose(np.eye(3), [3, 0, 4], "baselines"))
    apply_preview(workspace)
    assert pose_in_use(workspace.state).t == pytest.approx([0.6, 0, 0.8])


def test_the_baseline_scales_the_depths(matched, run_until):
    def median_depth():
        run_until()
        return np.median(shown_correspondences(matched.state).correspondences.depth)

    metres = median_depth()
    set_baseline(matched, 0.6)
    assert median_depth() == pytest.approx(2 * metres, rel=0.01)
    set_baseline(matched, None)
    assert median_depth() == pytest.approx(metres / 0.3, rel=0.01)


@pytest.fixture
def load(workspace, run_until):
    def load(path):
        load_pose(workspace, path)
        run_until(lambda: not workspace.state[Activity].task(POSE_FILE))

    return load


def test_a_saved_pose_loads_and_a_bad_file_changes_nothing(workspace, load, room, tmp_path):
    show_image_pair(workspace, room)
    save_pose(workspace, tmp_path / "saved.json")
    assert np.allclose(read_pose(tmp_path / "saved.json").matrix, room.pose.matrix)
    (tmp_path / "bad.json").write_text('{"R": [[2, 0, 0], [0, 1, 0], [0, 0, 1]], "t": [1, 0, 0]}')
    load(tmp_path / "bad.json")
    assert pose_in_use(workspace.state) is room.pose
    assert "bad.json: R is not a rotation" in workspace.state[Messages].items[-1].text
    load(tmp_path / "saved.json")
    assert (workspace.state[PoseState].source, workspace.state[Messages].items) == ("from saved.json", ())


def test_a_project_gives_the_pose_of_swapped_sides(workspace, load, room, tmp_path):
    (tmp_path / "cameras.txt").write_text("1 PINHOLE 640 480 500 500 320 240\n")
    (tmp_path / "images.txt").write_text("1 1 0 0 0 0 0 0 1 a.png\n\n2 1 0 0 0 -2 0 0 1 b.png\n\n")
    show_image_pair(workspace, room, PairFiles(tmp_path / "a.png", tmp_path / "b.png"))
    for side in (1, -1):
        load(tmp_path / "images.txt")
        assert pose_in_use(workspace.state).left_epipole == pytest.approx([side, 0, 0])
        swap_sides(workspace)


def test_switching_the_automatic_mask_off_matches_the_clouds(workspace, run_until):
    def overhead():
        run_until()
        return np.sum(shown_correspondences(workspace.state).correspondences.left.ray[:, 1] < -0.7)

    show_image_pair(workspace, posed_scene("along-wind")[0])
    assert overhead() == 0
    assert all(len(rays) and (rays[..., 1] < 0).all() for rays in found_mask(workspace.state).outlines)
    (notice,) = workspace.state[Messages].items
    assert "the sky" in notice.text
    notice.button.command(workspace)
    assert overhead() > 10 and found_mask(workspace.state) is None


def test_the_switch_and_an_unconfirmed_pose_are_saved(workspace, room):
    show_image_pair(workspace, room)
    toggle_auto_mask(workspace)
    workspace.update(PoseState, unconfirmed=True)
    saved = DOCUMENT.save(workspace.state)
    assert not DOCUMENT.restore_inputs(saved, Inputs(None, room)).image_pair.auto_mask
    show_image_pair(workspace, room)
    assert not workspace.state[Messages].items
    workspace.put(*DOCUMENT.load(saved, workspace.state, False))
    assert "do not confirm" in workspace.state[Messages].items[0].text
