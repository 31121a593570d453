"""The table of correspondences. Its model reads the arrays directly, and formats only the visible cells."""

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QFocusEvent, QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from stereoviz.gui.matching.marks import VERDICT_COLOURS
from stereoviz.gui.widgets.controls import tooltip
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.records import Array
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.quantities import QUANTITIES, VERDICT
from stereoviz.workspace.matching.selection import select
from stereoviz.workspace.matching.table import NUMBER, CorrespondenceTable, mark_lines, sort_by, verdict_name

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
# Plain integers, because Qt asks for every role of every cell, and looking up its enums is slow.
_TEXT, _ALIGNMENT, _TIP = map(
    int, (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.TextAlignmentRole, Qt.ItemDataRole.ToolTipRole)
)
_SWATCH = int(Qt.ItemDataRole.DecorationRole)
_ALIGN_WORDS = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
_ALIGN_NUMBERS = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
_MEANINGS = {
    NUMBER: "The number of the correspondence in its match.",
    VERDICT: "Whether a correspondence was verified, or why it was rejected.",
    **{key: quantity.meaning for key, quantity in QUANTITIES.items()},
}

_CELL_MARGINS = 8
_PAINT_DELAY_MS = 60
_WHOLE_LINE = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows


class CorrespondenceModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table: CorrespondenceTable | None = None
        self.keys: list[str] = []

    def show_table(self, table: CorrespondenceTable | None) -> None:
        self.beginResetModel()
        self.table, self.keys = table, [] if table is None else list(table.columns)
        self.endResetModel()

    @property
    def headings(self) -> list[str]:
        return [] if self.table is None else [heading(self.table, key) for key in self.keys]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if self.table is None or parent.isValid() else len(self.table.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role == _ALIGNMENT:
            return _alignment(self.keys[index.column()])
        if role not in (_TEXT, _SWATCH, _TIP) or self.table is None:
            return None
        key, correspondence = self.keys[index.column()], self.table.order[index.row()]
        if role == _TEXT:
            return cell_text(key, self.table.columns[key][correspondence])
        # The verdict's own column is often scrolled out of view.
        verdict = self.table.columns[VERDICT][correspondence]
        if not verdict:
            return None
        if role == _TIP:
            return f"Rejected: {verdict_name(verdict)}"
        return QColor(VERDICT_COLOURS[verdict]) if key == NUMBER else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if self.table is None or orientation != Qt.Orientation.Horizontal or section >= len(self.keys):
            return None
        key, sorting = self.keys[section], self.table.sorting
        if role == _TEXT:
            arrow = "" if key != sorting.by else "▾ " if sorting.descending else "▴ "
            return arrow + heading(self.table, key)
        if role == _TIP:
            return tooltip(f"{self.table.title(key)}. {_MEANINGS[key]} Click to sort.")
        return _alignment(key) if role == _ALIGNMENT else None


def heading(table: CorrespondenceTable, key: str) -> str:
    """A narrow heading: degrees are marked in the cells, and long units are in the tooltip."""
    if key in QUANTITIES and QUANTITIES[key].abbreviation:
        return QUANTITIES[key].abbreviation
    return "#" if key == NUMBER else table.title(key).removesuffix(" (baselines)")


def cell_text(key: str, value: Any) -> str:
    if key == VERDICT:
        return verdict_name(value)
    if key == NUMBER:
        return str(value)
    if not np.isfinite(value):
        return "–" if np.isnan(value) else "far"
    return format(value, QUANTITIES[key].digits) + ("°" if key.endswith("error") else "")


def _alignment(key: str) -> int:
    return _ALIGN_WORDS if key == VERDICT else _ALIGN_NUMBERS


class CorrespondenceTableView(QTableView):
    def __init__(self, workspace: Workspace, redraws: RedrawQueue) -> None:
        super().__init__()
        self._workspace, self._redraws, self._following = workspace, redraws, False
        self._model = CorrespondenceModel()
        self._model.setParent(self)
        self.setModel(self._model)
        self.setAccessibleName("Table of correspondences")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setMinimumHeight(90)
        self.setIconSize(QSize(7, 7))
        lines, header = self.verticalHeader(), self.horizontalHeader()
        lines.hide()
        lines.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        lines.setMinimumSectionSize(1)
        lines.setDefaultSectionSize(self.fontMetrics().height() + 5)
        # With the table's own selection, the header would visit every selected row each time it is drawn.
        header.setSelectionModel(QItemSelectionModel(self._model, header))
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.setStretchLastSection(True)
        header.sectionClicked.connect(self._sort)

    def show_table(self, shown: tuple[CorrespondenceTable | None, int | None]) -> None:
        """`shown` is the table, and the index of the selected correspondence among the displayed ones."""
        table, index = shown
        self._following = True
        if table is not self._model.table:
            if self._workspace.busy and self._model.rowCount() and self._resume_painting not in self._redraws:
                self._paint_later()
            headings, across = self._model.headings, self.horizontalScrollBar().value()
            widths = [self.columnWidth(column) for column in range(len(headings))]
            self._model.show_table(table)
            # A heading grows when the pose gets a unit.
            if table is not None and headings != self._model.headings:
                widths = [self._width(table, key) for key in self._model.keys]
            for column, width in enumerate(widths):
                self.setColumnWidth(column, width)
            # Scrolling needs the new extent now.
            self.doItemsLayout()
            self.horizontalScrollBar().setValue(across)
        if table is None or index is None:
            self.selectionModel().clear()
        elif (line := table.line_of(index)) != self.currentIndex().row():
            cell = self._model.index(line, max(self.columnAt(0), 0))
            self.selectionModel().setCurrentIndex(cell, _WHOLE_LINE)
        self._following = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().height() != event.oldSize().height():
            self.scrollTo(self.currentIndex())

    def scrollTo(
        self, index: Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible
    ) -> None:
        across = self.horizontalScrollBar().value()
        super().scrollTo(index, hint)
        self.horizontalScrollBar().setValue(across)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if not self._following and current.isValid() and self._model.table is not None:
            select(self._workspace, int(self._model.table.order[current.row()]))
            self._report_marked()

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._following:
            self._report_marked()

    def focusInEvent(self, event: QFocusEvent) -> None:
        # Qt would make the first row current, and so select its correspondence.
        QFrame.focusInEvent(self, event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        ends = {Qt.Key.Key_Home: 0, Qt.Key.Key_End: self._model.rowCount() - 1}
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() in ends and event.modifiers() == Qt.KeyboardModifier.NoModifier:
            self.selectionModel().setCurrentIndex(
                self._model.index(ends[Qt.Key(event.key())], 0), _WHOLE_LINE
            )
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Disabled, because it would format every row."""

    def copy(self) -> None:
        if len(lines := self._marked_lines()) and self._model.table is not None:
            QGuiApplication.clipboard().setText(self._model.table.as_text(lines))

    def _marked_lines(self) -> Array:
        marked = self.selectionModel().selection()
        spans = [np.arange(marked.at(i).top(), marked.at(i).bottom() + 1) for i in range(marked.count())]
        return np.unique(np.concatenate([np.empty(0, int), *spans]))

    def _report_marked(self) -> None:
        if self._model.table is not None:
            mark_lines(self._workspace, self._model.table, self._marked_lines())

    def _paint_later(self) -> None:
        """Every cell competes with a running job for the GIL, so the cells are painted in a frame of their
        own.
        """
        self.viewport().setUpdatesEnabled(False)
        self._redraws.request_after(_PAINT_DELAY_MS, self._resume_painting)

    def _resume_painting(self) -> None:
        self.viewport().setUpdatesEnabled(True)

    def _sort(self, column: int) -> None:
        sort_by(self._workspace, self._model.keys[column])
        self.scrollToTop()

    def _width(self, table: CorrespondenceTable, key: str) -> int:
        max_width = {NUMBER: "0000000", VERDICT: "ambiguous along the circle"}.get(key) or cell_text(
            key, 10.0
        )
        texts = (f"▾ {heading(table, key)}", max_width)
        return max(map(self.fontMetrics().horizontalAdvance, texts)) + _CELL_MARGINS
