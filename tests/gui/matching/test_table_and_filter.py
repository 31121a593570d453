"""The sets, the table and the filter, under real mouse and key events."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QDoubleSpinBox, QMenu

from stereoviz.geometry.pose import Pose
from stereoviz.gui.matching.histogram import Histogram
from stereoviz.gui.matching.table import CorrespondenceTableView
from stereoviz.matching.pairs import Verdict
from stereoviz.sphere.ground_truth import ground_truth_error
from stereoviz.workspace.matching.display import count_of, shown_correspondences
from stereoviz.workspace.matching.filters import Filter, set_limits
from stereoviz.workspace.matching.selection import selected_correspondence, selected_index
from stereoviz.workspace.matching.state import MatchingState
from stereoviz.workspace.matching.table import correspondence_table
from tests.gui.hands import LEFT, screen_position


def click_heading(hands, view, key):
    header, column = view.horizontalHeader(), view.model().keys.index(key)
    hands.click_on(header, QPoint(header.sectionViewportPosition(column) + 20, 8))


def drag(histogram, start, end):
    """From one position on the histogram's axis, 0 to 1, to another."""
    top, box = histogram.window(), histogram.getViewBox()
    first, last = (
        histogram.mapTo(top, histogram.mapFromScene(box.mapViewToScene(QPointF(x, 0.6))))
        for x in (start, end)
    )
    # pyqtgraph drops a mouse move that comes within 10 ms of the last.
    QTest.mouseMove(top.windowHandle(), first)
    QTest.mousePress(top.windowHandle(), LEFT, pos=first)
    QTest.qWait(15)
    QTest.mouseMove(top.windowHandle(), last)
    QTest.mouseRelease(top.windowHandle(), LEFT, pos=last)
    QTest.qWait(15)


def test_two_clicks_list_the_worst_correspondences_and_the_table_is_linked_both_ways(matched, room):
    hands, spheres = matched, matched.window.canvas.spheres
    view, correspondences = (
        hands.window.findChild(CorrespondenceTableView),
        shown_correspondences(hands.state).correspondences,
    )
    errors = np.degrees(ground_truth_error(room, correspondences.left.ray, correspondences.right.ray))
    worst = np.argsort(-errors)
    hands.show_tab("Table")
    click_heading(hands, view, "true error")
    listed = [view.model().index(line, 1).data() for line in range(10)]
    assert listed == [f"{error:.3f}°" for error in errors[worst[:10]]]
    assert selected_index(hands.state) is None

    hands.click_on(view.viewport(), view.visualRect(view.model().index(2, 1)).center())
    assert spheres.scene.selected == worst[2]
    for key, line in (("n", 3), ("PgDown", 4), ("p", 3), ("Up", 2)):
        hands.press(key)
        assert (spheres.scene.selected, view.currentIndex().row()) == (worst[line], line)
    hands.press("Shift+Down")
    hands.press("Ctrl+C")
    titles, *lines = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
    copied = [float(line[titles.index("Ground-truth error (°)")]) for line in lines]
    assert copied == pytest.approx(errors[worst[2:4]], rel=1e-5)

    hands.window.resize(1280, 900)
    hands.wait(lambda: hands.window.docks["Table"].y() > hands.window.docks["Inspector"].geometry().bottom())
    hands.wait(lambda: spheres.settled and not hands.window.workspace.busy)
    for row in worst[::-1]:
        if (point := screen_position(spheres, "left", correspondences.left.ray[row])) is not None:
            QTest.mouseMove(hands.window.windowHandle(), spheres.mapTo(hands.window, point.toPoint()))
            if spheres.pointer.row == row:
                break
    hands.click_on(spheres, point.toPoint())
    assert worst[view.currentIndex().row()] == row
    assert view.viewport().rect().contains(view.visualRect(view.currentIndex()).center())

    hands.choose("Show the ten worst")
    assert len(spheres.scene.marks) == view.model().rowCount() == 10
    assert np.array_equal(
        selected_correspondence(hands.state)[0].correspondences.left.ray[
            selected_correspondence(hands.state)[1]
        ],
        correspondences.left.ray[worst[0]],
    )
    hands.window.resize(1280, 720)
    hands.wait(
        lambda: (
            hands.window.docks["Table"] in hands.window.tabifiedDockWidgets(hands.window.docks["Inspector"])
        )
    )
    hands.show_tab("Table")
    hands.click_on(view.viewport(), view.visualRect(view.model().index(2, 1)).center())
    hands.press("Return")
    hands.wait(
        lambda: "Verified" in hands.read(hands.window.docks["Inspector"]) and view.visibleRegion().isEmpty()
    )
    set_limits(hands.window.workspace, "error", (90, 99))
    assert "The filter hides every correspondence" in hands.read(hands.window.docks["Inspector"])


def test_dragged_ranges_and_reasons_filter_the_spheres_and_the_table_alike(matched, qtbot):
    hands, window, spheres = matched, matched.window, matched.window.canvas.spheres
    view, histogram = window.findChild(CorrespondenceTableView), window.findChild(Histogram)
    before, shown = spheres.scene.marks, shown_correspondences(hands.state)
    errors = np.degrees(shown.correspondences.error)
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
    drag(histogram, 0.6, 1.03)
    assert hands.state[Filter].limits["error"] == (pytest.approx(moved[0]), np.inf)

    QTest.keyClick(window.findChild(QComboBox, "Filter by"), Qt.Key.Key_Home)
    drag(histogram, 0.5, -0.03)
    both = (errors >= moved[0]) & (shown.correspondences.depth <= hands.state[Filter].limits["depth"][1])
    assert view.model().rowCount() == both.sum()
    drag(histogram, 0.8, 0.8)
    assert list(hands.state[Filter].limits) == ["error"]
    hands.click("Reset filter")
    assert len(spheres.scene.marks) == len(errors) and "shown" not in hands.status

    hands.press("r")
    verdicts = shown.match.correspondences.verdict
    assert view.model().rowCount() == len(verdicts) and "poor alignment" in spheres.scene.legend.labels
    menu = window.findChild(QMenu, "Verdicts")
    menu.popup(window.mapToGlobal(QPoint(300, 100)))
    item = next(action for action in menu.actions() if action.objectName() == "poor alignment")
    poor = np.count_nonzero(verdicts == Verdict.POOR_ALIGNMENT)
    assert item.isChecked() and item.text().endswith(f"\t{poor:,}")
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(item).center())
    assert len(spheres.scene.marks) == len(verdicts) - poor


def test_the_toolbar_switches_sets_colours_and_linking(matched, settle):
    window, spheres = matched.window, matched.window.canvas.spheres
    for name, key in (("Same centre (paper)", "paper"), ("Verified", "verified"), ("Guided", "guided")):
        matched.click(name)
        assert len(spheres.scene.marks) == count_of(matched.state, key)
    colour_by, titles = window.findChild(QComboBox, "Colour by"), []
    assert spheres.scene.legend.title == colour_by.currentText() == "W"
    QTest.keyClick(colour_by, Qt.Key.Key_Home)
    titles.append(spheres.scene.legend.title)
    for _ in range(colour_by.count() - 1):
        QTest.keyClick(colour_by, Qt.Key.Key_Down)
        titles.append(spheres.scene.legend.title)
    assert titles[0].startswith("Depth (m)") and len(set(titles)) == colour_by.count()
    assert "verified" in spheres.scene.legend.labels
    matched.choose("Rotate the spheres together")
    assert not spheres.scene.linked

    matched.show_tab("Matching")
    limit = window.findChild(QDoubleSpinBox, "max_parallax_deg")
    assert limit.text() == "No limit"
    matched.type_into(limit, "20")
    assert limit.text() == "20°"
    assert "Out of date" in matched.status
    matched.click("Cancel match")
    matched.click("Match again")
    settle()
    assert "Out of date" not in matched.status
    assert shown_correspondences(matched.state).correspondences.settings.max_parallax_deg == 20
    for typed, expected in (("no", 180), ("7°", 7), ("x", 7), ("180", 180)):
        matched.type_into(limit, typed)
        assert matched.state[MatchingState].settings.max_parallax_deg == expected
    assert limit.text() == "No limit"


def test_delete_rejects_every_selected_row_and_a_heading_widens_for_its_unit(matched, room):
    hands, view = matched, matched.window.findChild(CorrespondenceTableView)
    before = shown_correspondences(hands.state).rows
    hands.show_tab("Table")
    hands.click_on(view.viewport(), view.visualRect(view.model().index(2, 1)).center())
    for _ in range(9):
        hands.press("Shift+Down")
    hands.press("Delete")
    assert np.array_equal(shown_correspondences(hands.state).rows, np.delete(before, range(2, 12)))
    assert "10 rejected" in hands.status
    hands.press("Ctrl+Z")
    assert np.array_equal(shown_correspondences(hands.state).rows, before)

    hands.click_on(view.viewport(), view.visualRect(view.model().index(2, 1)).center())
    hands.press("Shift+Down")
    hands.show_tab("Inspector")
    hands.press("P")
    hands.press("Delete")
    assert np.array_equal(shown_correspondences(hands.state).rows, np.delete(before, 2))

    hands.show_tab("Table")
    table, column = correspondence_table(hands.state), view.model().keys.index("depth")
    match = table.shown.match
    unscaled = replace(
        match, correspondences=replace(match.correspondences, pose=Pose(room.pose.R, [1, 0, 0]))
    )
    for each in (None, replace(table, shown=replace(table.shown, match=unscaled)), table):
        view.show_table((each, None))
    assert view.model().headings[column] == "Depth (m)"
    assert view.columnWidth(column) >= view.horizontalHeader().sectionSizeHint(column)
