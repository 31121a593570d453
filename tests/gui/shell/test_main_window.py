"""The main window under real mouse and key events."""

import threading

import numpy as np
from PySide6.QtWidgets import QMessageBox

from stereoviz.gui.inputs.open_dialog import OpenDialog
from stereoviz.gui.widgets.theme import LIGHT
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.inspector.inspection import Inspection
from stereoviz.workspace.learning.state import LearningState, is_learning, learning_task
from stereoviz.workspace.matching.display import count_of, shown_correspondences
from stereoviz.workspace.matching.selection import selected_index
from tests.gui.hands import screen_position


def click_a_correspondence(hands):
    """Click the strongest correspondence that faces the viewer, which no crowd can hide."""
    spheres = hands.window.canvas.spheres
    marks = spheres.scene.marks
    ray = marks.left.ray[np.argmax(marks.strength * (marks.left.ray[:, 2] > 0.7))]
    hands.click_on(spheres, screen_position(spheres, "left", ray).toPoint())
    index = selected_index(hands.state)
    assert marks.left.ray[index] @ ray > np.cos(np.radians(2))
    return shown_correspondences(hands.state).correspondences[index]


def learn_a_little(hands):
    def iterations():
        return sum(len(entry.run.steps) for entry in hands.state[LearningState].runs)

    before = iterations()
    hands.click("Learn")
    hands.wait(lambda: iterations() > before)
    assert is_learning(hands.state)


def test_open_select_learn_cancel_open_another_and_close_in_mid_learning(hands, settle, room_files):
    window = hands.window
    hands.click("Open")
    dialog = window.findChild(OpenDialog)
    for name, file in (("left", "left.png"), ("right", "right.png"), ("pose", "pose.json")):
        hands.type_into(dialog.boxes[name], str(room_files / file), enter=False)
    hands.click_on(next(button for button in dialog.buttons.buttons() if button.text() == "Open"))
    settle()
    assert (
        f"{count_of(hands.state, 'verified'):,} verified correspondences · pose from pose.json"
        in hands.status
    )

    correspondence = click_a_correspondence(hands)
    hands.wait(lambda: hands.state[Inspection].pursuits)
    inspector = window.docks["Inspector"].widget()
    for text in (
        "Verified",
        f"{correspondence.W:.2e}",
        f"{correspondence.mvmp_W:.2e}",
        f"{correspondence.left.coefficient:.2f}",
        "±",
    ):
        assert text in hands.read(inspector)
    assert not inspector.atoms.figure.tiles[1][3].image.isNull()

    learn_a_little(hands)
    hands.click("Cancel learn")
    assert learning_task(hands.state) is None

    learn_a_little(hands)
    hands.drop(room_files / "right.png")
    hands.drop(room_files / "left.png")
    hands.wait(lambda: hands.state[Inputs].files.left.name == "right.png")
    assert learning_task(hands.state) is None and hands.state[LearningState].runs[0].run.steps

    learn_a_little(hands)
    assert not window.close()
    (question,) = (box for box in window.findChildren(QMessageBox) if box.isVisible())
    next(button for button in question.buttons() if button.text() == "Discard").click()
    hands.wait(lambda: not window.isVisible())
    assert not window.workspace.busy
    assert window.workspace.close(60)
    names = {thread.name.rstrip("_0123456789").split()[0] for thread in threading.enumerate()}
    assert names <= {"MainThread", "stereoviz-pool", "pytest_timeout"}


def test_an_empty_window_says_what_to_do_and_leaves_half_of_itself_to_the_spheres(hands):
    window, spheres = hands.window, hands.window.canvas.spheres
    assert "Open two photographs" in hands.read(window.docks["Inspector"])
    assert (window.width(), window.height()) == (1280, 720)
    assert spheres.width() * spheres.height() >= 1280 * 720 / 2
    hands.choose("Light theme")
    assert spheres.scene.colours.background == LIGHT.canvas
    assert window.grab().toImage().pixelColor(1270, 600).name() == LIGHT.panel
