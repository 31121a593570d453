"""The lens dialog and File > Export the pairs, by mouse and keys."""

import csv
import json

import numpy as np
import pycolmap
import pytest
import trimesh
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QPushButton

from stereoviz.gui.lenses.dialog import LensDialog
from stereoviz.gui.spheres.home import homes_of
from stereoviz.io.images.optics import PANORAMA, Optics
from stereoviz.io.images.photograph import read_image
from stereoviz.io.images.view import view_steps
from stereoviz.progress import finish
from stereoviz.workspace.lenses import LensQuestion
from stereoviz.workspace.matching import change_settings
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.showing import unfiltered_pairs
from tests.gui.hands import LEFT
from tests.photographs import CENTRE, MIRROR_HOLE, OPTIONS, RIM, SIDE, save_through


def asked(hands, *images):
    hands.drop(*images)
    dialog = hands.window.findChild(LensDialog)
    hands.wait(lambda: dialog.isVisible() and not hands.window.workspace.busy)
    return dialog


def name_file(hands, path):
    hands.name_file(path)
    hands.wait(lambda: not hands.window.workspace.busy)


def test_a_mirror_is_guessed_adjusted_and_opened(hands, settle, room, tmp_path):
    images = [
        save_through("mirror", getattr(room, side), tmp_path / f"{side}.jpg") for side in ("left", "right")
    ]
    dialog = asked(hands, *images)
    assert hands.state[Opened].pair is None
    assert dialog.lens.currentText() == "Mirror camera"
    assert [box.value() for box in dialog.circle] == pytest.approx([*CENTRE, MIRROR_HOLE, RIM], abs=1.5)

    first = dialog.sphere.image
    dialog.fov.setFocus()
    hands.type_into(dialog.fov, "200")
    settle()
    assert dialog.isVisible()
    assert dialog.sphere.image != first

    hands.type_into(dialog.circle[2], "500")
    settle()
    assert "must be less than the outer" in dialog.note.text()
    assert not dialog.open_button.isEnabled()
    hands.type_into(dialog.circle[2], "40")

    picture = dialog.photograph
    start, end = (picture.position(CENTRE[0] + radius, CENTRE[1]).toPoint() for radius in (RIM, 120))
    QTest.mousePress(picture, LEFT, pos=start)
    QTest.mouseMove(picture, end)
    QTest.mouseRelease(picture, LEFT, pos=end)
    settle()
    assert dialog.circle[3].value() == pytest.approx(120, abs=2)

    hands.click_on(dialog.open_button)
    hands.wait(lambda: hands.state[Opened].pair)
    view = hands.state[Opened].pair.left
    at_rim = view.camera.ray_from_pixel(np.add(CENTRE, (120, 0)))
    assert np.degrees(np.arccos(at_rim[2])) == pytest.approx(100, abs=2)
    assert not dialog.isVisible()
    assert "lens is known" not in hands.banner


def test_a_fisheye_beside_a_panorama_is_asked_for_and_calibrated(hands, room, room_files, tmp_path):
    focal, chain = RIM / np.radians(95), tmp_path / "camchain.yaml"
    camera = {"camera_model": "pinhole", "intrinsics": [focal, focal, *CENTRE], "resolution": [SIDE, SIDE]}
    camera |= {"distortion_model": "equidistant", "distortion_coeffs": [0] * 4}
    chain.write_text(f"cam0: {json.dumps(camera)}\n")
    (tmp_path / "left.png").write_bytes((room_files / "left.png").read_bytes())
    dialog = asked(hands, tmp_path / "left.png", save_through("fisheye", room.right, tmp_path / "right.jpg"))
    assert "right.jpg" in hands.read(dialog)
    assert dialog.lens.currentText() == "Fisheye"

    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert not dialog.isVisible()
    buttons = hands.window.findChildren(QPushButton)
    hands.click_on(next(each for each in buttons if each.text() == "Choose the lens…" and each.isVisible()))
    hands.wait(lambda: hands.state[LensQuestion].preview)

    hands.click_on(next(each for each in dialog.findChildren(QPushButton) if each.text() == "Browse…"))
    name_file(hands, chain)
    hands.click_on(dialog.open_button)
    hands.wait(lambda: hands.state[Opened].pair)
    opened = hands.state[Opened]
    assert opened.files.optics.calibration == (PANORAMA, chain)
    assert (opened.pair.left.share, opened.pair.right.camera.fx) == (1, focal)


@pytest.mark.parametrize("lens", OPTIONS)
def test_the_views_open_facing_the_image(room, tmp_path, lens):
    path = save_through(lens, room.left, tmp_path / "a.jpg")
    view = finish(view_steps(path, read_image(path), optics=Optics(lens=lens, fov_deg=OPTIONS[lens])))
    home, _ = homes_of(view, view)
    off_axis = np.degrees(np.arccos(home.ray[2]))
    assert 45 < off_axis < 100 if lens == "mirror" else off_axis < 2
    assert (home.zoom > 1.1) == (lens == "pinhole")


def test_the_pairs_are_exported_unless_out_of_date(matched, tmp_path):
    count = len(unfiltered_pairs(matched.state).rows)
    for item, name in (("CSV table", "a"), ("PLY point cloud", "a"), ("COLMAP model", "")):
        matched.choose(item)
        name_file(matched, tmp_path / name)
        assert "Wrote" in matched.banner
    with (tmp_path / "a.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == count > 50
    placed = sum(bool(row["depth"]) for row in rows)
    assert len(trimesh.load(tmp_path / "a.ply").vertices) == placed
    assert pycolmap.Reconstruction(tmp_path).num_points3D() == placed

    change_settings(matched.window.workspace, rho=2.0)
    matched.choose("CSV table")
    assert "out of date" in matched.banner
    assert not [each for each in matched.window.findChildren(QFileDialog) if each.isVisible()]
