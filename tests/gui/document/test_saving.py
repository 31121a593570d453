import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox

from stereoviz.gui.document import recovery
from stereoviz.gui.inputs.open_dialog import OpenDialog
from stereoviz.workspace.document.saving import saved_path
from stereoviz.workspace.editing.rejection import restore_all
from stereoviz.workspace.inputs.images import edits_of
from stereoviz.workspace.matching.display import count_of
from tests.gui.hands import face, screen_position


@pytest.fixture
def opened(hands, settle, stored):
    hands.drop(stored)
    settle()
    return hands


def visible_dialogs(hands, kind):
    return [dialog for dialog in hands.window.findChildren(kind) if dialog.isVisible()]


def answer(hands, text):
    (box,) = visible_dialogs(hands, QMessageBox)
    hands.click_on(next(button for button in box.buttons() if button.text() == text))


def test_saving_reopening_and_the_prompts(opened, settle, stored):
    hands, window, spheres = opened, opened.window, opened.window.canvas.spheres
    assert window.windowTitle() == "room.stereoviz — stereoviz"
    hands.press("Delete")
    QTest.keyClick(spheres, Qt.Key.Key_Right)
    QTest.keyClick(spheres, Qt.Key.Key_Plus)
    hands.wait(lambda: spheres.settled)
    assert spheres.navigation.left.zoom > 1
    place = screen_position(spheres, "left", np.array([0.0, 0.0, 1.0]))
    assert window.windowTitle() == "room.stereoviz * — stereoviz"
    hands.choose("Open the demo")
    answer(hands, "Cancel")
    assert not window.close()
    answer(hands, "Cancel")
    settle()
    assert window.isVisible() and saved_path(hands.state) == stored

    hands.press("Ctrl+Shift+S")
    hands.name_file(stored.parent / "take 1.5")
    settle()
    assert window.windowTitle() == "take 1.5.stereoviz — stereoviz"
    hands.choose("Save correspondences")
    hands.name_file(stored.parent / "pairs")
    settle()
    assert "Saved 11 correspondences" in hands.banner
    assert len(json.loads((stored.parent / "pairs.json").read_bytes())["pairs"]) == 11

    restore_all(window.workspace)
    hands.click("Open")
    dialog = window.findChild(OpenDialog)
    hands.type_into(dialog.boxes["left"], str(stored))
    answer(hands, "Discard")
    settle()
    assert count_of(hands.state, "verified") == 12
    face(spheres, np.array([1.0, 0.0, 0.0]))
    menu = window.findChild(QMenu, "Open recent")
    menu.popup(QPoint(50, 50))
    hands.click_on(menu, menu.actionGeometry(menu.actions()[1]).center())
    settle()
    assert count_of(hands.state, "verified") == 11
    assert screen_position(spheres, "left", np.array([0.0, 0.0, 1.0])) == place

    restore_all(window.workspace)
    before = saved_path(hands.state).read_bytes()
    window.close()
    answer(hands, "Save")
    hands.wait(lambda: not window.isVisible())
    assert saved_path(hands.state).read_bytes() != before


def test_a_name_that_is_given_before_the_dialog_has_the_focus_replaces_the_suggested_one(
    opened, settle, stored
):
    opened.choose("Save the workspace as")
    # If the suggested file were taken, the question whether to replace it would block the test.
    opened.window.findChild(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    opened.name_file(stored.with_stem("other"))
    settle()
    assert saved_path(opened.state) == stored.with_stem("other")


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
    restore_all(window.workspace)
    hands.wait(first.path.exists)
    recovery.Recovery(window).deleteLater()
    assert not visible_dialogs(hands, QMessageBox)

    # A crash: the copy stays, and its lock has no process.
    left_over = Path(shutil.copy(first.path, first.path.with_stem("crashed")))
    hands.press("Ctrl+Z")
    hands.wait(lambda: not first.path.exists())
    first.finish()
    first.deleteLater()
    second = recovery.Recovery(window)
    assert str(Path("copy/left.jpg")) in visible_dialogs(hands, QMessageBox)[0].text()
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


def test_closing_over_another_windows_save_offers_to_keep_both(opened, stored):
    restore_all(opened.window.workspace)
    with zipfile.ZipFile(stored, "a") as archive:
        archive.writestr("another window", "")
    theirs = stored.read_bytes()
    opened.window.close()
    answer(opened, "Save")
    opened.wait(lambda: visible_dialogs(opened, QMessageBox))
    answer(opened, "Keep both")
    opened.wait(lambda: not opened.window.isVisible())
    assert stored.read_bytes() == theirs and stored.with_stem("room (2)").exists()
