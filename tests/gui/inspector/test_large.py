from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from stereoviz.gui.export.dialog import ExportDialog
from stereoviz.gui.inspector.large.view import LargeInspector
from stereoviz.gui.shell.banner import Banner
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.inspector.inspection import Inspection
from stereoviz.workspace.inspector.strip import energy_shares
from stereoviz.workspace.matching.selection import selected_index
from stereoviz.workspace.views.tools import active_tool, use_tool


def shown_docks(window):
    return {name for name, dock in window.docks.items() if not dock.isHidden()}


def frame_at(page, position):
    page.seek(position)
    return page.diagram.grab().toImage()


def test_the_enlarged_inspector_plays_both_animations_and_gives_the_window_back(matched, settle):
    hands, window = matched, matched.window
    view, docks, size = window.findChild(LargeInspector), shown_docks(window), window.size()
    use_tool(window.workspace, "add")
    hands.press("E")
    settle()
    assert active_tool(hands.state) == "select"
    dialog = ExportDialog(window)
    assert dialog.content.currentText() == "Patches and atoms"
    dialog.deleteLater()
    first = selected_index(hands.state)
    assert view.width() == window.width() and not shown_docks(window) and window.size() == size
    hands.wait(lambda: view.transform.position > 0)
    assert "gives a depth of" in hands.read(view)
    assert frame_at(view.transform, 0) != frame_at(view.transform, 0.6) != frame_at(view.transform, 1)

    hands.click("Pursuit")
    page, shares = view.pursuit, energy_shares(hands.state[Inspection].pursuits[1.0]).mean(axis=1)
    assert page.play_button.text() == "Pause"
    hands.click("Play")
    paused = page.position
    QTest.qWait(80)
    assert page.position == paused and page.play_button.text() == "Play"
    assert frame_at(page, 0.4) != frame_at(page, 0.6)
    assert f"Step 2: the best pair is subtracted. It takes {shares[1]:.0%}" in hands.read(view)
    QTest.keyClick(page.slider, Qt.Key.Key_End)
    assert f"capture {shares[:3].sum():.0%}" in hands.read(view) and page.play_button.text() == "Replay"

    hands.click("Show me another")
    assert selected_index(hands.state) != first and page.position == 0
    settle()
    hands.wait(lambda: page.position > 0)
    hands.press("X")
    assert "✓ Left-right error" in hands.read(view) and not shown_docks(window)
    window.workspace.post(Message("test", "Short."))
    hands.wait(lambda: view.y() > window.findChild(Banner).geometry().bottom())
    for key in ("F11", "F11", "Esc"):
        assert view.isVisible() and not shown_docks(window)
        hands.press(key)
    assert window.canvas.spheres.isVisible() and window.toolbar.isVisible() and shown_docks(window) == docks
    assert selected_index(hands.state) is not None

    hands.click("Atoms")
    hands.click("Watch MVMP choose these atoms")
    assert page.isVisible()
    hands.press("Delete")
    assert "No correspondence is selected" in hands.read(view)
    hands.press("F3")
    assert not view.isVisible() and "Runs" in shown_docks(window)
    hands.press("F2")
    assert shown_docks(window) == docks
