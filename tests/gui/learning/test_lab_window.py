import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction

from stereoviz.learning.settings import LearnSettings
from stereoviz.workspace.learning_curves import Evaluation
from stereoviz.workspace.learning_state import Learning
from stereoviz.workspace.matching import change_settings
from stereoviz.workspace.opening import show_pair


def test_refuse_sweep_hide_scrub_evaluate_and_remove(qtbot, window, hands, settle, room):
    button = window.toolbar.widgetForAction(window.findChild(QAction, "Learn"))
    place = button.x()
    change_settings(window.workspace, rows=64)
    show_pair(window.workspace, room)
    settle()
    assert button.x() == place
    assert not window.docks["Lab"].isVisible()
    hands.choose("Learn layout")
    lab, runs = window.docks["Lab"].widget(), window.docks["Runs"].widget()
    for name, typed, words in (
        ("patch_size", "99", "4 to 40"),
        ("patches", "1,000", "1 to 5000"),
        ("rho", "x", "0 to 100"),
    ):
        hands.type_into(runs.form.fields[name], typed)
        assert words in hands.read(runs.form)
    for name, typed in (("iterations", "4"), ("patches", "10"), ("scales", "3"), ("image_variance", "0,1")):
        hands.type_into(runs.form.fields[name], typed)
    assert (hands.state[Learning].start_name, hands.state[Learning].settings.variances.image) == (
        "random",
        0.1,
    )

    hands.click("Sweep ρ runs")
    settle()
    qtbot.waitUntil(lambda: runs.list.count() == 4 and lab.slider.maximum() == 4)
    hands.click_on(
        runs.list.viewport(), runs.list.visualItemRect(runs.list.item(1)).topLeft() + QPoint(9, 17)
    )
    qtbot.keyClick(lab.slider, Qt.Key.Key_Left)
    qtbot.waitUntil(lambda: "Iteration 3" in window.stage.spheres.scene.caption, timeout=60_000)
    shown = [kept.run.dictionary_at(3) for kept in hands.state[Learning].runs if kept.number != 2]
    assert np.array_equal(
        [tile.scale for tile in lab.gallery.tiles()], np.vstack([[*each.left, *each.right] for each in shown])
    )
    dots = lab.plots["Trails"].chart.plots[0].dots
    qtbot.waitUntil(lambda: np.isin(np.log10(shown[2].left[:, 0]), dots.getData()[0]).all())
    qtbot.waitUntil(lambda: lab.plots["Energy"].chart.plots[0].mark.value() == 3)

    hands.show_tab("Evaluate")
    for field in lab.evaluation.fields.values():
        hands.type_into(field, "8")
    hands.show_tab("History")
    hands.choose("Inspect layout")
    hands.choose("Evaluate the runs")
    assert lab.evaluation.isVisible() and "Measuring…" in hands.read(lab.evaluation)
    settle()
    assert hands.state[Evaluation].measured.numbers == (1, 3, 4, 0, 0)
    assert "run 4 at 3" in hands.read(lab.evaluation)
    hands.click("Remove runs")
    assert len(hands.state[Learning].runs) == 3
    hands.click("Paper's values")
    assert hands.state[Learning].settings == LearnSettings(iterations=4)
