import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox

from stereoviz.geometry.rays import angle_between
from stereoviz.gui.editing import recovery
from stereoviz.gui.editing.strip import ToolStrip
from stereoviz.gui.open_dialog import OpenDialog
from stereoviz.sphere.ground_truth import ground_truth_error
from stereoviz.workspace import editing
from stereoviz.workspace.edited import edits_of
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.posing import Posing, pose_in_use
from stereoviz.workspace.saving import saved_path
from stereoviz.workspace.selection import selected_pair
from stereoviz.workspace.showing import count_of, shown_pairs
from stereoviz.workspace.tools import active_tool

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setenv("STEREOVIZ_HOME", str(tmp_path / "user"))
    folder = shutil.copytree(
        Path(__file__).parents[2] / "released" / "version-1" / "small-workspace", tmp_path / "copy"
    )
    return folder / "room.stereoviz"


@pytest.fixture
def opened(hands, settle, stored):
    hands.drop(stored)
    settle()
    return hands


def press(hands, keys):
    hands.window.activateWindow()
    hands.wait(hands.window.isActiveWindow)
    hands.window.stage.spheres.setFocus()
    QTest.keySequence(hands.window, QKeySequence(keys))
    QApplication.processEvents()


def click_ray(hands, side, ray):
    spheres = hands.window.stage.spheres
    hands.wait(lambda: spheres.settled)
    hands.click_on(spheres, spheres.screen_position(side, ray).toPoint())


def on_show(hands, kind):
    return [dialog for dialog in hands.window.findChildren(kind) if dialog.isVisible()]


def answer(hands, text):
    (box,) = on_show(hands, QMessageBox)
    hands.click_on(next(button for button in box.buttons() if button.text() == text))


def test_adding_rejecting_masking_and_estimating_with_mouse_and_keys(matched, settle, room):
    hands, window = matched, matched.window
    strip, spheres = window.findChild(ToolStrip), window.stage.spheres
    pairs, count = shown_pairs(hands.state).pairs, count_of(hands.state, "verified")
    ray = pairs.left.ray[np.argmax(pairs.ncc * (pairs.left.ray[:, 2] > 0.8))]
    press(hands, "A")
    click_ray(hands, "left", ray)
    settle()
    left, right = edits_of(hands.state).added_rays
    assert angle_between(left, ray) < 0.02 and ground_truth_error(room, left, right) < 0.01
    assert "1 added" in hands.status and "Added" in strip.advice.text()
    hands.wait(lambda: spheres.settled)
    hands.click_on(spheres, spheres.screen_position("right", right[0]).toPoint() + QPoint(50, 0))
    settle()
    assert angle_between(edits_of(hands.state).added_rays[1], right).tolist() > [0.1]
    press(hands, "Esc")
    assert active_tool(hands.state) == "select" and selected_pair(hands.state) and not strip.isVisible()
    press(hands, "Delete")
    assert not edits_of(hands.state).added

    press(hands, "N")
    for keys, expected in (("Delete", count - 1), ("Ctrl+Z", count), ("Ctrl+Y", count - 1)):
        press(hands, keys)
        assert count_of(hands.state, "verified") == expected
    hands.choose("Restore all pairs")
    assert count_of(hands.state, "verified") == count

    press(hands, "M")
    spheres.reset_view(np.array([0.0, 0.0, 1.0]))
    QTest.keyClick(strip.fill, Qt.Key.Key_Down)
    start, end = (spheres.screen_position("left", np.array([x, 0, 0.8])).toPoint() for x in (-0.6, 0.6))

    def drag():
        QTest.mousePress(window.windowHandle(), LEFT, pos=spheres.mapTo(window, start))
        QTest.mouseMove(window.windowHandle(), spheres.mapTo(window, end))
        QTest.mouseRelease(window.windowHandle(), LEFT, pos=spheres.mapTo(window, end))

    drag()
    valid = hands.state[Opened].pair.left.image.valid
    assert not valid[:256, 420:600].any() and valid[300:].all() and valid[:, :300].all()
    assert hands.state[Opened].pair.right.image.valid is not None
    hands.click("Estimate the pose")
    hands.wait(lambda: hands.state[Posing].support)
    assert "differs from the last" in hands.banner
    press(hands, "Ctrl+Z")
    assert pose_in_use(hands.state) is room.pose
    press(hands, "Shift+M")
    drag()
    assert hands.state[Opened].pair.left.image.valid is None


def test_saving_reopening_and_the_prompts(opened, settle, stored):
    hands, window, spheres = opened, opened.window, opened.window.stage.spheres
    assert window.windowTitle() == "room.stereoviz — stereoviz"
    press(hands, "Delete")
    QTest.keyClick(spheres, Qt.Key.Key_Right)
    QTest.keyClick(spheres, Qt.Key.Key_Plus)
    hands.wait(lambda: spheres.settled)
    assert spheres.navigation.left.zoom > 1
    place = spheres.screen_position("left", np.array([0.0, 0.0, 1.0]))
    assert window.windowTitle() == "room.stereoviz * — stereoviz"
    hands.choose("Open the demo")
    answer(hands, "Cancel")
    assert not window.close()
    answer(hands, "Cancel")
    settle()
    assert window.isVisible() and saved_path(hands.state) == stored

    press(hands, "Ctrl+Shift+S")
    hands.name_file(stored.parent / "take 1.5")
    settle()
    assert window.windowTitle() == "take 1.5.stereoviz — stereoviz"
    hands.choose("Save pairs")
    hands.name_file(stored.parent / "pairs")
    settle()
    assert "Saved 11 pairs" in hands.banner
    assert len(json.loads((stored.parent / "pairs.json").read_bytes())["pairs"]) == 11

    editing.restore_all(window.workspace)
    hands.click("Open")
    dialog = window.findChild(OpenDialog)
    hands.type_into(dialog.boxes["left"], str(stored))
    answer(hands, "Discard")
    settle()
    assert count_of(hands.state, "verified") == 12
    spheres.reset_view(np.array([1.0, 0.0, 0.0]))
    menu = window.findChild(QMenu, "Open recent")
    menu.popup(QPoint(50, 50))
    hands.click_on(menu, menu.actionGeometry(menu.actions()[1]).center())
    settle()
    assert count_of(hands.state, "verified") == 11
    assert spheres.screen_position("left", np.array([0.0, 0.0, 1.0])) == place

    editing.restore_all(window.workspace)
    before = saved_path(hands.state).read_bytes()
    window.close()
    answer(hands, "Save")
    hands.wait(lambda: not window.isVisible())
    assert saved_path(hands.state).read_bytes() != before


def test_a_moved_image_is_asked_for(hands, settle, stored):
    moved = (stored.parent / "right.jpg").rename(stored.parent.parent / "right.jpg")
    hands.drop(stored)
    settle()
    assert "needs right.jpg" in hands.banner
    hands.click("Find right.jpg")
    hands.name_file(moved)
    settle()
    assert count_of(hands.state, "verified") == 12


def test_unsaved_work_is_offered_once_its_window_has_gone(opened, settle, stored, monkeypatch):
    hands, window = opened, opened.window
    monkeypatch.setattr(recovery, "DELAY_MS", 10)
    first = recovery.Recovery(window)
    editing.restore_all(window.workspace)
    hands.wait(first.path.exists)
    recovery.Recovery(window).deleteLater()
    assert not on_show(hands, QMessageBox)

    # A crash: the copy stays, and its lock has no process.
    left_over = Path(shutil.copy(first.path, first.path.with_stem("crashed")))
    press(hands, "Ctrl+Z")
    hands.wait(lambda: not first.path.exists())
    first.finish()
    first.deleteLater()
    second = recovery.Recovery(window)
    assert str(Path("copy/left.jpg")) in on_show(hands, QMessageBox)[0].text()
    answer(hands, "Recover")
    settle()
    assert not edits_of(hands.state).rejected and window.windowTitle() == "room.stereoviz * — stereoviz"
    assert left_over.exists()
    window.close()
    answer(hands, "Discard")
    hands.wait(lambda: not window.isVisible())
    assert window.workspace.close(60)
    second.finish()
    assert not left_over.exists()


def test_a_screenshot_of_a_workspace_never_asks_about_unsaved_work(stored, tmp_path):
    (folder := tmp_path / "user" / "recovery").mkdir(parents=True)
    shutil.copy(stored, folder)
    command = [sys.executable, "-m", "stereoviz", stored, "--screenshot", tmp_path / "shot.png"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    assert np.asarray(Image.open(tmp_path / "shot.png")).std() > 20
    assert [path.name for path in folder.iterdir()] == [stored.name]
