"""The lens dialog, by mouse and keys."""

import json

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from stereoviz.gui.inputs.lens_dialog import LensDialog
from stereoviz.gui.shell.first_frame import initial_views_of
from stereoviz.io.images.optics import PANORAMA, Optics
from stereoviz.io.images.photograph import read_image
from stereoviz.io.images.view import view_steps
from stereoviz.progress import finish
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.inputs.lens import LensPrompt
from tests.gui.hands import LEFT
from tests.photographs import CENTRE, CIRCLE_RADIUS, MIRROR_HOLE, OPTIONS, SIDE, save_through


def asked(hands, *images):
    hands.drop(*images)
    dialog = hands.window.findChild(LensDialog)
    hands.wait(lambda: dialog.isVisible() and not hands.window.workspace.busy)
    return dialog


def test_a_mirror_is_guessed_adjusted_and_opened(hands, settle, room, tmp_path):
    images = [
        save_through("mirror", getattr(room, side), tmp_path / f"{side}.jpg") for side in ("left", "right")
    ]
    dialog = asked(hands, *images)
    assert hands.state[Inputs].image_pair is None
    assert dialog.lens.currentText() == "Mirror camera"
    assert [box.value() for box in dialog.circle] == pytest.approx(
        [*CENTRE, MIRROR_HOLE, CIRCLE_RADIUS], abs=1.5
    )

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
    start, end = (
        picture.position(CENTRE[0] + radius, CENTRE[1]).toPoint() for radius in (CIRCLE_RADIUS, 120)
    )
    QTest.mousePress(picture, LEFT, pos=start)
    QTest.mouseMove(picture, end)
    QTest.mouseRelease(picture, LEFT, pos=end)
    settle()
    assert dialog.circle[3].value() == pytest.approx(120, abs=2)

    hands.click_on(dialog.open_button)
    hands.wait(lambda: hands.state[Inputs].image_pair)
    view = hands.state[Inputs].image_pair.left
    at_border = view.camera.ray_from_pixel(np.add(CENTRE, (120, 0)))
    assert np.degrees(np.arccos(at_border[2])) == pytest.approx(100, abs=2)
    assert not dialog.isVisible()
    assert "lens is known" not in hands.banner


def test_a_fisheye_beside_a_panorama_is_asked_for_and_calibrated(hands, room, room_files, tmp_path):
    focal, chain = CIRCLE_RADIUS / np.radians(95), tmp_path / "camchain.yaml"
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
    hands.wait(lambda: hands.state[LensPrompt].preview)

    hands.click_on(next(each for each in dialog.findChildren(QPushButton) if each.text() == "Browse…"))
    hands.name_file(chain)
    hands.wait(lambda: not hands.window.workspace.busy)
    hands.click_on(dialog.open_button)
    hands.wait(lambda: hands.state[Inputs].image_pair)
    opened = hands.state[Inputs]
    assert opened.files.optics.calibration == (PANORAMA, chain)
    assert (opened.image_pair.left.share, opened.image_pair.right.camera.fx) == (1, focal)


@pytest.mark.parametrize("lens", OPTIONS)
def test_the_views_open_facing_the_image(room, tmp_path, lens):
    path = save_through(lens, room.left, tmp_path / "a.jpg")
    view = finish(view_steps(path, read_image(path), optics=Optics(lens=lens, fov_deg=OPTIONS[lens])))
    initial, _ = initial_views_of(view, view)
    off_axis = np.degrees(np.arccos(initial.ray[2]))
    assert 45 < off_axis < 100 if lens == "mirror" else off_axis < 2
    assert (initial.zoom > 1.1) == (lens == "pinhole")
