"""A user's hands: real mouse and key events on the main window."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QFrame,
    QLabel,
    QLineEdit,
    QListView,
    QTabBar,
    QToolButton,
)

from stereoviz.gui.canvas.camera import ViewCamera
from stereoviz.gui.canvas.navigation import Navigation, initial_navigation
from stereoviz.gui.canvas.scene_3d import Composer3D
from stereoviz.gui.shell.first_frame import show_bare_window
from stereoviz.gui.shell.session import complete_window
from stereoviz.workspace.core.workspace import Workspace

LEFT = Qt.MouseButton.LeftButton


def open_window(qtbot, preferences):
    """Show the window as the program does."""
    window = show_bare_window(Workspace(), preferences)
    complete_window(window, preferences)
    qtbot.waitUntil(window.windowHandle().isExposed)
    return window


def screen_position(spheres, side, ray):
    """Where a ray is drawn, or None if it is out of view. In the 3D view, give a point in the left frame."""
    if isinstance(spheres.composer, Composer3D):
        return QPointF(*spheres.composer.eye.project(ray)[0])
    point = spheres.composer.projections[side].locate(ray)
    return None if point is None else QPointF(*point)


def face(spheres, left_ray):
    """Make the spheres face a ray at once, without zoom."""
    left = ViewCamera().facing(left_ray)
    spheres.navigation = Navigation(left, replace(left, base=initial_navigation(spheres.scene).right.base))


class Hands:
    def __init__(self, window, qtbot):
        self.window = window
        self._qtbot = qtbot

    @property
    def state(self):
        return self.window.workspace.state

    def wait(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def click_on(self, widget, point=None):
        """The click goes to the native window, so it reaches only what is really on top there."""
        # Each level of nested layouts settles in a pass of its own.
        for _ in range(4):
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        assert widget.isVisible() and widget.isEnabled()
        top = widget.window()
        where = widget.mapTo(top, widget.rect().center() if point is None else point)
        QTest.mouseMove(top.windowHandle(), where)
        QTest.mouseClick(top.windowHandle(), LEFT, pos=where)

    def click(self, name):
        """Click the visible button that has this name, or whose action has."""
        for button in self.window.findChildren(QAbstractButton):
            action = button.defaultAction() if isinstance(button, QToolButton) else None
            if button.isVisible() and name in ((action or button).objectName(), button.accessibleName()):
                return self.click_on(button)
        raise AssertionError(f"No button {name} is visible")

    def choose(self, name):
        """Choose a menu item."""
        action = self.window.findChild(QAction, name)
        assert action.isEnabled()
        action.trigger()

    def press(self, keys):
        """Press a shortcut, such as "Ctrl+Z". Shortcuts reach only the active window."""
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        QTest.keySequence(self.window.windowHandle(), QKeySequence(keys))
        QApplication.processEvents()

    def show_tab(self, title):
        for bar in self.window.findChildren(QTabBar):
            for index in range(bar.count()):
                if bar.isVisible() and bar.tabText(index) == title:
                    return self.click_on(bar, bar.tabRect(index).center())
        raise AssertionError(f"No tab {title} is visible")

    def type_into(self, box, text, enter=True):
        box.selectAll()
        QTest.keyClicks(box, text)
        if enter:
            # A list of completions, if it has opened by now, would take the Return.
            while popup := QApplication.activePopupWidget():
                popup.close()
            QTest.keyClick(box, Qt.Key.Key_Return)

    def name_file(self, path):
        """Answer the file dialog. Typed key by key, the name could be replaced by a folder along it."""
        (dialog,) = [each for each in self.window.findChildren(QFileDialog) if each.isVisible()]
        # Until the dialog has the focus, the suggested file stays selected and overrides the typed name.
        # Qt would then ask whether to replace that file, and wait for ever.
        dialog.findChild(QListView, "listView").clearSelection()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        how = (Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        for event in (QDragEnterEvent(QPointF(300, 300), *how), QDropEvent(QPointF(300, 300), *how)):
            QApplication.sendEvent(self.window.windowHandle(), event)

    def read(self, widget):
        """All the text that a widget shows."""
        QApplication.processEvents()
        return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())

    @property
    def banner(self):
        QApplication.processEvents()
        strips = (frame for frame in self.window.canvas.findChildren(QFrame) if frame.property("level"))
        labels = (label for strip in strips for label in strip.findChildren(QLabel))
        return "\n".join(label.text() for label in labels if label.isVisible())

    @property
    def status(self):
        return self.read(self.window.statusBar())
