import numpy as np
from PIL import Image, ImageSequence
from PySide6.QtCore import Qt

from stereoviz.gui.approximation import animation
from stereoviz.gui.approximation.strip import ApproximationStrip
from stereoviz.gui.export.figures import ExportRequest, export_figure
from stereoviz.workspace.matching.state import change_match_settings
from tests.workspace.helpers import show_image_pair


def test_build_up_compare_and_export(qtbot, window, hands, settle, room, tmp_path, monkeypatch):
    spheres, strip = window.canvas.spheres, window.findChild(ApproximationStrip)
    change_match_settings(window.workspace, rows=64)
    show_image_pair(window.workspace, room)
    settle()
    hands.click("Build the spheres from atoms")
    hands.wait(lambda: strip.slider.value() > 1)
    qtbot.keyClick(strip.slider, Qt.Key.Key_End)
    settle()
    assert spheres.scene.divider.left is room.left.image and spheres.scene.marks is None
    assert "atom pairs" in hands.read(strip)
    qtbot.keyClick(strip.contents[1], Qt.Key.Key_Down)
    settle()
    assert spheres.scene.divider.labels == ("Photograph", "Residual ×4")
    assert abs(spheres.scene.left.colour.mean() - 127.5) < 3

    monkeypatch.setattr(animation, "_BUILD_UP_FRAMES", 2)
    for name in ("atoms.mp4", "atoms.gif"):
        hands.choose("The build-up from atoms")
        hands.name_file(tmp_path / name)
        settle()
        assert ("End it in .gif or .webp" in hands.banner) == (name == "atoms.mp4")
    with Image.open(tmp_path / "atoms.gif") as gif:
        first, last = (np.asarray(frame.convert("L"), float) for frame in ImageSequence.Iterator(gif))
    assert last.shape[::-1] == animation.SIZE
    # The photograph lies left of the divider, and the residual to its right shrinks as atoms are added.
    assert np.array_equal(first[200:340, 60:140], last[200:340, 60:140])
    assert last[200:340, 220:380].std() < 0.6 * first[200:340, 220:380].std()

    export_figure(window, ExportRequest("Dictionary", ".svg", 170, 80, True), tmp_path / "gallery.svg")
    settle()
    assert (tmp_path / "gallery.svg").read_text("utf-8").count("<image") == 8
    hands.click("Done with atoms")
    assert spheres.scene.left is room.left.image and len(spheres.scene.marks)
