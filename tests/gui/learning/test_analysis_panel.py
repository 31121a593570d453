import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction

from stereoviz.learning.settings import LearnSettings
from stereoviz.workspace.learning.evaluation import EvaluationState
from stereoviz.workspace.learning.state import LearningState
from stereoviz.workspace.matching.state import change_match_settings
from tests.workspace.helpers import show_image_pair


def test_invalid_settings_sweep_hide_scrub_evaluate_and_remove(qtbot, window, hands, settle, room):
    button = window.toolbar.widgetForAction(window.findChild(QAction, "Learn"))
    place = button.x()
    change_match_settings(window.workspace, rows=64)
    show_image_pair(window.workspace, room)
    settle()
    assert button.x() == place
    assert not window.docks["Analysis"].isVisible()
    hands.choose("Learn layout")
    analysis, runs = window.docks["Analysis"].widget(), window.docks["Runs"].widget()
    for name, typed, words in (
        ("patch_size", "99", "4 to 40"),
        ("patches", "1,000", "1 to 5000"),
        ("rho", "x", "0 to 100"),
    ):
        hands.type_into(runs.form.fields[name], typed)
        assert words in hands.read(runs.form)
    for name, typed in (("iterations", "4"), ("patches", "10"), ("scales", "3"), ("image_variance", "0,1")):
        hands.type_into(runs.form.fields[name], typed)
    assert (hands.state[LearningState].start_name, hands.state[LearningState].settings.variances.image) == (
        "random",
        0.1,
    )

    hands.click("Paper preset")
    hands.choose("Show the whole batch")
    hands.click("Sweep ρ runs")
    settle()
    qtbot.waitUntil(lambda: runs.list.count() == 4 and analysis.slider.maximum() == 4)
    hands.click_on(
        runs.list.viewport(), runs.list.visualItemRect(runs.list.item(1)).topLeft() + QPoint(9, 17)
    )
    qtbot.keyClick(analysis.slider, Qt.Key.Key_Left)
    qtbot.waitUntil(lambda: "Iteration 3" in window.canvas.spheres.scene.caption, timeout=60_000)
    shown = [entry.run.dictionary_at(3) for entry in hands.state[LearningState].runs if entry.number != 2]
    assert np.array_equal(
        [tile.scale for tile in analysis.gallery.tiles()],
        np.vstack([[*each.left, *each.right] for each in shown]),
    )
    qtbot.waitUntil(lambda: analysis.plots["Energy"].chart.plots[0].cursor_line.value() == 3)
    hands.show_tab("Atoms")
    qtbot.waitUntil(lambda: analysis.plots["Trajectories"].chart is not None)
    dots = analysis.plots["Trajectories"].chart.plots[0].dots
    qtbot.waitUntil(lambda: np.isin(np.log10(shown[2].left[:, 0]), dots.getData()[0]).all())

    hands.show_tab("Evaluate")
    for field in analysis.evaluation.fields.values():
        hands.type_into(field, "8")
    hands.show_tab("History")
    hands.choose("Inspect layout")
    hands.choose("Evaluate the runs")
    assert analysis.evaluation.isVisible() and "Measuring…" in hands.read(analysis.evaluation)
    settle()
    assert hands.state[EvaluationState].measured.numbers == (1, 3, 4, 0, 0)
    assert "run 4 at 3" in hands.read(analysis.evaluation)
    hands.click("Remove runs")
    assert len(hands.state[LearningState].runs) == 3
    hands.click("Paper's values")
    assert hands.state[LearningState].settings == LearnSettings(iterations=4)
