"""Views, layers, the table and the filter, under real mouse and key events."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QMenu

from stereoviz.gui.table.histogram import Histogram
from stereoviz.gui.table.view import PairsView
from stereoviz.matching.pairs import Verdict
from stereoviz.sphere.ground_truth import ground_truth_error
from stereoviz.workspace.filters import Filter, set_limits
from stereoviz.workspace.selection import selected_index, selected_pair
from stereoviz.workspace.showing import shown_pairs
from tests.gui.hands import LEFT

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def hands_on(matched):
    """Shortcuts reach only the active window."""
    matched.window.activateWindow()
    matched.wait(matched.window.isActiveWindow)
    return matched


def press(hands, key, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(hands.window.windowHandle(), key, modifier)


def picture(hands):
    spheres = hands.window.stage.spheres
    hands.wait(lambda: spheres.settled and not hands.window.workspace.busy)
    image = spheres.grab().toImage()
    # Without the captions, which change whatever is drawn.
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[40:-60].astype(int)


def click_heading(hands, view, key):
    header, column = view.horizontalHeader(), view.model().keys.index(key)
    hands.click_on(header, QPoint(header.sectionViewportPosition(column) + 20, 8))


def drag(widget, start, end):
    top = widget.window()
    first, last = (widget.mapTo(top, QPoint(round(x * widget.width()), 20)) for x in (start, end))
    QTest.mousePress(top.windowHandle(), LEFT, pos=first)
    QTest.mouseMove(top.windowHandle(), last)
    QTest.mouseRelease(top.windowHandle(), LEFT, pos=last)


def test_each_view_layer_and_overlay_draws_something_else_of_the_same_selection(hands_on):
    hands, spheres = hands_on, hands_on.window.stage.spheres
    assert hands.window.toolbar.sizeHint().width() <= 1280
    press(hands, "n")
    seen = [picture(hands)]

    def expect_a_new_picture():
        seen.append(picture(hands))
        assert all((seen[-1] != earlier).any(axis=-1).sum() > 300 for earlier in seen[:-1])
        assert spheres.scene.selected == 0

    for name in ("Inside", "3D", "Flat"):
        hands.click(name)
        assert spheres.scene.projection == name.lower()
        expect_a_new_picture()
    press(hands, "1")
    for key in "fwi":
        press(hands, key)
        expect_a_new_picture()
    for key, word in (("2", "Whitened"), ("3", "Reconstruction"), ("4", "Residue")):
        press(hands, key, SHIFT)
        expect_a_new_picture()
        assert spheres.scene.caption.startswith(word)
    press(hands, "1", SHIFT)
    for key in "fwi":
        press(hands, key)
    assert np.array_equal(picture(hands), seen[0])


def test_two_clicks_list_the_worst_pairs_and_the_table_is_linked_both_ways(hands_on, room):
    hands, spheres = hands_on, hands_on.window.stage.spheres
    view, pairs = hands.window.findChild(PairsView), shown_pairs(hands.state).pairs
    errors = np.degrees(ground_truth_error(room, pairs.left.ray, pairs.right.ray))
    worst = np.argsort(-errors)
    hands.show_tab("Table")
    click_heading(hands, view, "true error")
    listed = [view.model().index(line, 1).data() for line in range(10)]
    assert listed == [f"{error:.3f}°" for error in errors[worst[:10]]]
    assert selected_index(hands.state) is None

    hands.click_on(view.viewport(), view.visualRect(view.model().index(2, 1)).center())
    assert spheres.scene.selected == worst[2]
    for key, line in (("n", 3), (Qt.Key.Key_PageDown, 4), ("p", 3), (Qt.Key.Key_Up, 2)):
        press(hands, key)
        assert (spheres.scene.selected, view.currentIndex().row()) == (worst[line], line)
    press(hands, Qt.Key.Key_Down, SHIFT)
    press(hands, "c", CONTROL)
    titles, *lines = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
    copied = [float(line[titles.index("True error (°)")]) for line in lines]
    assert copied == pytest.approx(errors[worst[2:4]], rel=1e-5)

    hands.window.resize(1280, 900)
    hands.wait(lambda: hands.window.docks["Table"].y() > hands.window.docks["Pair"].geometry().bottom())
    picture(hands)
    hovered = [-1]
    spheres.hovered.connect(hovered.append)
    for row in worst[::-1]:
        if (point := spheres.screen_position("left", pairs.left.ray[row])) is not None:
            QTest.mouseMove(hands.window.windowHandle(), spheres.mapTo(hands.window, point.toPoint()))
            if hovered[-1] == row:
                break
    hands.click_on(spheres, point.toPoint())
    assert worst[view.currentIndex().row()] == row
    assert view.viewport().rect().contains(view.visualRect(view.currentIndex()).center())

    hands.choose("Show the ten worst")
    assert len(spheres.scene.marks) == view.model().rowCount() == 10
    assert np.array_equal(
        selected_pair(hands.state)[0].pairs.left.ray[selected_pair(hands.state)[1]], pairs.left.ray[worst[0]]
    )
    hands.window.resize(1280, 720)
    hands.wait(
        lambda: hands.window.docks["Table"] in hands.window.tabifiedDockWidgets(hands.window.docks["Pair"])
    )
    hands.show_tab("Table")
    hands.click_on(view.viewport(), view.visualRect(view.model().index(2, 1)).center())
    press(hands, Qt.Key.Key_Return)
    hands.wait(
        lambda: "Verified" in hands.read(hands.window.docks["Pair"]) and view.visibleRegion().isEmpty()
    )
    set_limits(hands.window.workspace, "error", (90, 99))
    assert "The filter hides every pair" in hands.read(hands.window.docks["Pair"])


def test_dragged_ranges_and_reasons_filter_the_spheres_and_the_table_alike(hands_on, qtbot):
    hands, window, spheres = hands_on, hands_on.window, hands_on.window.stage.spheres
    view, histogram = window.findChild(PairsView), window.findChild(Histogram)
    before, shown = spheres.scene.marks, shown_pairs(hands.state)
    errors = np.degrees(shown.pairs.error)
    hands.show_tab("Table")
    qtbot.wait(10)

    drag(histogram, 0.5, 0.2)
    low, high = hands.state[Filter].limits["error"]
    kept = (low <= errors) & (errors <= high)
    assert high == pytest.approx(np.percentile(errors, 99.9) / 2, rel=0.03)
    assert 0 < len(spheres.scene.marks) == view.model().rowCount() == kept.sum() < len(errors)
    assert np.array_equal(spheres.scene.marks.colour, before.colour[kept])
    assert f"{kept.sum():,} of {len(errors):,} shown" in hands.status
    drag(histogram, 0.35, 0.45)
    moved = hands.state[Filter].limits["error"]
    assert moved[0] > low and moved[1] - moved[0] == pytest.approx(high - low)
    drag(histogram, 0.6, 1.0)
    assert hands.state[Filter].limits["error"] == (pytest.approx(moved[0]), np.inf)

    QTest.keyClick(window.findChild(QComboBox, "Filter by"), Qt.Key.Key_Home)
    drag(histogram, 0.5, 0.0)
    both = (errors >= moved[0]) & (shown.pairs.depth <= hands.state[Filter].limits["depth"][1])
    assert view.model().rowCount() == both.sum()
    drag(histogram, 0.8, 0.8)
    assert list(hands.state[Filter].limits) == ["error"]
    hands.click("Reset filter")
    assert len(spheres.scene.marks) == len(errors) and "shown" not in hands.status

    press(hands, "r")
    verdicts = shown.match.pairs.verdict
    assert view.model().rowCount() == len(verdicts) and "poor alignment" in spheres.scene.legend.labels
    menu = window.findChild(QMenu, "Verdicts")
    menu.popup(window.mapToGlobal(QPoint(300, 100)))
    item = next(action for action in menu.actions() if action.objectName() == "poor alignment")
    poor = np.count_nonzero(verdicts == Verdict.POOR_ALIGNMENT)
    assert item.isChecked() and item.text().endswith(f"\t{poor:,}")
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(item).center())
    assert len(spheres.scene.marks) == len(verdicts) - poor
