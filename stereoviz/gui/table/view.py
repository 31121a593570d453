"""The table's widget. Its current line is the selected pair; more lines can be marked, to copy them."""

from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QSize, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from stereoviz.gui.table.model import Index, PairsModel, cell_text, heading
from stereoviz.workspace.quantities import VERDICT
from stereoviz.workspace.selection import select
from stereoviz.workspace.table import NUMBER, Table, sort_by
from stereoviz.workspace.workspace import Workspace

_CELL_MARGINS = 8
_LATER_MS = 60
_WHOLE_LINE = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows


class PairsView(QTableView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._following = workspace, False
        self._model = PairsModel()
        self._model.setParent(self)
        self.setModel(self._model)
        self._later = QTimer(self, singleShot=True, interval=_LATER_MS)
        self._later.timeout.connect(partial(self.viewport().setUpdatesEnabled, True))
        self.setAccessibleName("Table of pairs")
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
        # With the table's own selection, the header would visit every marked line each time it is drawn.
        header.setSelectionModel(QItemSelectionModel(self._model, header))
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.setStretchLastSection(True)
        header.sectionClicked.connect(self._sort)

    def show_table(self, shown: tuple[Table | None, int | None]) -> None:
        """The table, and the selected pair's place among those on show."""
        table, index = shown
        self._following = True
        if table is not self._model.table:
            if self._workspace.busy and self._model.rowCount() and not self._later.isActive():
                self._paint_later()
            keys, across = self._model.keys, self.horizontalScrollBar().value()
            widths = [self.columnWidth(column) for column in range(len(keys))]
            self._model.show_table(table)
            if table is not None:
                for column, key in enumerate(self._model.keys):
                    self.setColumnWidth(
                        column, widths[column] if keys == self._model.keys else self._width(table, key)
                    )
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

    def focusInEvent(self, event: QFocusEvent) -> None:
        # Qt would make the first line current, and so select its pair.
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
        """Off: it would format every line in turn."""

    def copy(self) -> None:
        marked = self.selectionModel().selection()
        spans = [np.arange(marked.at(i).top(), marked.at(i).bottom() + 1) for i in range(marked.count())]
        if spans and self._model.table is not None:
            QGuiApplication.clipboard().setText(self._model.table.as_text(np.unique(np.concatenate(spans))))

    def _paint_later(self) -> None:
        """Every cell waits its turn with a job's Python, so the cells get a frame of their own."""
        self.viewport().setUpdatesEnabled(False)
        self._later.start()

    def _sort(self, column: int) -> None:
        sort_by(self._workspace, self._model.keys[column])
        self.scrollToTop()

    def _width(self, table: Table, key: str) -> int:
        widest = {NUMBER: "0000000", VERDICT: "ambiguous along the circle"}.get(key) or cell_text(key, 10.0)
        texts = (f"▾ {heading(table, key)}", widest)
        return max(map(self.fontMetrics().horizontalAdvance, texts)) + _CELL_MARGINS
