"""The docks that hold panels, and where they are in each named layout."""

import base64
import zlib
from contextlib import suppress
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QEnterEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QToolButton, QWidget

from stereoviz.gui.widgets.controls import tooltip
from stereoviz.gui.widgets.theme import DARK, load_icon
from stereoviz.workspace.shell.appearance import INSPECT_LAYOUT

_SIDE_WIDTH = 296
_BOTTOM_HEIGHT = 160
_SMALL_WINDOW_HEIGHT = 720

_GRIP_HEIGHT = 10
# Qt ignores a stored layout that has another version.
_STATE_VERSION = 416848872


@dataclass(frozen=True)
class DockPlace:
    """A dock's default position, and the layouts that show it.

    `behind` is the title of the dock it is tabbed with.
    """

    dock: QDockWidget
    area: Qt.DockWidgetArea
    behind: str
    layouts: tuple[str, ...]


class DockLayouts(QObject):
    """Each layout remembers how the user has arranged it, as text in `saved`."""

    was_reset = Signal()

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._places: list[DockPlace] = []
        self.layout = INSPECT_LAYOUT
        self.saved: dict[str, str] = {}
        self.temporary = False
        """Whether the panels are in a temporary arrangement, which must not be saved."""

    @property
    def layouts(self) -> list[str]:
        return list(
            dict.fromkeys([INSPECT_LAYOUT, *(name for place in self._places for name in place.layouts)])
        )

    def add(self, place: DockPlace) -> None:
        """The dock appears with the next `place_docks` or `reset`."""
        self._places.append(place)
        place.dock.hide()

    def place_docks(self) -> None:
        # A dock goes before those that are tabs behind it.
        for place in sorted(self._places, key=lambda place: bool(place.behind)):
            self._place(place)

    def switch_to(self, layout: str) -> None:
        if layout != self.layout:
            self.save()
            self.layout = layout
            self.restore()

    def save(self) -> None:
        if not self.temporary:
            # zlib's checksum keeps damaged bytes from Qt, which trusts them.
            state = self._window.saveState(_STATE_VERSION).data()
            self.saved[self.layout] = base64.b64encode(zlib.compress(state)).decode()

    def restore(self) -> None:
        """Restore the layout as it was saved or, failing that, to its defaults."""
        with suppress(KeyError, ValueError, zlib.error):
            state = zlib.decompress(base64.b64decode(self.saved[self.layout]))
            if self._window.restoreState(state, _STATE_VERSION):
                # The stored layout says nothing about a panel that has been added since.
                for place in self._places:
                    if place.dock.objectName().encode("utf-16-be") not in state:
                        self._place(place)
                return
        self.reset()

    def reset(self) -> None:
        for place in self._places:
            self._window.removeDockWidget(place.dock)
        self.place_docks()
        self.fit()
        self.was_reset.emit()

    def default_sizes(self) -> tuple[int, int]:
        """The side panels' width and the bottom ones' height leave the spheres half of a small window."""
        spare_height = max(self._window.height() - _SMALL_WINDOW_HEIGHT, 0)
        return max(_SIDE_WIDTH, self._window.width() // 5), _BOTTOM_HEIGHT + spare_height // 3

    def fit(self) -> None:
        """Give the panels their default sizes."""
        window = self._window
        side, bottom = (
            [each.dock for each in self._places if window.dockWidgetArea(each.dock) == area]
            for area in (Qt.DockWidgetArea.RightDockWidgetArea, Qt.DockWidgetArea.BottomDockWidgetArea)
        )
        width, height = self.default_sizes()
        fractions = [dock.widget().property("height_fraction") or 0 for dock in bottom if not dock.isHidden()]
        height = max([height, *(round(fraction * window.height()) for fraction in fractions)])
        window.resizeDocks(side, [width] * len(side), Qt.Orientation.Horizontal)
        window.resizeDocks(bottom, [height] * len(bottom), Qt.Orientation.Vertical)
        if len(row := [dock for dock in bottom if not dock.isHidden()]) > 1:
            preferred = [max(dock.sizeHint().width(), 1) for dock in row]
            widths = [(window.width() - width) * each // sum(preferred) for each in preferred]
            window.resizeDocks(row, widths, Qt.Orientation.Horizontal)

    def _place(self, place: DockPlace) -> None:
        self._window.addDockWidget(place.area, place.dock)
        front = next((each.dock for each in self._places if each.dock.windowTitle() == place.behind), None)
        if front:
            self._window.tabifyDockWidget(front, place.dock)
        place.dock.setVisible(self.layout in place.layouts)
        if front:
            front.raise_()


class Dock(QDockWidget):
    """A slim grip replaces the title bar.

    `key` identifies the dock in stored layouts, so it must never change.
    """

    def __init__(self, title: str, key: str, panel: QWidget, parent: QWidget) -> None:
        super().__init__(title, parent)
        self.setObjectName(key)
        self.setWidget(panel)
        self.setFeatures(self.DockWidgetFeature.DockWidgetMovable | self.DockWidgetFeature.DockWidgetClosable)
        self._grip = _Grip(title)
        self._grip.closer.clicked.connect(self.close)
        self.setTitleBarWidget(self._grip)

    def enterEvent(self, event: QEnterEvent) -> None:
        self._grip.highlight(True)

    def leaveEvent(self, event: QEvent) -> None:
        self._grip.highlight(False)


class _Grip(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__(toolTip=tooltip(f"{title}: drag to move this panel."))
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.closer = QToolButton(self)
        self.closer.setToolTip(tooltip("Close. The Window menu brings it back."))
        self.closer.setAccessibleName(f"Close {title}")
        self.closer.setProperty("role", "grip")
        self.closer.setIcon(load_icon("close", DARK.muted))
        self.closer.setFixedSize(3 * _GRIP_HEIGHT, _GRIP_HEIGHT)
        self.closer.setCursor(Qt.CursorShape.ArrowCursor)
        self.closer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.closer.hide()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.closer, 0, Qt.AlignmentFlag.AlignRight)

    def sizeHint(self) -> QSize:
        return QSize(6 * _GRIP_HEIGHT, _GRIP_HEIGHT)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def highlight(self, hovered: bool) -> None:
        self.closer.setVisible(hovered)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.closer.isVisible():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self.palette().placeholderText())
                for offset in range(-12, 13, 6):
                    painter.drawEllipse(QPointF(self.width() / 2 + offset, self.height() / 2), 1.2, 1.2)
