import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QToolButton

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.gui.approximation import animation
from stereoviz.gui.learning.spotlight import SpotlightStrip
from stereoviz.io.results.dictionary import read_run
from stereoviz.workspace.learning.control import change_learn_settings
from stereoviz.workspace.learning.state import LearningState, displayed_run, learning_task
from stereoviz.workspace.matching.state import MatchingState, change_match_settings
from tests.workspace.helpers import show_image_pair

PATIENCE = 200_000


@pytest.fixture
def press(qtbot, window, room, settle):
    """Opens a small image pair, and gives a function that clicks the button of an action."""
    change_match_settings(window.workspace, rows=64)
    change_learn_settings(window.workspace, iterations=6, patches=10, held_out=10)
    show_image_pair(window.workspace, room)
    settle()

    def click(name):
        action = window.findChild(QAction, name)
        (button,) = (each for each in window.findChildren(QToolButton) if each.defaultAction() is action)
        assert button.isVisible()
        assert button.isEnabled()
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    return click


def chart(window, title):
    return window.docks[title].widget().chart


def test_step_spotlights_one_patch_pair_and_then_reshapes_its_atoms(qtbot, window, hands, press):
    spheres = window.canvas.spheres
    view = spheres.navigation
    press("Step")
    qtbot.waitUntil(lambda: "E step" in spheres.scene.caption, timeout=PATIENCE)
    chosen = spheres.scene.batch
    assert spheres.scene.marks is None and window.findChild(SpotlightStrip).isVisible()
    assert spheres.navigation.left.frame[:, 2] @ chosen.left_frames[0, :, 2] > 0.999
    press("Step")
    qtbot.waitUntil(lambda: "M step" in spheres.scene.caption, timeout=PATIENCE)
    reshaped, learned = spheres.scene.batch, displayed_run(window.workspace.state).dictionary
    assert chosen.left.ray.shape == (3, 3)
    assert np.array_equal(chosen.left.ray, reshaped.left.ray)
    assert np.isin(reshaped.left.alpha, learned.left[:, 0]).all()
    assert not np.isin(chosen.left.alpha, learned.left[:, 0]).any()
    hands.choose("Show the whole batch")
    assert spheres.scene.batch.left.ray.shape == (30, 3)
    qtbot.waitUntil(lambda: chart(window, "Scales") is not None)
    press("Stop")
    assert spheres.scene.batch is None and spheres.navigation is view
    assert len(spheres.scene.marks)
    hands.choose("Reset")
    qtbot.waitUntil(lambda: not chart(window, "Scales").isVisible())


def test_plots_follow_the_run_and_keep_their_zoom(qtbot, window, hands, press, settle):
    hands.choose("Full speed")
    press("Learn")
    settle()
    qtbot.waitUntil(lambda: window.redraws.is_empty)
    scales = chart(window, "Scales")
    qtbot.waitUntil(lambda: scales.plots[0].vb.height() > 80)
    unfiltered = scales.plots[0].viewRange()
    middle = scales.mapFromScene(scales.plots[0].vb.sceneBoundingRect().center())
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    on_screen = QPointF(scales.viewport().mapToGlobal(middle))
    QApplication.sendEvent(
        scales.viewport(), QWheelEvent(QPointF(middle), on_screen, QPoint(), QPoint(0, 240), *plain)
    )
    zoomed = scales.plots[0].viewRange()
    assert zoomed != unfiltered
    press("Learn")
    settle()
    qtbot.waitUntil(lambda: window.redraws.is_empty)
    np.testing.assert_allclose([plot.viewRange() for plot in scales.plots], [zoomed] * 2)
    qtbot.mouseDClick(scales.viewport(), Qt.MouseButton.LeftButton, pos=middle)
    assert scales.plots[1].viewRange()[0] == [0, 12]

    run = displayed_run(window.workspace.state)
    for plot, side in zip(scales.plots, (run.dictionary.left, run.dictionary.right), strict=True):
        np.testing.assert_allclose([10 ** curve.yData[12] for curve in plot.curves], side.ravel())
    ends = {curve.yData[-1] for plot in chart(window, "Energy").plots for curve in plot.curves}
    last = run.steps[-1]
    assert ends == {last.energy.total, last.held_out.total}


def test_learning_redraws_the_spheres_and_ends_with_a_verdict(
    qtbot, window, hands, press, settle, tmp_path, monkeypatch
):
    workspace, spheres = window.workspace, window.canvas.spheres
    photograph, gallery = spheres.scene.left, window.docks["Dictionary"].widget().gallery
    assert np.array_equal([tile.scale for tile in gallery.tiles()][:4], Dictionary.default().left)
    press("Learn")
    hands.wait(lambda: displayed_run(hands.state).steps)
    press("Learn")
    assert learning_task(workspace.state).paused
    hands.wait(lambda: spheres.scene.divider)
    assert spheres.scene.left is not photograph and spheres.scene.marks is None
    press("Paper preset")
    hands.choose("Full speed")
    press("Learn")
    settle()
    assert [entry.run.settings.rho for entry in workspace.state[LearningState].runs] == [20, 1]
    assert spheres.scene.left is photograph and len(spheres.scene.marks)
    assert "judged by ground truth" in hands.banner and "dictionary in use (default)" in hands.banner
    hands.wait(lambda: window.redraws.is_empty)
    assert len(chart(window, "Score").plots[1].curves) == 4
    learned = displayed_run(workspace.state).dictionary

    hands.click("Compare")
    settle()
    assert spheres.scene.divider.labels == ("Start", "Iteration 6")
    monkeypatch.setattr(animation, "_MAX_RUN_FRAMES", 2)
    hands.choose("The learning run")
    hands.name_file(tmp_path / "run.webp")
    settle()
    with Image.open(tmp_path / "run.webp") as written:
        first, last = (np.asarray(frame.convert("L"), float) for frame in ImageSequence.Iterator(written))
    # Only the right of the divider changes.
    change = np.abs(last - first)[200:340]
    assert change[:, 260:400].mean() > 3 * change[:, 80:220].mean()
    hands.press("Esc")
    hands.click("Use it")
    settle()
    assert workspace.state[MatchingState].results["guided"].dictionary is learned

    press("Save the dictionary")
    name = window.findChild(QFileDialog).findChild(QLineEdit, "fileNameEdit")
    name.setText(str(tmp_path / "mine"))
    qtbot.keyClick(name, Qt.Key.Key_Return)
    settle()
    assert np.array_equal(read_run(tmp_path / "mine.json").dictionary.left, learned.left)
