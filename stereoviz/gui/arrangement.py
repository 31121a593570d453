"""Where the panels are, in each named layout."""

import base64
import zlib
from contextlib import suppress
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow

from stereoviz.workspace.appearance import INSPECT

_SIDE_WIDTH = 296
_BOTTOM_HEIGHT = 160
_SMALL_WINDOW_HEIGHT = 720


@dataclass(frozen=True)
class Place:
    """A dock's usual place, and the layouts that show it."""

    dock: QDockWidget
    area: Qt.DockWidgetArea
    behind: QDockWidget | None
    layouts: tuple[str, ...]


class Arrangement(QObject):
    """Each layout keeps what the user makes of it, as text in `kept`."""

    was_reset = Signal()

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._places: list[Place] = []
        self.layout = INSPECT
        self.kept: dict[str, str] = {}
        self.borrowed = False
        """The panels are in a passing arrangement, which is not to be kept."""

    @property
    def layouts(self) -> list[str]:
        return list(dict.fromkeys([INSPECT, *(name for place in self._places for name in place.layouts)]))

    def add(self, place: Place) -> None:
        self._places.append(place)
        self._put(place)

    def switch_to(self, layout: str) -> None:
        if layout != self.layout:
            self.keep()
            self.layout = layout
            self.restore()

    def keep(self) -> None:
        if not self.borrowed:
            # zlib's checksum keeps damaged bytes from Qt, which trusts them.
            state = self._window.saveState(self._version).data()
            self.kept[self.layout] = base64.b64encode(zlib.compress(state)).decode()

    def restore(self) -> None:
        """As the layout was kept or, failing that, as it comes."""
        with suppress(KeyError, ValueError, zlib.error):
            state = zlib.decompress(base64.b64decode(self.kept[self.layout]))
            if self._window.restoreState(state, self._version):
                return
        self.reset()

    def reset(self) -> None:
        for place in self._places:
            self._window.removeDockWidget(place.dock)
        for place in self._places:
            self._put(place)
        self.fit()
        self.was_reset.emit()

    def usual_sizes(self) -> tuple[int, int]:
        """The side panels' width and the bottom ones' height leave the spheres half of a small window."""
        spare_height = max(self._window.height() - _SMALL_WINDOW_HEIGHT, 0)
        return max(_SIDE_WIDTH, self._window.width() // 5), _BOTTOM_HEIGHT + spare_height // 3

    def fit(self) -> None:
        """Give the panels their usual sizes."""
        window = self._window
        side, bottom = (
            [each.dock for each in self._places if window.dockWidgetArea(each.dock) == area]
            for area in (Qt.DockWidgetArea.RightDockWidgetArea, Qt.DockWidgetArea.BottomDockWidgetArea)
        )
        width, height = self.usual_sizes()
        shares = [dock.widget().property("height_share") or 0 for dock in bottom if not dock.isHidden()]
        height = max([height, *(round(share * window.height()) for share in shares)])
        window.resizeDocks(side, [width] * len(side), Qt.Orientation.Horizontal)
        window.resizeDocks(bottom, [height] * len(bottom), Qt.Orientation.Vertical)
        if len(row := [dock for dock in bottom if not dock.isHidden()]) > 1:
            wishes = [max(dock.sizeHint().width(), 1) for dock in row]
            widths = [(window.width() - width) * wish // sum(wishes) for wish in wishes]
            window.resizeDocks(row, widths, Qt.Orientation.Horizontal)

    @property
    def _version(self) -> int:
        """What was kept for other panels than today's is not used."""
        return (
            zlib.crc32(repr([(each.dock.objectName(), each.layouts) for each in self._places]).encode()) >> 1
        )

    def _put(self, place: Place) -> None:
        self._window.addDockWidget(place.area, place.dock)
        if place.behind:
            self._window.tabifyDockWidget(place.behind, place.dock)
        place.dock.setVisible(self.layout in place.layouts)
        if place.behind:
            place.behind.raise_()
