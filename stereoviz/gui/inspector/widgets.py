"""What the inspector's pages are built from."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QFrame, QLabel, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from stereoviz.gui.controls import row
from stereoviz.gui.inspector.facts import Fact
from stereoviz.gui.inspector.pictures import tight_grid
from stereoviz.gui.panel import label, set_role, tooltip


class Choice(QFrame):
    """A row of buttons across the panel, of which one is on. `options` are their names and tips."""

    def __init__(self, options: Sequence[tuple[str, str]], chosen: Callable[[int], object]) -> None:
        super().__init__()
        self.setProperty("role", "switch")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.buttons = [QToolButton() for _ in options]
        group = QButtonGroup(self)
        for index, (each, (name, tip)) in enumerate(zip(self.buttons, options, strict=True)):
            each.setText(name)
            each.setObjectName(name)
            each.setToolTip(tooltip(tip))
            each.setCheckable(True)
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            group.addButton(each, index)
        group.idClicked.connect(chosen)
        self.setLayout(row(*self.buttons, spacing=0, stretch=dict.fromkeys(range(len(options)), 1)))

    def show_choice(self, index: int, texts: Sequence[str] = ()) -> None:
        self.buttons[index].setChecked(True)
        for each, text in zip(self.buttons, texts, strict=False):
            each.setText(text)


class FactTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._grid = tight_grid(self)
        self._grid.setHorizontalSpacing(8)
        self._lines: list[list[QLabel]] = []
        for column in (1, 2):
            self._grid.setColumnStretch(column, 1)

    def show_facts(self, facts: Sequence[Fact]) -> None:
        while len(self._lines) < len(facts):
            self._add_line()
        for line, cells in enumerate(self._lines):
            texts = (facts[line].name, *facts[line].values) if line < len(facts) else ()
            for column, cell in enumerate(cells):
                cell.setVisible(column < len(texts))
            if texts:
                self._fill(line, facts[line], texts)

    def _add_line(self) -> None:
        self._lines.append([label() for _ in range(3)])
        for column, cell in enumerate(self._lines[-1]):
            cell.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._grid.addWidget(cell, len(self._lines) - 1, column)

    def _fill(self, line: int, fact: Fact, texts: Sequence[str]) -> None:
        self._grid.addWidget(self._lines[line][1], line, 1, 1, 3 - len(fact.values))
        for column, (cell, text) in enumerate(zip(self._lines[line], texts, strict=False)):
            cell.setText(text)
            cell.setToolTip(tooltip(fact.meaning))
            cell.setContentsMargins(0, 6 if fact.role == "caption" else 0, 0, 0)
            set_role(cell, fact.role or ("" if column else "muted"))


def column_of(owner: QWidget, *widgets: QWidget) -> QWidget:
    column = QVBoxLayout(owner)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(5)
    for widget in widgets:
        column.addWidget(widget)
    return owner
