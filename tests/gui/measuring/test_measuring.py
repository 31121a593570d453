"""Depth, the 3D view and measuring, under real mouse and key events."""

import numpy as np
import pytest
import trimesh
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from stereoviz.geometry.rays import ray_from_lonlat
from stereoviz.gui.measuring.strip import MeasureStrip
from stereoviz.gui.views.strip_3d import Strip3D
from stereoviz.sphere.ground_truth import range_along
from stereoviz.workspace.measuring.commands import measure_at
from stereoviz.workspace.measuring.lengths import shown_lengths
from stereoviz.workspace.pose.commands import set_baseline
from tests.gui.hands import face, screen_position

RAYS = ray_from_lonlat([-0.9, 0.9], -0.9)


def test_reading_a_depth_measuring_in_two_views_and_exporting_the_mesh(matched, settle, room, tmp_path):
    hands, spheres = matched, matched.window.canvas.spheres
    points = RAYS * range_along(room.left.ranges, RAYS)[:, None]
    truth = np.linalg.norm(points[0] - points[1])
    hands.press("Shift+5")
    settle()
    assert spheres.scene.legend.title.startswith("Depth (m)") and spheres.scene.marks is None
    read = float(spheres.scene.readout("left", RAYS[0]).split()[0])
    assert read == pytest.approx(np.linalg.norm(points[0]), rel=0.05)

    hands.press("d")
    face(spheres, RAYS[0])
    hands.click_on(spheres, screen_position(spheres, "left", RAYS[0]).toPoint())
    hands.press("4")
    hands.wait(lambda: spheres.settled and spheres.height() < hands.window.canvas.height() - 50)
    hands.click_on(spheres, screen_position(spheres, "left", points[1]).toPoint())
    settle()
    (ruler,) = spheres.scene.rulers
    assert float(ruler.label.split(" ± ")[0]) == pytest.approx(truth, rel=0.05)

    hands.type_into(hands.window.findChild(MeasureStrip).true_length, f"{2 * truth:.3f}")
    assert spheres.scene.pose.baseline == pytest.approx(0.6, rel=0.05)
    QTest.keyClick(hands.window.findChild(Strip3D).slider, Qt.Key.Key_End)
    hands.wait(lambda: spheres.settled)
    assert spheres.composer.eye.position == pytest.approx(spheres.scene.pose.centre)

    hands.choose("Textured mesh")
    hands.name_file(tmp_path / "room.glb")
    settle()
    (mesh,) = trimesh.load(tmp_path / "room.glb").geometry.values()
    assert np.linalg.norm(mesh.vertices * (1, -1, -1) - 2 * points[0], axis=1).min() < 0.25
    hands.press("Ctrl+Z")
    hands.press("Ctrl+Z")
    assert spheres.scene.rulers == () and spheres.scene.pose.baseline == pytest.approx(0.3)


def test_a_length_that_is_asked_for_can_be_typed_at_once(matched, settle):
    hands, workspace = matched, matched.window.workspace
    set_baseline(workspace, None)
    hands.press("d")
    settle()
    for ray in RAYS:
        measure_at(workspace, "left", ray)
    settle()
    # The window's keys still work until a number is begun.
    hands.press("Ctrl+Z")
    assert not shown_lengths(hands.state)
    hands.press("Ctrl+Y")
    settle()
    for key in ("2", ".", "0", "3", "Return"):
        hands.press(key)
    (length,) = shown_lengths(hands.state).values()
    assert length.value == pytest.approx(2.03) and hands.window.canvas.spheres.scene.view_mode == "globe"
