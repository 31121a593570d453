"""A question with a button for each answer."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

Role = QMessageBox.ButtonRole
Answers: TypeAlias = Mapping[str, tuple[QMessageBox.ButtonRole, Callable[[], object]]]


def ask(parent: QWidget, title: str, text: str, answers: Answers) -> None:
    """A question whose first answer is the default. It returns at once."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = {box.addButton(name, role): then for name, (role, then) in answers.items()}
    box.setDefaultButton(next(iter(buttons)))
    # Once the box has gone, as an answer may open another dialog or close the window.
    box.finished.connect(lambda: buttons.get(box.clickedButton(), lambda: None)())  # type: ignore[call-overload]
    box.open()
