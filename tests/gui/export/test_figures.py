"""Exporting through the dialogs. SVG is read back as XML, and PNG with Pillow."""

import base64
import io
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton
from scipy.spatial.transform import Rotation

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.rays import east_at, ray_from_lonlat
from stereoviz.gui.canvas.camera import ViewCamera
from stereoviz.gui.canvas.navigation import Navigation
from stereoviz.gui.canvas.scene import Marks, SphereScene
from stereoviz.gui.export.dialog import ExportDialog
from stereoviz.gui.export.flat_view import flat_figure
from stereoviz.io.exports.figure_file import write_figure
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.learning.control import start_learning
from stereoviz.workspace.learning.state import displayed_run
from stereoviz.workspace.matching.selection import select_clear_correspondence
from stereoviz.workspace.matching.state import change_match_settings

SVG = "{http://www.w3.org/2000/svg}"


def export(hands, subject, kind, path, width=None):
    hands.choose("Export a figure")
    dialog = next(each for each in hands.window.findChildren(ExportDialog) if each.isVisible())
    dialog.content.setCurrentText(subject)
    assert dialog.content.currentText() == subject
    QTest.keyClicks(dialog.format, kind)
    if width:
        hands.type_into(dialog.across, str(width), enter=False)
        dialog.across.interpretText()
    size, caveat = (dialog.across.value(), dialog.down.value()), dialog.caveat.text()
    hands.click_on(dialog.findChild(QPushButton, "Export"))
    hands.name_file(path)
    hands.wait(lambda: not hands.window.workspace.busy)
    assert path.name in hands.banner
    return size, caveat


def test_the_warning_in_the_dialog_ends_when_matching_does(matched, settle):
    change_match_settings(matched.window.workspace, rho=2.0)
    dialog = ExportDialog(matched.window)
    assert "Out of date" in dialog.caveat.text()
    settle()
    assert not dialog.caveat.text()


def texts(path):
    return {each.text for each in ElementTree.parse(path).iter(f"{SVG}text")}


def test_views_and_plots_are_exported_and_outdated_ones_say_so(matched, settle, tmp_path):
    hands, workspace = matched, matched.window.workspace
    select_clear_correspondence(workspace)
    settle()
    size, caveat = export(hands, "This view", "PNG", tmp_path / "view.png", 900)
    picture = Image.open(tmp_path / "view.png").convert("RGB")
    assert picture.size == size and size[0] == 900 and not caveat
    assert picture.getpixel((0, 0)) == (255, 255, 255) and len(picture.getcolors(10**6)) > 3000
    assert hands.window.canvas.spheres.scene.colours.background != "#ffffff"

    export(hands, "Flat view", "SVG", tmp_path / "flat.svg")
    assert {"latitude (°)", "selected correspondence", "epipolar circle", "epipole"} <= texts(
        tmp_path / "flat.svg"
    )
    export(hands, "NCC profile", "PDF", tmp_path / "profile.pdf", 127)
    document = (tmp_path / "profile.pdf").read_bytes()
    assert (
        b"/MediaBox [ 0 0 360 " in document
        and b"/FontFile2" in document
        and b"/Subtype /Image" not in document
    )
    export(hands, "Flat view", "PDF", tmp_path / "wrong.jpg")
    assert "End it in .pdf" in hands.banner

    change_match_settings(workspace, rows=256)
    workspace.close()
    assert "Out of date" in export(hands, "Flat view", "SVG", tmp_path / "old.svg")[1]
    assert "Out of date" in hands.banner and any(
        "Out of date" in text for text in texts(tmp_path / "old.svg")
    )

    start_learning(workspace)
    hands.wait(lambda: displayed_run(hands.state).steps)
    workspace.close()
    export(hands, "Energy", "SVG", tmp_path / "energy.svg")
    assert {"iteration", "energy / patch pair", "held-out", "fidelity"} <= texts(tmp_path / "energy.svg")
    size, _ = export(hands, "Scales", "PNG", tmp_path / "scales.png", 1001)
    assert Image.open(tmp_path / "scales.png").size == size
    assert len(list(tmp_path.iterdir())) == 6


@pytest.mark.parametrize(
    ("lon", "facing", "zoom", "copies"), [(40, 0, 1, 1), (180, 0, 1, 2), (-175, 170, 4, 1)]
)
def test_a_vector_atom_lies_on_its_spot_of_the_embedded_photograph(tmp_path, lon, facing, zoom, copies):
    colour = np.zeros((360, 720, 3), np.uint8)
    colour[160:164, (2 * (lon + 180) + np.arange(-2, 2)) % 720] = 255
    ray, scale = ray_from_lonlat(*np.radians([[lon], [9]])), np.array([20.0])
    atom, image = Atom(ray, east_at(np.radians([lon])), scale, scale, scale), SphereImage(colour)
    marks = Marks(atom, atom, np.array([[1.0, 0, 0, 1]]), scale)
    scene = SphereScene(image, image, "$a$ <b>", marks=marks, lines=False, view_mode="flat")
    camera = ViewCamera(np.radians(facing), 0.1, zoom)
    rotated = replace(camera, base=Rotation.from_rotvec([0.1, 0, 0.1]).as_matrix() if zoom > 1 else np.eye(3))
    write_figure(tmp_path / "f.svg", flat_figure(scene, Navigation(camera, rotated), (900, 500), ""), (6, 6))

    assert "$a$ <b>" in texts(tmp_path / "f.svg")
    groups = {group.get("id"): group for group in ElementTree.parse(tmp_path / "f.svg").iter(f"{SVG}g")}
    for axes in (groups["axes_1"], groups["axes_2"]):
        embedded = next(axes.iter(f"{SVG}image"))
        data = base64.b64decode(embedded.get("{http://www.w3.org/1999/xlink}href").split(",")[1])
        bright = np.argwhere(np.asarray(Image.open(io.BytesIO(data)).convert("L")) > 128)[:, ::-1] + 0.5
        a, _, _, d, *shift = map(float, embedded.get("transform")[7:-1].split())
        spots = bright * (a, d) + shift
        outlines_ = [path.get("d") for path in axes.iter(f"{SVG}path") if "#ff0000" in path.get("style", "")]
        assert len(outlines_) == copies
        for outline in outlines_:
            centre = np.array(re.findall(r"-?[\d.]+", outline), float).reshape(-1, 2)[:-1].mean(axis=0)
            near = spots[np.hypot(*(spots - centre).T) < 15]
            assert np.abs(near.mean(axis=0) - centre).max() < (0.7 if copies == 2 else 0.3)
