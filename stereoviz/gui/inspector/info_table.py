"""A small table of labelled values."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from stereoviz.gui.inspector.tiles import tight_grid
from stereoviz.gui.widgets.controls import label, set_role, tooltip


@dataclass(frozen=True)
class InfoRow:
    """A line of the table: one value, or two side by side."""

    name: str
    meaning: str
    values: tuple[str, ...]
    role: str = ""


class InfoTable(QWidget):
    def __init__(self, spacing: tuple[int, int] = (8, 3)) -> None:
        super().__init__()
        self._grid = tight_grid(self)
        self._grid.setHorizontalSpacing(spacing[0])
        self._grid.setVerticalSpacing(spacing[1])
        self._lines: list[list[QLabel]] = []
        for column in (1, 2):
            self._grid.setColumnStretch(column, 1)

    def show_rows(self, rows: Sequence[InfoRow]) -> None:
        while len(self._lines) < len(rows):
            self._add_line()
        for line, cells in enumerate(self._lines):
            texts = (rows[line].name, *rows[line].values) if line < len(rows) else ()
            for column, cell in enumerate(cells):
                cell.setVisible(column < len(texts))
            if texts:
                self._fill(line, rows[line], texts)

    def _add_line(self) -> None:
        self._lines.append([label() for _ in range(3)])
        for column, cell in enumerate(self._lines[-1]):
            cell.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._grid.addWidget(cell, len(self._lines) - 1, column)

    def _fill(self, line: int, info_row: InfoRow, texts: Sequence[str]) -> None:
        self._grid.addWidget(self._lines[line][1], line, 1, 1, 3 - len(info_row.values))
        for column, (cell, text) in enumerate(zip(self._lines[line], texts, strict=False)):
            cell.setText(text)
            cell.setToolTip(tooltip(info_row.meaning))
            cell.setContentsMargins(0, 6 if info_row.role == "caption" else 0, 0, 0)
            set_role(cell, info_row.role or ("" if column else "muted"))
