import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from stereoviz.geometry.rays import angle_between
from stereoviz.gui.editing.tool_strip import ToolStrip
from stereoviz.sphere.ground_truth import ground_truth_error
from stereoviz.workspace.inputs.images import Inputs, edits_of
from stereoviz.workspace.matching.display import count_of, shown_correspondences
from stereoviz.workspace.matching.selection import selected_correspondence
from stereoviz.workspace.pose.state import PoseState, pose_in_use
from stereoviz.workspace.views.tools import active_tool
from tests.gui.hands import LEFT, face, screen_position


def click_ray(hands, side, ray):
    spheres = hands.window.canvas.spheres
    hands.wait(lambda: spheres.settled)
    hands.click_on(spheres, screen_position(spheres, side, ray).toPoint())


def test_adding_rejecting_masking_and_estimating_with_mouse_and_keys(matched, settle, room):
    hands, window = matched, matched.window
    strip, spheres = window.findChild(ToolStrip), window.canvas.spheres
    correspondences, count = (
        shown_correspondences(hands.state).correspondences,
        count_of(hands.state, "verified"),
    )
    ray = correspondences.left.ray[np.argmax(correspondences.ncc * (correspondences.left.ray[:, 2] > 0.8))]
    hands.press("A")
    click_ray(hands, "left", ray)
    settle()
    left, right = edits_of(hands.state).added_rays
    assert angle_between(left, ray) < 0.02 and ground_truth_error(room, left, right) < 0.01
    assert "1 added" in hands.status and "Added" in strip.instructions.text()
    hands.wait(lambda: spheres.settled)
    hands.click_on(spheres, screen_position(spheres, "right", right[0]).toPoint() + QPoint(50, 0))
    settle()
    assert angle_between(edits_of(hands.state).added_rays[1], right).tolist() > [0.1]
    hands.press("Esc")
    assert (
        active_tool(hands.state) == "select"
        and selected_correspondence(hands.state)
        and not strip.isVisible()
    )
    hands.press("Delete")
    assert not edits_of(hands.state).added

    hands.press("N")
    for keys, expected in (("Delete", count - 1), ("Ctrl+Z", count), ("Ctrl+Y", count - 1)):
        hands.press(keys)
        assert count_of(hands.state, "verified") == expected
    hands.choose("Restore all correspondences")
    assert count_of(hands.state, "verified") == count

    hands.press("M")
    face(spheres, np.array([0.0, 0.0, 1.0]))
    QTest.keyClick(strip.fill, Qt.Key.Key_Down)
    start, end = (screen_position(spheres, "left", np.array([x, 0, 0.8])).toPoint() for x in (-0.6, 0.6))

    def drag():
        QTest.mousePress(window.windowHandle(), LEFT, pos=spheres.mapTo(window, start))
        QTest.mouseMove(window.windowHandle(), spheres.mapTo(window, end))
        QTest.mouseRelease(window.windowHandle(), LEFT, pos=spheres.mapTo(window, end))

    drag()
    valid = hands.state[Inputs].image_pair.left.image.valid
    assert not valid[:256, 420:600].any() and valid[300:].all() and valid[:, :300].all()
    assert hands.state[Inputs].image_pair.right.image.valid is not None
    hands.click("Estimate the pose")
    hands.wait(lambda: hands.state[PoseState].support)
    assert "differs from the previous one" in hands.banner
    hands.press("Ctrl+Z")
    assert pose_in_use(hands.state) is room.pose
    hands.press("Shift+M")
    drag()
    assert hands.state[Inputs].image_pair.left.image.valid is None
