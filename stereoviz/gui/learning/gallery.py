"""The dictionary's atoms as they change, with their use counts, and the choice of the run on show."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QEvent, QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QColor, QHelpEvent, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QToolButton, QToolTip, QVBoxLayout, QWidget

from stereoviz.atoms.functions import function_named
from stereoviz.gui.learning.curve import scale_colour
from stereoviz.gui.panel import Panel, tooltip
from stereoviz.gui.theme import Theme, theme_of
from stereoviz.learning.records import Run
from stereoviz.records import Array
from stereoviz.workspace.learning import Learning, run_on_show
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

_SIDES = ("Left", "Right")
_SAMPLES = 48
_NAME_WIDTH = 14
_COUNT_HEIGHT = 17
_GAP = 3


class Gallery(QWidget):
    """A row of tiles for each side. A tile is one patch wide, and underlined in its curves' colour."""

    def __init__(self, run: Run, theme: Theme) -> None:
        super().__init__()
        self.setMinimumSize(170, 84)
        self.run, self._theme = run, theme

    def show_run(self, now: tuple[Run, Theme]) -> None:
        self.run, self._theme = now
        self.update()

    def tiles(self) -> Iterator[tuple[int, int, Array, QRect]]:
        """The side, row, scales and place of each atom."""
        sides = (self.run.dictionary.left, self.run.dictionary.right)
        columns = max(map(len, sides))
        size = min((self.width() - _NAME_WIDTH) // columns - _GAP, self.height() // 2 - _COUNT_HEIGHT)
        left = (self.width() - columns * (size + _GAP) + _NAME_WIDTH + _GAP) // 2
        for side, scales in enumerate(sides):
            top = self.height() // 2 + (side - 1) * (size + _COUNT_HEIGHT)
            for row, scale in enumerate(scales):
                yield side, row, scale, QRect(left + row * (size + _GAP), top, size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            for side, row, scale, tile in self.tiles():
                painter.drawImage(tile, self._picture(scale))
                below = QRect(tile.left(), tile.bottom() + 1, tile.width(), _COUNT_HEIGHT - 1)
                painter.fillRect(
                    below.adjusted(0, 0, 0, 3 - below.height()), QColor(scale_colour(self._theme, row))
                )
                if self.run.steps:
                    uses = self.run.steps[-1].uses[side][row]
                    painter.setPen(QColor(self._theme.text if uses else self._theme.warning))
                    painter.drawText(below.adjusted(0, 3, 0, 0), Qt.AlignmentFlag.AlignCenter, f"{uses}×")
                if row == 0:
                    painter.setPen(QColor(self._theme.muted))
                    name = QRect(tile.left() - _NAME_WIDTH, tile.top(), _NAME_WIDTH, tile.height())
                    painter.drawText(name, Qt.AlignmentFlag.AlignVCenter, _SIDES[side][0])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            for side, row, scale, tile in self.tiles():
                if tile.adjusted(0, 0, 0, _COUNT_HEIGHT).contains(event.pos()):
                    QToolTip.showText(
                        event.globalPos(), tooltip(self._describe(side, row, scale)), self, tile
                    )
                    return True
        return super().event(event)

    def _describe(self, side: int, row: int, scale: Array) -> str:
        text = f"{_SIDES[side]} atom {row + 1}: α={scale[0]:.1f} and β={scale[1]:.1f} per radian."
        if uses := [step.uses[side][row] for step in self.run.steps]:
            text += f" Chosen {uses[-1]} times in the last batch, and {sum(uses):,} times in all."
        return text

    def _picture(self, scale: Array) -> QImage:
        dictionary = self.run.dictionary
        steps = np.linspace(-0.5, 0.5, _SAMPLES) * self.run.settings.patch_size * dictionary.pitch
        value = function_named(dictionary.function).value(*np.meshgrid(scale[0] * steps, scale[1] * steps))
        grey = (110 + 145 * value / np.abs(value).max()).clip(0, 255).astype(np.uint8)
        return QImage(grey.tobytes(), _SAMPLES, _SAMPLES, _SAMPLES, QImage.Format.Format_Grayscale8).copy()


class GalleryPanel(Panel):
    def __init__(self, workspace: Workspace, *actions: QAction) -> None:
        super().__init__(workspace)
        self.gallery = Gallery(run_on_show(workspace.state), theme_of(workspace.state))
        self.runs = QComboBox(placeholderText="Start")
        self.runs.setToolTip(tooltip("The run that these panels show."))
        self.runs.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.runs.activated.connect(lambda _: workspace.update(Learning, shown=self.runs.currentData()))
        row = QHBoxLayout()
        row.addWidget(self.runs, 1)
        for action in actions:
            button = QToolButton()
            button.setDefaultAction(action)
            row.addWidget(button)
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 4, 6, 4)
        column.setSpacing(2)
        column.addWidget(self.gallery, 1)
        column.addLayout(row)
        self.watch(lambda state: (run_on_show(state), theme_of(state)), self.gallery.show_run)
        self.watch(_choices, self._show_choices)

    def sizeHint(self) -> QSize:
        return QSize(250, 160)

    def _show_choices(self, choices: tuple[int | None, tuple[tuple[int, str, str], ...]]) -> None:
        with QSignalBlocker(self.runs):
            self.runs.clear()
            for index, (number, name, source) in enumerate(choices[1]):
                self.runs.addItem(name, number)
                self.runs.setItemData(index, tooltip(f"Learned from {source}."), Qt.ItemDataRole.ToolTipRole)
            self.runs.setCurrentIndex(self.runs.findData(choices[0]))
            self.runs.view().setMinimumWidth(self.runs.view().sizeHintForColumn(0) + 24)
        self.runs.setEnabled(bool(choices[1]))


def _choices(state: State) -> tuple[int | None, tuple[tuple[int, str, str], ...]]:
    return state[Learning].shown, tuple(
        (kept.number, f"{kept.name} (earlier pair)" if kept.out_of_date else kept.name, kept.source)
        for kept in state[Learning].runs
    )
