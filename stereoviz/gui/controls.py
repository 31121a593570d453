"""Small controls that several panels use."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QFocusEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QScrollArea,
    QToolButton,
    QWidget,
)

from stereoviz.gui.panel import tooltip


class NumberBox(QDoubleSpinBox):
    """Reports a typed number once it is finished, and leaves the wheel to its panel until it has focus."""

    def __init__(self, low: float, high: float, decimals: int, step: float, suffix: str = "") -> None:
        super().__init__()
        self.setDecimals(decimals)
        self.setRange(low, high)
        self.setSingleStep(step)
        self.setSuffix(suffix)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(56)

    def show_value(self, value: float) -> None:
        """Set the value without reporting it."""
        self.blockSignals(True)
        self.setValue(value)
        self.blockSignals(False)

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        # Qt would take the comma of 0,5 for a thousands separator, and read 5.
        return super().validate(text.replace(",", "."), position)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        # After the click has placed the cursor, so that typing replaces the number.
        QTimer.singleShot(0, self, self.selectAll)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


def button(text: str, clicked: Callable[[], object], tip: str = "") -> QPushButton:
    widget = QPushButton(text, autoDefault=False)
    widget.setObjectName(text.rstrip("…"))
    widget.setToolTip(tooltip(tip))
    widget.clicked.connect(lambda: clicked())
    return widget


def action_button(action: QAction, text: str) -> QPushButton:
    """A panel's button for a menu item."""
    widget = button(text, action.trigger)
    widget.setToolTip(action.toolTip())
    widget.setEnabled(action.isEnabled())
    action.enabledChanged.connect(widget.setEnabled)
    return widget


def switch(actions: list[QAction]) -> QFrame:
    """A row of checkable actions, of which one is on."""
    frame = QFrame()
    frame.setProperty("role", "switch")
    buttons = [QToolButton() for _ in actions]
    for each, action in zip(buttons, actions, strict=True):
        each.setDefaultAction(action)
    frame.setLayout(row(*buttons, spacing=0))
    return frame


def row(*widgets: QWidget, spacing: int = 6, stretch: Mapping[int, int] | None = None) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for index, widget in enumerate(widgets):
        layout.addWidget(widget, (stretch or {}).get(index, 0))
    return layout


def scrolling(content: QLayout) -> QScrollArea:
    """A panel's content, which scrolls rather than make the window taller."""
    content.setContentsMargins(10, 10, 10, 8)
    inner = QWidget()
    inner.setLayout(content)
    area = QScrollArea(widgetResizable=True)
    area.setWidget(inner)
    return area


def ask_for_files(
    parent: QWidget,
    title: str,
    start: Path,
    name_filter: str,
    chosen: Callable[[list[Path]], object],
    *,
    several: bool = False,
    save_suffix: str = "",
) -> None:
    """Ask for files to read or, given `save_suffix`, for one to write. It returns at once."""
    dialog = QFileDialog(parent, title, str(start), f"{name_filter};;All files (*)")
    if save_suffix:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(save_suffix)
    else:
        dialog.setFileMode(
            QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile
        )
    dialog.filesSelected.connect(lambda names: chosen([Path(name) for name in names]))
    _open(dialog)


def ask_for_folder(parent: QWidget, title: str, start: Path, chosen: Callable[[Path], object]) -> None:
    """It returns at once."""
    dialog = QFileDialog(parent, title, str(start), fileMode=QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    _open(dialog)


def _open(dialog: QFileDialog) -> None:
    # Qt's own dialog would leave room for the places' icons alone.
    if places := dialog.findChild(QWidget, "sidebar"):
        places.setMinimumWidth(120)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
