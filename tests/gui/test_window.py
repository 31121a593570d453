"""The main window under real mouse and key events."""

import threading

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox

from stereoviz.gui.open_dialog import OpenDialog
from stereoviz.gui.theme import LIGHT
from stereoviz.workspace.inspection import Inspection
from stereoviz.workspace.learning_state import Learning, is_running, learning_task
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.selection import selected_index
from stereoviz.workspace.showing import count_of, shown_pairs


def click_a_pair(hands):
    """Click the strongest pair that faces the viewer, which no crowd can hide."""
    spheres = hands.window.stage.spheres
    marks = spheres.scene.marks
    ray = marks.left.ray[np.argmax(marks.strength * (marks.left.ray[:, 2] > 0.7))]
    hands.click_on(spheres, spheres.screen_position("left", ray).toPoint())
    index = selected_index(hands.state)
    assert marks.left.ray[index] @ ray > np.cos(np.radians(2))
    return shown_pairs(hands.state).pairs[index]


def learn_a_little(hands):
    def iterations():
        return sum(len(kept.run.steps) for kept in hands.state[Learning].runs)

    before = iterations()
    hands.click("Learn")
    hands.wait(lambda: iterations() > before)
    assert is_running(hands.state)


def test_open_select_learn_cancel_open_another_and_close_in_mid_learning(hands, settle, room_files):
    window = hands.window
    hands.click("Open")
    dialog = window.findChild(OpenDialog)
    for name, file in (("left", "left.png"), ("right", "right.png"), ("pose", "pose.json")):
        hands.type_into(dialog.boxes[name], str(room_files / file), enter=False)
    hands.click_on(next(button for button in dialog.buttons.buttons() if button.text() == "Open"))
    settle()
    assert f"{count_of(hands.state, 'verified'):,} verified pairs · pose from pose.json" in hands.status

    pair = click_a_pair(hands)
    hands.wait(lambda: hands.state[Inspection].pursuits)
    inspector = window.docks["Pair"].widget()
    for text in ("Verified", f"{pair.W:.2e}", f"{pair.mvmp_W:.2e}", f"{pair.left.coefficient:.2f}", "±"):
        assert text in hands.read(inspector)
    assert not inspector.atoms.figure.tiles[1][3].image.isNull()

    learn_a_little(hands)
    hands.click("Cancel learn")
    assert learning_task(hands.state) is None

    learn_a_little(hands)
    hands.drop(room_files / "right.png")
    hands.drop(room_files / "left.png")
    hands.wait(lambda: hands.state[Opened].files.left.name == "right.png")
    assert learning_task(hands.state) is None and hands.state[Learning].runs[0].run.steps

    learn_a_little(hands)
    assert window.close() and not window.workspace.busy
    assert window.workspace.close(60)
    names = {thread.name.rstrip("_0123456789").split()[0] for thread in threading.enumerate()}
    assert names <= {"MainThread", "stereoviz-pool", "pytest_timeout"}


def test_the_toolbar_switches_sets_colours_and_linking(matched, settle):
    window, spheres = matched.window, matched.window.stage.spheres
    for name in ("Paper", "Verified", "Guided"):
        matched.click(name)
        assert len(spheres.scene.marks) == count_of(matched.state, name.lower())
    colour_by, titles = window.findChild(QComboBox, "Colour by"), []
    assert spheres.scene.legend.title == colour_by.currentText() == "W"
    QTest.keyClick(colour_by, Qt.Key.Key_Home)
    titles.append(spheres.scene.legend.title)
    for _ in range(colour_by.count() - 1):
        QTest.keyClick(colour_by, Qt.Key.Key_Down)
        titles.append(spheres.scene.legend.title)
    assert titles[0].startswith("Depth (m)") and len(set(titles)) == colour_by.count()
    assert "verified" in spheres.scene.legend.labels
    matched.choose("Turn the spheres together")
    assert not spheres.scene.linked

    matched.show_tab("Matching")
    matched.type_into(window.findChild(QDoubleSpinBox, "max_parallax_deg"), "20")
    assert "out of date" in matched.status
    matched.click("Cancel match")
    matched.click("Match again")
    settle()
    assert "out of date" not in matched.status
    assert shown_pairs(matched.state).pairs.settings.max_parallax_deg == 20


def test_an_empty_window_says_what_to_do_and_leaves_half_of_itself_to_the_spheres(hands):
    window, spheres = hands.window, hands.window.stage.spheres
    assert "Open two photographs" in hands.read(window.docks["Pair"])
    assert (window.width(), window.height()) == (1280, 720)
    assert spheres.width() * spheres.height() >= 1280 * 720 / 2
    hands.choose("Light theme")
    assert spheres.scene.colours.background == LIGHT.stage
    assert window.grab().toImage().pixelColor(1270, 600).name() == LIGHT.panel


def test_a_bad_drop_is_told_literally_in_a_banner_that_can_be_dismissed(hands, settle, room_files, tmp_path):
    bad = tmp_path / "<b>notes & more.png"
    bad.write_text("not a picture")
    hands.drop(bad, room_files / "left.png")
    settle()
    assert str(bad) in hands.banner
    hands.click("Dismiss")
    assert not hands.banner


def test_the_dialog_takes_both_photographs_from_one_browse(hands, room_files, monkeypatch):
    monkeypatch.chdir(room_files)
    hands.click("Open")
    dialog = hands.window.findChild(OpenDialog)
    hands.click("Browse left")
    hands.name_file('"right.png" "left.png"')
    assert [dialog.boxes[side].text() for side in ("left", "right")] == [
        str(room_files / "left.png"),
        str(room_files / "right.png"),
    ]
    dialog.reject()
