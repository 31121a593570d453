"""A panel's frame. A full title bar would repeat the tab or the panel's heading at the spheres' cost."""

from PySide6.QtCore import QEvent, QPointF, QSize, Qt
from PySide6.QtGui import QEnterEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QToolButton, QWidget

from stereoviz.gui.panel import tooltip
from stereoviz.gui.theme import DARK, icon

_GRIP_HEIGHT = 10


class Dock(QDockWidget):
    """A slim grip moves it; its close button shows while the pointer is over it."""

    def __init__(self, title: str, panel: QWidget, parent: QWidget) -> None:
        super().__init__(title, parent)
        self.setObjectName(title)
        self.setWidget(panel)
        self.setFeatures(self.DockWidgetFeature.DockWidgetMovable | self.DockWidgetFeature.DockWidgetClosable)
        self._grip = _Grip(title)
        self._grip.closer.clicked.connect(self.close)
        self.setTitleBarWidget(self._grip)

    def enterEvent(self, event: QEnterEvent) -> None:
        self._grip.light(True)

    def leaveEvent(self, event: QEvent) -> None:
        self._grip.light(False)


class _Grip(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__(toolTip=tooltip(f"{title}: drag to move this panel."))
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.closer = QToolButton(self)
        self.closer.setToolTip(tooltip("Close. The Window menu brings it back."))
        self.closer.setAccessibleName(f"Close {title}")
        self.closer.setProperty("role", "grip")
        self.closer.setIcon(icon("close", DARK.muted))
        self.closer.setFixedSize(3 * _GRIP_HEIGHT, _GRIP_HEIGHT)
        self.closer.setCursor(Qt.CursorShape.ArrowCursor)
        self.closer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.closer.hide()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.closer, 0, Qt.AlignmentFlag.AlignRight)

    def sizeHint(self) -> QSize:
        return QSize(6 * _GRIP_HEIGHT, _GRIP_HEIGHT)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def light(self, lit: bool) -> None:
        self.closer.setVisible(lit)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.closer.isVisible():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self.palette().placeholderText())
                for offset in range(-12, 13, 6):
                    painter.drawEllipse(QPointF(self.width() / 2 + offset, self.height() / 2), 1.2, 1.2)
