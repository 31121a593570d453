from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from stereoviz.gui.compress.controls import CompressStrip
from stereoviz.gui.compress.curves import TITLE
from stereoviz.gui.export.subjects import FLAT, Order, export_subject
from stereoviz.workspace.compress import Compressing, Compression, coded_on_show
from stereoviz.workspace.selection import select_clear_pair, selected_index
from tests.small_coder import shrink_the_coder


def test_the_layout_is_used_by_hand_and_gives_the_pairs_back(matched, settle, monkeypatch, tmp_path):
    shrink_the_coder(monkeypatch)
    hands, window = matched, matched.window
    spheres, panel = window.stage.spheres, window.docks["Coder"].widget()
    select_clear_pair(window.workspace)
    before, selected = spheres.scene, selected_index(hands.state)
    assert hands.state[Compression].prepared is None and selected is not None

    hands.choose("Compress layout")
    assert spheres.scene.marks is None and "Coding" in spheres.scene.caption
    hands.click("Cancel compress-prepare")
    assert "stopped" in hands.read(panel)
    hands.click("Continue")
    hands.wait(lambda: coded_on_show(hands.state))
    slider = window.findChild(CompressStrip).slider
    QTest.keyClick(slider, Qt.Key.Key_PageUp)
    settle()
    coded = coded_on_show(hands.state)
    assert coded.bpp == 0.07 and f"{coded.size} bytes" in spheres.scene.right_label
    assert f"{coded.psnr:.2f} dB" in hands.read(panel)

    original = spheres.grab().toImage()
    for name, title in (("error", "grey levels"), ("depth", "(m)")):
        hands.click(f"companion {name}")
        assert title in spheres.scene.legend.title and spheres.grab().toImage() != original
    hands.click("scheme alone")
    settle()
    assert "No depth map" in spheres.scene.caption
    hands.click("companion atoms")
    assert sum(len(each.rays) for each in spheres.scene.outlines) == coded_on_show(hands.state).count()

    chart = panel.curves.chart
    place = chart.mapFromScene(chart.plots[0].vb.mapViewToScene(QPoint(-1, round(coded.psnr) - 1)))
    hands.click_on(chart.viewport(), place)
    assert hands.state[Compressing].bpp == 0.1 and slider.value() == 20
    for name, path in ((TITLE, tmp_path / "curves.svg"), (FLAT, tmp_path / "flat.svg")):
        export_subject(window, Order(name, ".svg", 170, 70, True), path)
    settle()
    assert all(text in (tmp_path / "curves.svg").read_text("utf-8") for text in ("JPEG 2000", "left warped"))
    assert "atoms sent" in (tmp_path / "flat.svg").read_text("utf-8")

    hands.click_on(spheres, QPoint(spheres.width() // 4, spheres.height() // 2))
    hands.choose("Inspect layout")
    after = spheres.scene
    assert (after.left, after.marks, after.pose) == (before.left, before.marks, before.pose)
    assert after.selected == selected and not after.outlines and not slider.isVisible()
