from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from stereoviz.gui.coding.controls import CodingStrip
from stereoviz.gui.coding.curves import CURVES_TITLE
from stereoviz.gui.export.figures import FLAT, ExportRequest, export_figure
from stereoviz.workspace.coding.state import CodingOptions, CodingResults, displayed_stream
from stereoviz.workspace.matching.selection import select_clear_correspondence, selected_index
from tests.workspace.helpers import shrink_the_coder


def test_the_layout_works_by_mouse_and_leaving_it_restores_the_correspondences(
    matched, settle, monkeypatch, tmp_path
):
    shrink_the_coder(monkeypatch)
    hands, window = matched, matched.window
    spheres, panel = window.canvas.spheres, window.docks["Coder"].widget()
    select_clear_correspondence(window.workspace)
    before, selected = spheres.scene, selected_index(hands.state)
    assert hands.state[CodingResults].prepared is None and selected is not None

    hands.choose("Compress layout")
    assert spheres.scene.marks is None and "Coding" in spheres.scene.caption
    hands.click("Cancel compress-prepare")
    assert "stopped" in hands.read(panel)
    hands.click("Continue")
    hands.wait(lambda: displayed_stream(hands.state))
    slider = window.findChild(CodingStrip).slider
    QTest.keyClick(slider, Qt.Key.Key_PageUp)
    settle()
    coded = displayed_stream(hands.state)
    assert coded.bpp == 0.07 and f"{coded.size} bytes" in spheres.scene.right_label
    assert f"{coded.psnr:.2f} dB" in hands.read(panel)

    original = spheres.grab().toImage()
    for name, title in (("error", "grey levels"), ("depth", "(m)")):
        hands.click(f"comparison {name}")
        assert title in spheres.scene.legend.title and spheres.grab().toImage() != original
    hands.click("scheme alone")
    settle()
    assert "No depth map" in spheres.scene.caption
    hands.click("comparison atoms")
    assert sum(len(each.rays) for each in spheres.scene.outlines) == displayed_stream(hands.state).count()

    chart = panel.curves.chart
    place = chart.mapFromScene(chart.plots[0].vb.mapViewToScene(QPoint(-1, round(coded.psnr) - 1)))
    hands.click_on(chart.viewport(), place)
    assert hands.state[CodingOptions].bpp == 0.1 and slider.value() == 20
    for name, path in ((CURVES_TITLE, tmp_path / "curves.svg"), (FLAT, tmp_path / "flat.svg")):
        export_figure(window, ExportRequest(name, ".svg", 170, 70, True), path)
    settle()
    assert all(text in (tmp_path / "curves.svg").read_text("utf-8") for text in ("JPEG 2000", "left warped"))
    assert "atoms sent" in (tmp_path / "flat.svg").read_text("utf-8")

    hands.click_on(spheres, QPoint(spheres.width() // 4, spheres.height() // 2))
    hands.choose("Inspect layout")
    after = spheres.scene
    assert (after.left, after.marks, after.pose) == (before.left, before.marks, before.pose)
    assert after.selected == selected and not after.outlines and not slider.isVisible()
