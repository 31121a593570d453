"""Labels, buttons and other small controls that several panels use."""

import html
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QFocusEvent, QImage, QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QDoubleSpinBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from stereoviz.records import Array


def label(text: str = "", role: str = "", *, tip: str = "", wrap: bool = False) -> QLabel:
    """A label that never interprets its text as markup.

    Its roles are styled in resources/theme/window.qss.
    """
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setToolTip(tooltip(tip))
    widget.setWordWrap(wrap)
    return widget


def set_role(widget: QWidget, role: str) -> None:
    # Styling is slow.
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def empty_hint(text: str) -> QLabel:
    """The label of an empty panel, which says what to do next."""
    widget = label(text, "muted", wrap=True)
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    widget.setMargin(16)
    return widget


def tooltip(text: str) -> str:
    """Any text as a tooltip that wraps and shows it literally."""
    return f"<p>{html.escape(text)}</p>" if text else ""


class NumberBox(QDoubleSpinBox):
    """Reports a typed number only once it is complete, and ignores the wheel until it has the focus."""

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


class SegmentedButtons(QFrame):
    """A row of buttons of which one is checked. `options` are their names and tooltips."""

    def __init__(
        self, options: Sequence[tuple[str, str]], chosen: Callable[[int], object], *, stretch: bool = True
    ) -> None:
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
            if stretch:
                each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            group.addButton(each, index)
        group.idClicked.connect(chosen)
        self.setLayout(
            row(*self.buttons, spacing=0, stretch=dict.fromkeys(range(len(options)), int(stretch)))
        )

    def show_choice(self, index: int, texts: Sequence[str] = ()) -> None:
        self.buttons[index].setChecked(True)
        for each, text in zip(self.buttons, texts, strict=False):
            each.setText(text)


def action_switch(actions: list[QAction]) -> QFrame:
    """The toolbar's row of buttons for menu items of which one is checked."""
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


def column_of(owner: QWidget, *widgets: QWidget) -> QWidget:
    column = QVBoxLayout(owner)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(5)
    for widget in widgets:
        column.addWidget(widget)
    return owner


def qimage_from(pixels: Array) -> QImage:
    """A copy of grey, RGB or RGBA bytes."""
    pixels = np.ascontiguousarray(pixels)
    formats = QImage.Format
    layout = {(): formats.Format_Grayscale8, (3,): formats.Format_RGB888, (4,): formats.Format_RGBA8888}[
        pixels.shape[2:]
    ]
    return QImage(pixels.data, pixels.shape[1], len(pixels), pixels.strides[0], layout).copy()
