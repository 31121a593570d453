import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication

from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.gui.shell.status import summary_line
from stereoviz.io.results.pose import parse_pose
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.pose.state import PoseState, pose_in_use
from tests.pose.scenes import poster_pair
from tests.workspace.helpers import show_image_pair


@pytest.fixture
def panel(hands):
    hands.show_tab("Pose")
    return hands.window.docks["Pose"].widget()


def test_an_inverted_pose_is_fixed_from_its_warning_and_compared_with_an_estimate(hands, panel, room):
    show_image_pair(hands.window.workspace, room.with_pose(room.pose.inverse()))
    hands.wait(lambda: "its inverse fits" in hands.banner)
    hands.click("Use the inverse")
    assert np.allclose(pose_in_use(hands.state).matrix, room.pose.matrix) and not hands.banner

    panel.method.setCurrentText("SIFT")
    hands.click("Estimate")
    hands.wait(lambda: hands.state[PoseState].support)
    rotation, _ = np.degrees(pose_difference(pose_in_use(hands.state), room.pose))
    for text in (
        "estimated (sift)",
        f"{hands.state[PoseState].support.inliers:,} of",
        f"{rotation:.2f}° in rotation",
    ):
        assert text in hands.read(panel)
    hands.click("Use the given pose")
    assert np.allclose(pose_in_use(hands.state).matrix, room.pose.matrix)


def test_the_spheres_follow_an_edit_and_only_apply_changes_the_pose(hands, panel, room):
    show_image_pair(hands.window.workspace, room)
    spheres, editor = hands.window.canvas.spheres, panel.editor
    hands.type_into(editor.translation[1], "0.5")
    assert spheres.scene.pose.t == pytest.approx([room.pose.t[0], 0.5, room.pose.t[2]])
    assert pose_in_use(hands.state) is room.pose
    hands.click("Revert")
    assert spheres.scene.pose is room.pose

    editor.matrix.setPlainText("2 0 0 1\n0 1 0 0\n0 0 1 0")
    assert "not a rotation" in hands.read(editor) and not editor.apply.isEnabled()
    editor.matrix.setPlainText("0 0 1 2\n0 1 0 0\n-1 0 0 0")
    assert [box.value() for box in editor.rotation] == [0, 90, 0]
    hands.type_into(editor.rotation[1], "0")
    hands.click("Apply")
    assert np.allclose(pose_in_use(hands.state).matrix[:3], np.column_stack([np.eye(3), [2, 0, 0]]))


def test_an_edited_matrix_keeps_its_unit_and_a_pasted_one_has_its_own(hands, panel, room):
    show_image_pair(hands.window.workspace, room.with_pose(Pose(np.eye(3), [0.6, 0, 0.8])))
    for t, unit in (((0.7, 0, 0.8), "baselines"), ((0.3, 0.1, 0.2), "metres")):
        panel.editor.matrix.setPlainText("1 0 0 {}\n0 1 0 {}\n0 0 1 {}".format(*t))
        assert hands.state[PoseState].preview.unit == unit


def test_baseline_swap_and_copy(hands, panel, room):
    show_image_pair(hands.window.workspace, room)
    hands.type_into(panel.baseline, "0,9")
    hands.click("Swap left, right")
    assert (
        hands.window.canvas.spheres.scene.left
        is room.right.image
        is hands.state[Inputs].image_pair.left.image
    )
    hands.click("Copy")
    text = QGuiApplication.clipboard().text()
    assert "right_from_left" in text and "metres" in text
    assert np.allclose(parse_pose(text).matrix, room.pose.with_baseline(0.9).inverse().matrix, atol=1e-8)


def test_rival_poses_can_be_tried_and_their_results_are_unconfirmed(hands, panel):
    show_image_pair(hands.window.workspace, poster_pair())
    hands.wait(lambda: "is ambiguous" in hands.banner)
    rivals = hands.state[PoseState].rivals
    assert pose_in_use(hands.state) is None and panel.rivals.count() == len(rivals) > 1
    hands.click("Try the best")
    assert pose_in_use(hands.state) is rivals[0] and "do not confirm" in hands.banner
    hands.wait(lambda: "unconfirmed correspondences" in summary_line(hands.state))
    hands.click(f"Try pose 2 of {len(rivals)}")
    assert pose_in_use(hands.state) is rivals[1] and panel.rivals.currentIndex() == 1
    hands.type_into(panel.editor.translation[1], "0.5")
    hands.click("Apply")
    assert "do not confirm" not in hands.banner and "unconfirmed" not in summary_line(hands.state)
