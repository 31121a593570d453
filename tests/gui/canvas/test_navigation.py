import numpy as np
import pytest
from PySide6.QtCore import Qt

from stereoviz.geometry.rays import angle_between, random_rays, unit
from tests.gui.hands import face

AHEAD = np.array([0.0, 0.0, 1.0])
ASIDE = unit([0.4, -0.3, 1])


@pytest.mark.parametrize("view_mode", ["globe", "inside"])
def test_linked_spheres_follow_a_drag_through_the_pose(spheres, qtbot, view_mode):
    spheres.show(view_mode=view_mode)
    rotation = spheres.view.scene.pose.R
    start = spheres.where("left", AHEAD)
    gap = spheres.where("right", rotation @ AHEAD) - start
    with qtbot.assertNotEmitted(spheres.view.picked):
        spheres.drag(start, start + np.array([32, 20]))
    assert spheres.where("left", AHEAD) - start == pytest.approx([32, 20], abs=2)
    assert spheres.where("right", rotation @ ASIDE) - spheres.where("left", ASIDE) == pytest.approx(gap)


def test_unlinked_spheres_rotate_and_zoom_apart(spheres):
    spheres.show(linked=False)
    spheres.settle()
    ray = spheres.view.scene.pose.R @ ASIDE
    left, right = spheres.where("left", ASIDE), spheres.where("right", ray)
    spheres.drag(right, right - 30)
    spheres.scroll(right, 1)
    assert spheres.where("left", ASIDE) == pytest.approx(left)
    assert np.hypot(*(spheres.where("right", ray) - right)) > 20


@pytest.mark.parametrize("view_mode", ["globe", "inside", "flat", "3d"])
def test_the_wheel_zooms_about_the_pointer(spheres, view_mode):
    spheres.show(view_mode=view_mode, marks=spheres.marks(AHEAD))
    # A flat picture stays centred for as long as it is lower than its pane.
    ray = unit(ASIDE * (1, view_mode != "flat", 1))
    near = unit(ray + np.array([0.02, 0, 0]))
    point, neighbour = spheres.where("left", ray), spheres.where("left", near)
    for _ in range(8):
        spheres.scroll(point, 1)
    assert spheres.where("left", ray) == pytest.approx(point, abs=2)
    assert np.hypot(*(spheres.where("left", near) - point)) > 4 * np.hypot(*(neighbour - point))


def test_keys_rotate_zoom_and_reset_the_view(spheres, qtbot):
    home = spheres.where("left", AHEAD)
    for key in (Qt.Key.Key_Left, Qt.Key.Key_Up, Qt.Key.Key_Plus):
        before = spheres.where("left", AHEAD)
        qtbot.keyClick(spheres.view, key)
        assert np.hypot(*(spheres.where("left", AHEAD) - before)) > 3
    qtbot.keyClick(spheres.view, Qt.Key.Key_Home)
    spheres.settle()
    assert spheres.where("left", AHEAD) == pytest.approx(home)


def test_looking_at_a_correspondence_opens_its_circle_on_both_spheres_and_a_drag_rejoins_them(spheres):
    rotation = spheres.view.scene.pose.R
    centres = spheres.where("left", AHEAD), spheres.where("right", rotation @ AHEAD)
    correspondence = spheres.marks([0.2, 0.3, -1], depth=0.8)[0]
    spheres.view.look_at(correspondence.left.ray, correspondence.right.ray)
    spheres.settle()
    normal = np.cross(spheres.view.scene.pose.left_epipole, correspondence.left.ray)
    for side, towards in (("left", normal), ("right", rotation @ normal)):
        facing = getattr(spheres.view.navigation, side).frame[:, 2]
        # The circle's image is an ellipse, and this is the ratio of its axes.
        assert 0.3 < abs(facing @ towards) / np.linalg.norm(towards) < 0.5
        assert facing @ getattr(correspondence, side).ray > 0.9
    for _ in range(4):
        spheres.drag(centres[0], centres[0] + np.array([120, 0]))
    gap = spheres.where("right", rotation @ AHEAD) - spheres.where("left", AHEAD)
    assert gap == pytest.approx(centres[1] - centres[0], abs=2)


def test_hover_and_click_name_the_row_on_either_sphere(spheres):
    marks, hovered, picked = spheres.marks([AHEAD, ASIDE, -AHEAD]), [], []
    spheres.show(marks=marks)
    spheres.view.picked.connect(picked.append)
    for point in (spheres.where("left", AHEAD), spheres.where("right", marks.right.ray[1]), (3, 3)):
        spheres.move(point)
        hovered.append(spheres.view.pointer.row)
        spheres.click(point)
    assert hovered == picked == [0, 1, -1]


def test_fewer_marks_under_a_resting_pointer_end_the_hover(spheres):
    marks = spheres.marks([AHEAD, ASIDE])
    spheres.show(marks=marks)
    spheres.move(spheres.where("left", ASIDE))
    assert spheres.view.pointer.row == 1
    spheres.show(marks=marks[:1])
    assert spheres.view.pointer.row == -1


def test_crowded_marks_are_thinned_until_zoomed_into(spheres):
    marks = spheres.marks(random_rays(np.random.default_rng(0), 20_000), alpha=60, beta=40)
    spheres.show(marks=marks)
    assert 0.005 < len(spheres.lit(1)) / (720 * 400) < 0.08
    picked = []
    spheres.view.picked.connect(picked.append)
    face(spheres.view, marks.left.ray[-1])
    centre = spheres.where("left", marks.left.ray[-1])
    spheres.click(centre)
    spheres.scroll(centre, 20)
    spheres.click(centre)
    assert picked[0] != picked[1] == len(marks) - 1


def test_the_brush_paints_an_unbroken_stroke_and_the_right_button_rotates(spheres, qtbot):
    spheres.show(tool="paint", brush_radius=0.03)
    start, end = spheres.where("left", AHEAD), spheres.where("left", ASIDE)
    with qtbot.waitSignal(spheres.view.painted) as painted:
        spheres.drag(start, end)
    side, rays = painted.args
    assert side == "left"
    assert angle_between(rays[[0, -1]], np.array([AHEAD, ASIDE])).max() < 0.02
    assert angle_between(rays[:-1], rays[1:]).max() < 0.011
    assert spheres.where("left", AHEAD) == pytest.approx(start)
    with qtbot.assertNotEmitted(spheres.view.painted):
        spheres.drag(start, end, Qt.MouseButton.RightButton)
    assert spheres.where("left", AHEAD)[0] > start[0] + 20
