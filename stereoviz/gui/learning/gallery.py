"""The dictionary's atoms as they change, with their usage counts, and the choice of the displayed run."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QToolButton, QToolTip, QVBoxLayout

from stereoviz.atoms.functions import function_named
from stereoviz.gui.canvas.scene import SIDES
from stereoviz.gui.learning.run_selection import RunSelection, chosen_run_only, short_name
from stereoviz.gui.widgets.controls import qimage_from, tooltip
from stereoviz.gui.widgets.panel import Panel
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.gui.widgets.theme import theme_of
from stereoviz.io.exports.figures import Figure, Tile, TileRow
from stereoviz.learning.records import Run
from stereoviz.learning.settings import LearnSettings
from stereoviz.records import Array
from stereoviz.workspace.core.state import Selector, State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning.cursor import displayed_dictionary, iteration_of
from stereoviz.workspace.learning.runs import choose_run
from stereoviz.workspace.learning.state import LearningState, RunEntry, displayed_run, shown_run
from stereoviz.workspace.matching.state import MatchingState

GALLERY = "Dictionary"

_SAMPLES, _EXPORT_SAMPLES, _EXPORT_COLUMNS = 48, 160, 10
_NAME_WIDTH, _RUN_NAME_WIDTH = 14, 48
_COUNT_HEIGHT, _LINE_HEIGHT = 17, 3
_GAP = 3


@dataclass(frozen=True, eq=False)
class GalleryTile:
    """Only the first tile of each row has a `name`, which labels the row."""

    entry: RunEntry
    iteration: int
    side: int
    row: int
    rect: QRect
    name: str

    @property
    def scale(self) -> Array:
        dictionary = self.entry.run.dictionary_at(self.iteration)
        return (dictionary.left, dictionary.right)[self.side][self.row]

    @property
    def uses(self) -> int | None:
        return self.entry.run.steps[self.iteration - 1].uses[self.side][self.row] if self.iteration else None


class Gallery(Panel):
    """A row of tiles for each view, or for each run.

    A tile is one patch wide, and underlined in its curves' colour.
    """

    def __init__(self, workspace: Workspace, select: Selector[RunSelection], redraws: RedrawQueue) -> None:
        super().__init__(workspace)
        self.setMinimumSize(170, 84)
        self._select = select
        self.watch(
            lambda state: (
                select(state),
                displayed_run(state),
                state[MatchingState].dictionary,
                theme_of(state),
            ),
            lambda _: redraws.request(self.update),
        )

    def tiles(self) -> Iterator[GalleryTile]:
        state = self.workspace.state
        selection = self._select(state)
        # Before any run, the Analysis panel shows the next one's start.
        runs = selection.runs or (
            RunEntry(0, displayed_run(state) if selection.detailed else _in_use(state), ""),
        )
        lines: list[tuple[str, RunEntry, list[tuple[int, int]]]] = []
        for entry in runs:
            counts = len(entry.run.start.left), len(entry.run.start.right)
            left, right = ([(side, row) for row in range(count)] for side, count in enumerate(counts))
            lines += (
                [(short_name(entry), entry, left + right)]
                if selection.compares
                else [("L", entry, left), ("R", entry, right)]
            )
        columns = max(len(atoms) for _, _, atoms in lines)
        margin, parting = (_RUN_NAME_WIDTH, 2 * _GAP) if selection.compares else (_NAME_WIDTH, 0)
        room = self.height() // len(lines)
        below = _COUNT_HEIGHT if room > 2 * _COUNT_HEIGHT else 2 * _LINE_HEIGHT
        size = max(min((self.width() - margin - parting) // columns - _GAP, room - below), 2)
        start = (self.width() - columns * (size + _GAP) - parting + margin + _GAP) // 2
        for line, (name, entry, atoms) in enumerate(lines):
            top = (self.height() + (2 * line - len(lines)) * (size + below)) // 2
            for column, (side, row) in enumerate(atoms):
                rect = QRect(start + column * (size + _GAP) + side * parting, top, size, size)
                yield GalleryTile(
                    entry, iteration_of(entry.run, selection.cursor), side, row, rect, "" if column else name
                )

    def paintEvent(self, event: QPaintEvent) -> None:
        selection, theme, tiles = (
            self._select(self.workspace.state),
            theme_of(self.workspace.state),
            list(self.tiles()),
        )
        lines = sum(bool(tile.name) for tile in tiles)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            font = painter.font()
            font.setPixelSize(10 if selection.compares else 11)
            painter.setFont(font)
            for tile in tiles:
                rect, colour = tile.rect, QColor(selection.colour(theme, tile.entry, tile.row))
                painter.drawImage(rect, qimage_from(_waveform(tile.entry.run, tile.scale, _SAMPLES)))
                painter.fillRect(rect.left(), rect.bottom() + 1, rect.width(), _LINE_HEIGHT, colour)
                if tile.uses is not None and self.height() // lines > 2 * _COUNT_HEIGHT and rect.width() > 16:
                    painter.setPen(QColor(theme.text if tile.uses else theme.warning))
                    below = QRect(rect.left() - _GAP, rect.bottom() + 4, rect.width() + 2 * _GAP, 13)
                    painter.drawText(below, Qt.AlignmentFlag.AlignCenter, f"{tile.uses}×")
                painter.setPen(colour if selection.compares else QColor(theme.muted))
                beside = QRect(0, rect.top(), rect.left() - 5, rect.height())
                painter.drawText(
                    beside, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, tile.name
                )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            for tile in self.tiles():
                if tile.rect.adjusted(0, 0, 0, _LINE_HEIGHT).contains(event.pos()):
                    QToolTip.showText(event.globalPos(), tooltip(_describe(tile)), self, tile.rect)
                    return True
        return super().event(event)


def _describe(tile: GalleryTile) -> str:
    alpha, beta = tile.scale
    text = f"{SIDES[tile.side].capitalize()} atom {tile.row + 1}: α={alpha:.1f} and β={beta:.1f} per radian."
    if tile.iteration:
        total = sum(step.uses[tile.side][tile.row] for step in tile.entry.run.steps[: tile.iteration])
        text += f" Chosen {tile.uses} times in iteration {tile.iteration}, and {total:,} times up to then."
    return text


def _in_use(state: State) -> Run:
    """The chosen run or, with none, a run that only holds the dictionary that matching uses."""
    entry = shown_run(state)
    return entry.run if entry else Run(LearnSettings(), state[MatchingState].dictionary)


def gallery_figure(state: State) -> Figure:
    """The dictionary under the cursor, below its start if it has been learned."""
    run = _in_use(state)
    iteration = iteration_of(run, state[LearningState].cursor)
    stages = {
        0: "start",
        iteration: f"iteration {iteration}" if iteration else displayed_dictionary(state)[0],
    }

    def tiles(stage: int) -> tuple[Tile, ...]:
        return tuple(
            Tile(_waveform(run, scale, _EXPORT_SAMPLES), f"{side} {row}\nα {scale[0]:.1f}\nβ {scale[1]:.1f}")
            for side in SIDES
            for row, scale in enumerate(getattr(run.dictionary_at(stage), side), 1)
        )

    rows = (
        TileRow("" if first else name, every[first : first + _EXPORT_COLUMNS])
        for name, every in ((name, tiles(stage)) for stage, name in stages.items())
        for first in range(0, len(every), _EXPORT_COLUMNS)
    )
    return Figure((), rows=tuple(rows))


def _waveform(run: Run, scale: Array, samples: int) -> Array:
    """Grey bytes, one patch wide."""
    alpha, beta = scale
    steps = np.linspace(-0.5, 0.5, samples) * run.settings.patch_size * run.start.pitch
    value = function_named(run.start.function)(*np.meshgrid(alpha * steps, beta * steps))
    return (110 + 145 * value / np.abs(value).max()).clip(0, 255).astype(np.uint8)


class GalleryPanel(Panel):
    def __init__(self, workspace: Workspace, redraws: RedrawQueue, save: QAction) -> None:
        super().__init__(workspace)
        self.gallery = Gallery(workspace, chosen_run_only, redraws)
        self.runs = QComboBox()
        self.runs.setToolTip(
            tooltip(
                "The dictionary that the correspondences come from, or the run that these panels show. An "
                "old run was learned with other images, masks or another pose."
            )
        )
        self.runs.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.runs.activated.connect(lambda _: choose_run(workspace, self.runs.currentData()))
        row = QHBoxLayout()
        row.addWidget(self.runs, 1)
        button = QToolButton()
        button.setDefaultAction(save)
        row.addWidget(button)
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 4, 6, 4)
        column.setSpacing(2)
        column.addWidget(self.gallery, 1)
        column.addLayout(row)
        self.watch(_choices, self._show_choices)

    def sizeHint(self) -> QSize:
        return QSize(230, 160)

    def _show_choices(self, choices: tuple[int | None, tuple[tuple[int | None, str, str], ...]]) -> None:
        with QSignalBlocker(self.runs):
            self.runs.clear()
            for index, (number, name, tip) in enumerate(choices[1]):
                self.runs.addItem(name, number)
                self.runs.setItemData(index, tooltip(tip), Qt.ItemDataRole.ToolTipRole)
            self.runs.setCurrentIndex(max(self.runs.findData(choices[0]), 0))
            self.runs.view().setMinimumWidth(self.runs.view().sizeHintForColumn(0) + 24)


def _choices(state: State) -> tuple[int | None, tuple[tuple[int | None, str, str], ...]]:
    """The chosen run's number, and each item's number, name and tooltip."""
    in_use = None, f"In use: {state[MatchingState].dictionary_name}", "The correspondences come from it."
    runs = (
        (
            each.number,
            f"Old {each.name.lower()}" if each.out_of_date else each.name,
            f"Learned from {each.source}.",
        )
        for each in state[LearningState].runs
    )
    return state[LearningState].shown, (in_use, *runs)
