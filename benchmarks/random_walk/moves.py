"""What a restless user does to the window: menus, keys, the mouse, panels, dialogs and drops."""

import random
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QListView,
    QMessageBox,
    QSlider,
    QTabBar,
    QToolButton,
    QWidget,
)

from stereoviz.api.datasets import open_dataset
from stereoviz.api.tracks import match_dataset
from stereoviz.gui.export.dialog import ExportDialog
from stereoviz.gui.measuring.strip import MeasureStrip
from stereoviz.gui.shell.banner import Banner
from stereoviz.gui.shell.window import MainWindow
from stereoviz.io.results.pose import write_pose

_LEFT, _NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
# Chosen more often than the other menu items, as they start jobs or change what jobs work on.
_EVENTFUL = (
    "Undo", "Redo", "Reject the correspondence", "Next correspondence", "Add a correspondence",
    "Paint a mask", "Erase the mask", "Enlarge the inspector", "Later step of the pursuit",
    "Mask the sky and the rig",
    "Probe a point", "Same centre (paper)", "Verified", "Match again", "Estimate the pose", "Use the inverse",
    "Swap left and right", "Learn", "Step", "Stop", "Match with the learned dictionary",
    "Build the spheres from atoms", "Compare with the start", "Show the verdict", "Show the whole batch",
    "Save the workspace", "Globe", "Flat", "Inspect layout", "Learn layout",
    "3D", "Depth", "Measure a distance",
    "Reconstruct the whole scene", "Point cloud of the scene",
)  # fmt: skip
_WRITING = ("Save", "Export")
_NEVER = ("Quit",)
_SMALL_FIGURE = 256


class Moves:
    """Each move returns what it did, or nothing if it could not. Every file that it writes is in `folder`."""

    def __init__(self, window: MainWindow, dataset_file: Path, folder: Path, rng: random.Random) -> None:
        self._window, self._rng, self._written = window, rng, folder / "written"
        self._written.mkdir()
        self._dataset = shutil.copytree(dataset_file.parent, folder / "views") / dataset_file.name
        dataset, self._drops = open_dataset(self._dataset), []
        for left, right in dataset.listed[:4]:
            images = [dataset.files[left].image, dataset.files[right].image]
            write_pose(pose := folder / f"pose-{left}-{right}.json", dataset.given_pose(left, right))
            self._drops += [[*images, pose], [*images, pose], images, [pose]]
        (lens := folder / "lens.json").write_text('{"K": [90, 0, 64, 0, 90, 32, 0, 0, 1]}', encoding="utf-8")
        self._drops.append([lens])
        (damaged := folder / "damaged.png").write_bytes(images[0].read_bytes()[:999])
        match_dataset(dataset, output=folder / "scene", rows=64, dense=True)
        self._drops += [[images[0], damaged], [self._dataset], [folder / "scene" / "tracks.json"]]
        self._drops.append([images[0], _mostly_hidden(images[1], folder / "little-overlap.png")])
        self.weights: dict[Callable[[], str], int] = {
            self.eventful_item: 26,
            self.any_item: 22,
            self.click_spheres: 14,
            self.drag_spheres: 8,
            self.use_control: 20,
            self.measure: 4,
            self.cancel_job: 3,
            self.answer_message: 3,
            self.drop: 4,
            self.reopen: 3,
        }

    def open_first(self) -> str:
        return self._drop(self._drops[0])

    def eventful_item(self) -> str:
        return self._choose([action for action in self._items() if action.objectName() in _EVENTFUL])

    def any_item(self) -> str:
        return self._choose(self._items())

    def writing_item(self) -> str:
        return self._choose([each for each in self._items() if each.objectName().startswith(_WRITING)])

    def written_files(self) -> dict[str, int]:
        """Each file's checksum."""
        files = (path for path in self._written.rglob("*") if path.is_file())
        return {str(path.relative_to(self._written)): zlib.crc32(path.read_bytes()) for path in files}

    def click_spheres(self) -> str:
        return self._drag(self._window.canvas.spheres, 0)

    def drag_spheres(self) -> str:
        return self._drag(self._window.canvas.spheres, 3)

    def measure(self) -> str:
        """Click two points and type their distance, or else take up the tool."""
        strip = self._window.findChild(MeasureStrip)
        if not strip.isVisible():
            tools = [action for action in self._items() if action.objectName() == "Measure a distance"]
            return self._choose(tools) if tools else ""
        clicks = self.click_spheres(), self.click_spheres()
        if not strip.true_length.isVisible():
            return clicks[0] and "measure"
        strip.true_length.setText(text := self._rng.choice(("2.03", "80 cm", "0", "a door")))
        QTest.keyClick(strip.true_length, Qt.Key.Key_Return)
        return f"measure, and type {text}"

    def cancel_job(self) -> str:
        buttons = self._usable(self._window.statusBar(), QToolButton)
        return self._click([each for each in buttons if each.objectName().startswith("Cancel")])

    def answer_message(self) -> str:
        """A message's button, which may try a rival pose or switch the automatic mask off."""
        return self._click(self._usable(self._window.findChild(Banner), QAbstractButton))

    def drop(self) -> str:
        return self._drop(self._rng.choice(self._drops))

    def reopen(self) -> str:
        saved = sorted(self._written.glob("[!.]*.stereoviz"))
        return self._drop([self._rng.choice(saved)]) if saved else ""

    def use_control(self) -> str:
        """Any button, box, slider, tab or table that is visible, or a plot, map or histogram."""
        window, rng = self._window, self._rng
        kind = rng.choice(
            [QAbstractButton] * 3 + [QAbstractSpinBox, QComboBox, QSlider, QTabBar, QWidget, QWidget]
        )
        parents = [dock for dock in window.docks.values() if dock.isVisible()] + [
            window.canvas,
            window.toolbar,
        ]
        found = self._usable(window if kind is QTabBar else rng.choice(parents), kind)
        if kind is QAbstractButton:
            return self._click(
                [each for each in found if not (isinstance(each, QToolButton) and each.menu())]
            )
        if kind is QWidget:
            found = [each for each in found if _is_surface(each)]
        if kind is QTabBar:
            found = [each for each in found if each.count()]
        if not found:
            return ""
        widget = rng.choice(found)
        if kind is QWidget:
            return self._drag(widget, rng.choice((0, 3)))
        if kind is QTabBar:
            widget.setCurrentIndex(rng.randrange(widget.count()))
        else:
            QTest.keyClick(widget, rng.choice((Qt.Key.Key_Up, Qt.Key.Key_Down)))
        return f"step {kind.__name__} {widget.objectName() or widget.accessibleName()}"

    def answer_dialog(self) -> str:
        dialog = QApplication.activeModalWidget() or next(iter(self._usable(self._window, QDialog)), None)
        if dialog is None:
            return ""
        title = dialog.windowTitle()
        if isinstance(dialog, QMessageBox):
            return f"{title}: {self._click(dialog.buttons())}"
        if isinstance(dialog, QFileDialog) and (path := self._file_for(dialog)):
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            dialog.findChild(QListView, "listView").clearSelection()
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()
            if not dialog.isVisible():
                return f"{title}: {path.name}"
        if isinstance(dialog, ExportDialog):
            dialog.content.setCurrentIndex(self._rng.randrange(dialog.content.count()))
            dialog.across.setValue(_SMALL_FIGURE)
            return f"{title}: {self._click([dialog.findChild(QAbstractButton, 'Export')])}"
        dialog.reject()
        return f"{title}: Cancel"

    def _file_for(self, dialog: QFileDialog) -> Path | None:
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            return self._written / f"{dialog.windowTitle()} {self._rng.randrange(3)}.{dialog.defaultSuffix()}"
        if dialog.fileMode() == QFileDialog.FileMode.Directory:
            return None
        # Often a file of the wrong kind, which must be refused.
        return self._rng.choice([self._dataset, *sorted(self._written.glob("[!.]*.json"))])

    def _items(self) -> list[QAction]:
        docks = [dock.toggleViewAction() for dock in self._window.docks.values()]
        actions = [*self._window.actions(), *docks]
        return [each for each in actions if each.isEnabled() and each.objectName() not in _NEVER]

    def _choose(self, actions: list[QAction]) -> str:
        if not actions:
            return ""
        action = self._rng.choice(actions)
        name = action.objectName() or f"panel {action.text()}"
        action.trigger()
        return name

    def _click(self, buttons: list[QAbstractButton]) -> str:
        if not buttons:
            return ""
        button = self._rng.choice(buttons)
        name = button.objectName() or button.text() or button.accessibleName()
        button.click()
        return f"click {name}"

    def _drag(self, widget: QWidget, moves: int) -> str:
        if not widget.isVisible():
            return ""
        spots = [QPoint(self._rng.randint(0, widget.width()), self._rng.randint(0, widget.height()))]
        for _ in range(moves):
            spots.append(spots[-1] + QPoint(self._rng.randint(-40, 40), self._rng.randint(-40, 40)))
        QTest.mousePress(widget, _LEFT, _NO_KEYS, spots[0])
        for spot in spots[1:]:
            QTest.mouseMove(widget, spot)
        QTest.mouseRelease(widget, _LEFT, _NO_KEYS, spots[-1])
        return f"{'drag' if moves else 'click'} on {widget.accessibleName() or type(widget).__name__}"

    def _drop(self, paths: list[Path]) -> str:
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        how = (QPointF(300, 300), Qt.DropAction.CopyAction, data, _LEFT, _NO_KEYS)
        for event in (QDragEnterEvent(*how), QDropEvent(*how)):
            QApplication.sendEvent(self._window, event)
        return f"drop {' '.join(path.name for path in paths)}"

    @staticmethod
    def _usable(parent: QWidget, kind: type) -> list[QWidget]:
        return [each for each in parent.findChildren(kind) if each.isVisible() and each.isEnabled()]


def _mostly_hidden(image: Path, path: Path) -> Path:
    """A copy that is grey but for a part too small to confirm a pose, so that rival poses are offered."""
    with Image.open(image) as whole:
        width, height = whole.size
        box = (2 * width // 5, height // 3, 3 * width // 5, 2 * height // 3)
        hidden = Image.new("RGB", whole.size, "grey")
        hidden.paste(whole.crop(box), box)
    hidden.save(path)
    return path


def _is_surface(widget: QWidget) -> bool:
    """A viewport, or one of the project's widgets that takes the mouse itself."""
    own = type(widget).__module__.startswith("stereoviz") and "mousePressEvent" in vars(type(widget))
    parent = widget.parent()
    scrolled = isinstance(parent, QAbstractItemView) or parent.inherits("QGraphicsView")
    return own or (scrolled and widget is parent.viewport())
