"""Photographs with an EXIF focal length open with no question, and fill their panes in the flat view."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image
from PySide6.QtWidgets import QDialog

from stereoviz.api.inputs import PairFiles
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import ray_from_lonlat
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.export.flat_view import flat_figure
from stereoviz.gui.inputs.open_dialog import OpenDialog
from stereoviz.progress import finish
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.inputs.lens_preview import preview_steps
from stereoviz.workspace.pose import commands
from stereoviz.workspace.views.options import DisplayOptions

RED, BLUE = (200, 0, 0), (0, 0, 200)


@pytest.fixture(autouse=True)
def no_pose_is_estimated(monkeypatch):
    monkeypatch.setattr(commands, "estimate_pose", lambda workspace: None)


def photographs(folder, millimetres=36, size=(120, 80), mpo=False):
    """A red left view and a blue right one. At 36 mm, a 3:2 frame's focal length is its width."""
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "Camera"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = millimetres
    left, right = (Image.new("RGB", size, colour) for colour in (RED, BLUE))
    if mpo:
        left.save(folder / "pair.mpo", save_all=True, append_images=[right], exif=exif)
        return [folder / "pair.mpo"]
    left.save(folder / "a.jpg", exif=exif)
    right.save(folder / "b.jpg", exif=exif)
    return [folder / "a.jpg", folder / "b.jpg"]


@pytest.mark.parametrize(("mpo", "way"), [(False, "drop"), (True, "drop"), (True, "dialog")])
def test_they_open_with_no_question(hands, settle, tmp_path, mpo, way):
    paths = photographs(tmp_path, mpo=mpo)
    if way == "drop":
        hands.drop(*paths)
    else:
        hands.click("Open")
        dialog = hands.window.findChild(OpenDialog)
        dialog.boxes["left"].setText(str(paths[0]))
        hands.click_on(next(each for each in dialog.buttons.buttons() if each.text() == "Open"))
    settle()
    assert not [each for each in hands.window.findChildren(QDialog) if each.isVisible()]
    image_pair = hands.state[Inputs].image_pair
    for view, colour in ((image_pair.left, RED), (image_pair.right, BLUE)):
        assert view.camera.fx == pytest.approx(120)
        assert view.image.colour_at(np.array([[0.0, 0, 1]]))[0].tolist() == pytest.approx(colour, abs=3)


def test_the_lens_dialog_starts_from_the_exif_focal_length(tmp_path):
    preview = finish(preview_steps(PairFiles(*photographs(tmp_path)), None, guess=True))
    assert preview.optics.fov_deg == pytest.approx(np.degrees(2 * np.arctan(0.5)), abs=0.1)


@pytest.mark.parametrize(("millimetres", "size"), [(26, (120, 90)), (100, (60, 90))])
def test_each_fills_its_pane_in_the_flat_view_whatever_the_pose(hands, settle, tmp_path, millimetres, size):
    hands.drop(*photographs(tmp_path, millimetres, size))
    settle()
    hands.window.workspace.update(DisplayOptions, projection="flat")
    spheres = hands.window.canvas.spheres
    hands.wait(lambda: spheres.scene.view_mode == "flat" and spheres.scene.left)
    rotation = np.array([[0.8, 0, 0.6], [0, 1, 0], [-0.6, 0, 0.8]])
    spheres.show_scene(replace(spheres.scene, pose=Pose(rotation, [1.0, 0, 0]), epipoles=False))
    spheres.look_at(ray_from_lonlat(0.1, 0.1), ray_from_lonlat(-0.1, 0.1))
    hands.wait(lambda: spheres.settled)
    width, height = spheres.width(), spheres.height()
    image = spheres.render_image(width, height)
    pixels = np.array(image.constBits()).reshape(height, width, 4)[..., 2::-1].astype(int)
    focal = millimetres * np.hypot(*size) / np.hypot(36, 24)
    across, down = 2 * np.arctan(np.divide(size, 2 * focal))
    for pane, colour in zip(PaneLayout.of(spheres.scene, width, height, 1).panes, (RED, BLUE), strict=True):
        rows, columns = np.nonzero(np.abs(pixels - colour).max(axis=-1) < 30)
        assert max(np.ptp(columns) / pane.width, np.ptp(rows) / pane.height) > 0.95
        assert np.ptp(columns) / np.ptp(rows) == pytest.approx(across / down, rel=0.05)
    figure = flat_figure(replace(spheres.scene, view_mode="globe"), spheres.navigation, (width, height), "")
    for plot in figure.plots:
        assert np.radians(plot.photograph.extent[:2]) == pytest.approx([-across / 2, across / 2], rel=0.03)
