"""The dictionary's atoms as they change, with their use counts, and the choice of the run on show."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QColor, QHelpEvent, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QToolButton, QToolTip, QVBoxLayout

from stereoviz.atoms.functions import function_named
from stereoviz.gui.learning.turns import Turns
from stereoviz.gui.learning.view import View, short_name, single_view
from stereoviz.gui.panel import Panel, tooltip
from stereoviz.gui.spheres.scene import SIDES
from stereoviz.gui.theme import theme_of
from stereoviz.learning.records import Run
from stereoviz.records import Array
from stereoviz.workspace.learning_cursor import iteration_of
from stereoviz.workspace.learning_results import choose_run
from stereoviz.workspace.learning_state import KeptRun, Learning, run_on_show
from stereoviz.workspace.state import Selector, State
from stereoviz.workspace.workspace import Workspace

_SAMPLES = 48
_NAME_WIDTH, _RUN_NAME_WIDTH = 14, 48
_COUNT_HEIGHT, _LINE_HEIGHT = 17, 3
_GAP = 3


@dataclass(frozen=True, eq=False)
class Tile:
    """`name` is that of its line of tiles, if it is the first there."""

    kept: KeptRun
    iteration: int
    side: int
    row: int
    place: QRect
    name: str

    @property
    def scale(self) -> Array:
        dictionary = self.kept.run.dictionary_at(self.iteration)
        return (dictionary.left, dictionary.right)[self.side][self.row]

    @property
    def uses(self) -> int | None:
        return self.kept.run.steps[self.iteration - 1].uses[self.side][self.row] if self.iteration else None


class Gallery(Panel):
    """A line of tiles for each side, or for each run. A tile is one patch wide, over its curves' colour."""

    def __init__(self, workspace: Workspace, select: Selector[View], turns: Turns) -> None:
        super().__init__(workspace)
        self.setMinimumSize(170, 84)
        self._select = select
        self.watch(
            lambda state: (select(state), run_on_show(state), theme_of(state)),
            lambda _: turns.ask(self.update),
        )

    def tiles(self) -> Iterator[Tile]:
        state = self.workspace.state
        view = self._select(state)
        runs = view.runs or (KeptRun(0, Run(state[Learning].settings, state[Learning].start), ""),)
        lines: list[tuple[str, KeptRun, list[tuple[int, int]]]] = []
        for kept in runs:
            counts = len(kept.run.start.left), len(kept.run.start.right)
            left, right = ([(side, row) for row in range(count)] for side, count in enumerate(counts))
            lines += (
                [(short_name(kept), kept, left + right)]
                if view.compares
                else [("L", kept, left), ("R", kept, right)]
            )
        columns = max(len(atoms) for _, _, atoms in lines)
        margin, parting = (_RUN_NAME_WIDTH, 2 * _GAP) if view.compares else (_NAME_WIDTH, 0)
        room = self.height() // len(lines)
        below = _COUNT_HEIGHT if room > 2 * _COUNT_HEIGHT else 2 * _LINE_HEIGHT
        size = max(min((self.width() - margin - parting) // columns - _GAP, room - below), 2)
        start = (self.width() - columns * (size + _GAP) - parting + margin + _GAP) // 2
        for line, (name, kept, atoms) in enumerate(lines):
            top = (self.height() + (2 * line - len(lines)) * (size + below)) // 2
            for column, (side, row) in enumerate(atoms):
                place = QRect(start + column * (size + _GAP) + side * parting, top, size, size)
                yield Tile(
                    kept, iteration_of(kept.run, view.cursor), side, row, place, "" if column else name
                )

    def paintEvent(self, event: QPaintEvent) -> None:
        view, theme, tiles = (
            self._select(self.workspace.state),
            theme_of(self.workspace.state),
            list(self.tiles()),
        )
        lines = sum(bool(tile.name) for tile in tiles)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            font = painter.font()
            font.setPixelSize(10 if view.compares else 11)
            painter.setFont(font)
            for tile in tiles:
                place, colour = tile.place, QColor(view.colour(theme, tile.kept, tile.row))
                painter.drawImage(place, _picture(tile))
                painter.fillRect(place.left(), place.bottom() + 1, place.width(), _LINE_HEIGHT, colour)
                if (
                    tile.uses is not None
                    and self.height() // lines > 2 * _COUNT_HEIGHT
                    and place.width() > 16
                ):
                    painter.setPen(QColor(theme.text if tile.uses else theme.warning))
                    below = QRect(place.left() - _GAP, place.bottom() + 4, place.width() + 2 * _GAP, 13)
                    painter.drawText(below, Qt.AlignmentFlag.AlignCenter, f"{tile.uses}×")
                painter.setPen(colour if view.compares else QColor(theme.muted))
                beside = QRect(0, place.top(), place.left() - 5, place.height())
                painter.drawText(
                    beside, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, tile.name
                )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            for tile in self.tiles():
                if tile.place.adjusted(0, 0, 0, _LINE_HEIGHT).contains(event.pos()):
                    QToolTip.showText(event.globalPos(), tooltip(_describe(tile)), self, tile.place)
                    return True
        return super().event(event)


def _describe(tile: Tile) -> str:
    alpha, beta = tile.scale
    text = f"{SIDES[tile.side].capitalize()} atom {tile.row + 1}: α={alpha:.1f} and β={beta:.1f} per radian."
    if tile.iteration:
        total = sum(step.uses[tile.side][tile.row] for step in tile.kept.run.steps[: tile.iteration])
        text += f" Chosen {tile.uses} times in iteration {tile.iteration}, and {total:,} times up to then."
    return text


def _picture(tile: Tile) -> QImage:
    run, (alpha, beta) = tile.kept.run, tile.scale
    steps = np.linspace(-0.5, 0.5, _SAMPLES) * run.settings.patch_size * run.start.pitch
    value = function_named(run.start.function)(*np.meshgrid(alpha * steps, beta * steps))
    grey = (110 + 145 * value / np.abs(value).max()).clip(0, 255).astype(np.uint8)
    return QImage(grey.tobytes(), _SAMPLES, _SAMPLES, _SAMPLES, QImage.Format.Format_Grayscale8).copy()


class GalleryPanel(Panel):
    def __init__(self, workspace: Workspace, turns: Turns, *actions: QAction) -> None:
        super().__init__(workspace)
        self.gallery = Gallery(workspace, single_view, turns)
        self.runs = QComboBox(placeholderText="Start")
        self.runs.setToolTip(
            tooltip("The run that these panels show. An old one had other images, masks or another pose.")
        )
        self.runs.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.runs.activated.connect(lambda _: choose_run(workspace, self.runs.currentData()))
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
        (kept.number, f"Old {kept.name.lower()}" if kept.out_of_date else kept.name, kept.source)
        for kept in state[Learning].runs
    )
