"""File dialogs and questions. Each function returns at once, and calls back with the answer."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFileDialog,
    QMessageBox,
    QWidget,
)

ButtonRole = QMessageBox.ButtonRole
Answers: TypeAlias = Mapping[str, tuple[QMessageBox.ButtonRole, Callable[[], object]]]


def ask_for_file(
    parent: QWidget, title: str, start: Path, name_filter: str, chosen: Callable[[Path], object]
) -> None:
    dialog = _file_dialog(parent, title, start, name_filter, QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    _open(dialog)


def ask_for_files(
    parent: QWidget, title: str, start: Path, name_filter: str, chosen: Callable[[list[Path]], object]
) -> None:
    dialog = _file_dialog(parent, title, start, name_filter, QFileDialog.FileMode.ExistingFiles)
    dialog.filesSelected.connect(lambda names: chosen([Path(name) for name in names]))
    _open(dialog)


def ask_where_to_save(
    parent: QWidget, title: str, suggested: Path, name_filter: str, chosen: Callable[[Path], object]
) -> None:
    """A name that is typed without a suffix gets that of the suggested one."""
    dialog = _file_dialog(parent, title, suggested, name_filter, QFileDialog.FileMode.AnyFile)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested.suffix[1:])
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    _open(dialog)


def ask_for_folder(parent: QWidget, title: str, start: Path, chosen: Callable[[Path], object]) -> None:
    """Ask for an existing folder, or let the user create one."""
    dialog = QFileDialog(parent, title, str(start), fileMode=QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    _open(dialog)


def ask_question(parent: QWidget, title: str, text: str, answers: Answers) -> None:
    """Ask a question whose first answer is the default."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = {box.addButton(name, role): then for name, (role, then) in answers.items()}
    box.setDefaultButton(next(iter(buttons)))
    # The answer runs once the box has closed, because it may open another dialog or close the window.
    box.finished.connect(lambda: buttons.get(box.clickedButton(), lambda: None)())  # type: ignore[call-overload]
    box.open()


def _file_dialog(
    parent: QWidget, title: str, start: Path, name_filter: str, mode: QFileDialog.FileMode
) -> QFileDialog:
    return QFileDialog(parent, title, str(start), f"{name_filter};;All files (*)", fileMode=mode)


def _open(dialog: QFileDialog) -> None:
    # Qt's own dialog would leave room only for the sidebar's icons.
    if places := dialog.findChild(QWidget, "sidebar"):
        places.setMinimumWidth(120)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
