"""Layouts, presenting, keys, hints, and what is remembered."""

import json
import shutil
import threading
from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QToolButton

from stereoviz.api.inputs import PairFiles
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.shell.banner import Banner
from stereoviz.gui.shell.session import preferences_of
from stereoviz.gui.shell.window import BOTTOM, SIDE
from stereoviz.progress import Progress
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.matching.selection import select_clear_correspondence
from stereoviz.workspace.pose.commands import invert_pose
from stereoviz.workspace.shell.appearance import Appearance, show_layout
from stereoviz.workspace.shell.hints import FirstRunHints
from stereoviz.workspace.shell.preferences import Preferences, read_preferences, write_preferences
from tests.gui.hands import LEFT, Hands, open_window
from tests.workspace.helpers import show_image_pair


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch):
    """Call it to show a window as the program does, with a user's folder of this test's own."""
    monkeypatch.setenv("STEREOVIZ_HOME", str(tmp_path))
    windows = []

    def show():
        windows.append(open_window(qtbot, read_preferences()))
        return Hands(windows[-1], qtbot)

    yield show
    for window in windows:
        window.close()
        window.deleteLater()


def places(window):
    QApplication.processEvents()
    return {name: window.dockWidgetArea(dock) for name, dock in window.docks.items() if not dock.isHidden()}


def close_panel(hands, title):
    dock = hands.window.docks[title]
    hands.click_on(dock, QPoint(5, 30))
    hands.click(f"Close {title}")


def test_the_first_launch_fits_a_small_screen_and_messages_keep_off_the_spheres(matched):
    hands, window, spheres = matched, matched.window, matched.window.canvas.spheres
    assert spheres.width() * spheres.height() >= 1280 * 720 / 2
    assert not window.toolbar.findChild(QToolButton, "qt_toolbar_ext_button").isVisible()
    before = spheres.geometry()
    window.workspace.post(Message("test", "Short."))
    assert hands.banner == "Short." and spheres.geometry() == before
    titles = spheres.composer.backdrop().sprites
    assert min(title.corner[1] for title in titles) > window.findChild(Banner).geometry().bottom()
    for word in ("long", "longer"):
        window.workspace.post(Message("test", f"{word} " * 90, "warning"))
    QTest.qWait(50)
    assert (
        100
        < window.findChild(Banner).geometry().bottom()
        <= spheres.y() + PaneLayout.of(spheres.scene, 900, 300, 1).area.top
    )
    window.workspace.dismiss(lambda _: True)
    hands.wait(lambda: spheres.geometry() == before)


def test_each_layout_keeps_its_own_panels_and_can_be_reset(hands):
    window = hands.window
    usual, width = places(window), window.docks["Energy"].width()
    window.add_panel("Extra", QLabel(), BOTTOM, layouts=("Other",))
    close_panel(hands, "Energy")
    changed = places(window)
    assert usual.keys() - changed.keys() == {"Energy"} and "Extra" not in changed
    show_layout(window.workspace, "Other")
    assert places(window) == {"Extra": BOTTOM}
    hands.press("F2")
    assert places(window) == changed
    size = window.canvas.size()
    hands.choose("Reset this layout")
    assert places(window) == usual and window.canvas.size() == size
    assert window.docks["Energy"].width() == pytest.approx(width, abs=10)


def test_a_window_that_is_maximised_late_gets_its_panels_back(launch, monkeypatch):
    first = launch().window
    first.resize(1280, 720)
    first.dock_layouts.fit()
    QTest.qWait(50)
    width = first.docks["Inspector"].width()
    write_preferences(preferences_of(first).model_copy(update={"size": (640, 480)}))
    # The desktop, which the tests lack, resizes a maximised window some time after it is shown.
    monkeypatch.setattr(type(first), "isMaximized", lambda _: True)
    again = launch().window
    again.resize(1280, 720)
    QTest.qWait(50)
    assert again.docks["Inspector"].width() == width


def test_a_dragged_panel_a_closed_one_and_the_theme_are_remembered(launch):
    hands = launch()
    window, handle = hands.window, hands.window.windowHandle()
    start, goal = window.docks["Scales"].mapTo(window, QPoint(60, 4)), QPoint(4, window.height() // 3)
    QTest.mousePress(handle, LEFT, pos=start)
    for step in range(1, 9):
        QTest.mouseMove(handle, start + (goal - start) * step / 8, 20)
    QTest.mouseRelease(handle, LEFT, pos=goal, delay=300)
    hands.wait(lambda: not window.docks["Scales"].isFloating())
    assert places(window)["Scales"] not in (BOTTOM, SIDE)
    close_panel(hands, "Energy")
    hands.choose("Light theme")
    left_as = places(window)
    hands.press("F11")
    write_preferences(preferences_of(window))
    window.close()
    again = launch()
    assert places(again.window) == left_as and "Energy" not in left_as
    assert not again.state[Appearance].dark


def test_a_layout_that_the_first_release_stored_is_restored_and_a_new_panel_joins_it(launch, tmp_path):
    """The file was written with Energy closed and the inspector moved to the bottom."""
    shutil.copy(Path(__file__).with_name("released-window.json"), tmp_path / "window.json")
    window = launch().window
    assert places(window)["Inspector"] == BOTTOM and not {"Energy", "Analysis"} & places(window).keys()
    window.add_panel("New", QLabel(), SIDE, behind="Pose")
    window.dock_layouts.restore()
    assert window.docks["New"] in window.tabifiedDockWidgets(window.docks["Pose"]) and "New" in places(window)


@pytest.mark.parametrize(
    "text",
    ["\0{", json.dumps({"size": [-5, 10**30], "layout": "Gone", "docks": {"Inspect": "eJw=é", "Gone": ""}})],
)
def test_damaged_preferences_are_harmless(launch, tmp_path, text):
    (tmp_path / "window.json").write_text(text)
    window = launch().window
    assert {"Inspector", "Scales", "Energy"} <= places(window).keys() and window.canvas.width() > 300


def test_presenting_fills_the_screen_with_large_text_and_restores_the_panels(hands):
    window, summary = hands.window, hands.window.findChild(QLabel, "Summary")
    usual, height = places(window), summary.fontMetrics().height()
    for key in ("F11", "Esc"):
        hands.press("F11")
        assert window.isFullScreen() and window.canvas.spheres.scene.presenting
        assert not places(window) and not window.toolbar.isVisible()
        assert summary.fontMetrics().height() > 1.4 * height
        hands.press("F3")
        for word in ("first", "second"):
            window.workspace.post(Message("test", f"The {word} warning. " * 8, "warning"))
        assert "second" in hands.banner and "first" not in hands.banner
        assert 2 * window.canvas.spheres.height() >= window.height()
        assert summary.fontMetrics().horizontalAdvance(summary.text()) < summary.width()
        hands.press("F2")
        assert window.isFullScreen()
        hands.press(key)
        assert not window.isFullScreen() and places(window) == usual
        assert window.toolbar.isVisible() and window.menuBar().isVisible()


def test_many_jobs_neither_widen_the_window_nor_hide_that_results_are_out_of_date(matched):
    window, width = matched.window, matched.window.width()
    invert_pose(window.workspace)
    window.workspace.cancel("match")
    released = threading.Event()
    for number in range(3):
        stage = "A stage with a long description " * 2
        window.workspace.start(f"job {number}", stage, lambda: iter([Progress(released.wait(), "Done")]))
    QTest.qWait(200)
    line, crowded_width = window.findChild(QLabel, "Summary").text(), window.width()
    released.set()
    assert line.startswith("Out of date") and crowded_width == width


def test_no_layout_resizes_the_window(hands):
    window, size = hands.window, hands.window.size()
    for name in ("Energy", "Analysis"):
        # Either fits, but not both side by side.
        window.docks[name].widget().setMinimumWidth(480)
    for key in ("F3", "F2", "F4", "F3", "F2"):
        hands.press(key)
        assert window.size() == size


def test_no_two_actions_share_a_key_and_f1_lists_them_all(hands):
    window = hands.window
    keyed = [action for action in window.findChildren(QAction) if action.shortcuts()]
    uses = Counter(key.toString() for action in keyed for key in action.shortcuts())
    assert len(uses) > 30 and [key for key, count in uses.items() if count > 1] == []
    hands.press("F1")
    dialog = window.findChild(QDialog, "Keys and mouse")
    listed = hands.read(dialog)
    assert [action.text() for action in keyed if f">{action.objectName()}&emsp;" not in listed] == []
    dialog.close()
    hands.choose("About stereoviz")
    about = window.findChild(QDialog, "About stereoviz")
    assert "Tošić" in hands.read(about)
    about.close()


def test_hints_come_with_the_demo_advance_when_followed_and_stay_dismissed(hands, room):
    workspace = hands.window.workspace
    workspace.put(FirstRunHints(wanted=Preferences().hints))
    show_image_pair(workspace, room, PairFiles(*DEMO_FILES))
    hands.wait(lambda: "click one" in hands.banner)
    select_clear_correspondence(workspace)
    assert "press Learn" in hands.banner and preferences_of(hands.window).hints
    hands.click("Dismiss")
    assert "Learn" not in hands.banner and not preferences_of(hands.window).hints
    hands.choose("Show the hints again")
    for button in ("Next", "Next", "Done"):
        hands.click(button)
    assert not hands.banner and not preferences_of(hands.window).hints
