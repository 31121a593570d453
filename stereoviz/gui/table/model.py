"""A Qt model straight over a table's arrays: only the cells in sight are ever formatted."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from stereoviz.gui.marks import VERDICT_COLOURS
from stereoviz.gui.panel import tooltip
from stereoviz.workspace.quantities import QUANTITIES, VERDICT
from stereoviz.workspace.table import NUMBER, Table, verdict_name

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
# Plain numbers: Qt asks for every role of every cell, and looking up its enums is slow.
_TEXT, _ALIGNMENT, _TIP = map(
    int, (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.TextAlignmentRole, Qt.ItemDataRole.ToolTipRole)
)
_SWATCH = int(Qt.ItemDataRole.DecorationRole)
_WORDS = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
_NUMBERS = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
_MEANINGS = {
    NUMBER: "The pair's number in its match.",
    VERDICT: "Whether a pair was verified, or why it was rejected.",
    **{key: quantity.meaning for key, quantity in QUANTITIES.items()},
}


class PairsModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table: Table | None = None
        self.keys: list[str] = []

    def show_table(self, table: Table | None) -> None:
        self.beginResetModel()
        self.table, self.keys = table, [] if table is None else list(table.columns)
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if self.table is None or parent.isValid() else len(self.table.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role == _ALIGNMENT:
            return _alignment(self.keys[index.column()])
        if role not in (_TEXT, _SWATCH, _TIP) or self.table is None:
            return None
        key, pair = self.keys[index.column()], self.table.order[index.row()]
        if role == _TEXT:
            return cell_text(key, self.table.columns[key][pair])
        # The verdict's own column is often out of sight.
        verdict = self.table.columns[VERDICT][pair]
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


def heading(table: Table, key: str) -> str:
    """Narrow: degrees are marked in the cells, and long units in the tooltip."""
    return "#" if key == NUMBER else table.title(key).removesuffix(" (°)").removesuffix(" (baselines)")


def cell_text(key: str, value: Any) -> str:
    if key == VERDICT:
        return verdict_name(value)
    if key == NUMBER:
        return str(value)
    if not np.isfinite(value):
        return "–" if np.isnan(value) else "far"
    return format(value, QUANTITIES[key].digits) + ("°" if key.endswith("error") else "")


def _alignment(key: str) -> int:
    return _WORDS if key == VERDICT else _NUMBERS
