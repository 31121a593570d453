"""A page with a title, a diagram that plays once, and a caption."""

import numpy as np
from PySide6.QtCore import QEasingCurve, QRectF, QSignalBlocker, Qt, QTimeLine
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QSlider, QVBoxLayout, QWidget

from stereoviz.gui.inspector.drawing import set_font
from stereoviz.gui.widgets.controls import button, label, row
from stereoviz.gui.widgets.panel import Panel
from stereoviz.gui.widgets.theme import theme_of
from stereoviz.workspace.core.workspace import Workspace

# Diagrams are laid out at this size, and scaled to fit.
WIDTH, HEIGHT = 1240, 440
_FRAME_MS = 33


class AnimatedPage(Panel):
    """A subclass gives `draw` and `caption_text`. Both depend on `position`, which runs from 0 to 1."""

    def __init__(self, workspace: Workspace, title: str, explanation: str, seconds: float) -> None:
        super().__init__(workspace)
        self.position, self.theme = 0.0, theme_of(workspace.state)
        self.diagram, self.caption = _Diagram(self), label(role="lead", wrap=True)
        self.timeline = QTimeLine(round(1000 * seconds), self)
        self.timeline.setEasingCurve(QEasingCurve.Type.Linear)
        self.timeline.setUpdateInterval(_FRAME_MS)
        self.timeline.valueChanged.connect(self._advance)
        self.timeline.stateChanged.connect(self._name_button)
        self._stop_at = 1.0
        self.play_button = button("Play", self._toggle)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(300)
        self.slider.setSingleStep(5)
        self.slider.setPageStep(100)
        self.slider.setAccessibleName("Position in the animation")
        self.slider.valueChanged.connect(lambda value: self.seek(value / self.slider.maximum()))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(label(title, "title", wrap=True))
        column.addWidget(label(explanation, "muted", wrap=True))
        column.addWidget(self.diagram, 1)
        controls = QWidget()
        controls.setLayout(row(self.play_button, self.slider, spacing=10, stretch={0: 2, 1: 3}))
        for widget in (self.caption, controls):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        column.addLayout(row(self.caption, controls, spacing=24, stretch={0: 4, 1: 1}))
        self.watch(theme_of, lambda _: self._move_to(self.position))

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def caption_text(self) -> str:
        raise NotImplementedError

    def play(self, start: float = 0.0, stop: float = 1.0) -> None:
        self.seek(start)
        self._stop_at = stop
        self.timeline.resume()

    def seek(self, position: float) -> None:
        self.timeline.stop()
        with QSignalBlocker(self.timeline):
            self.timeline.setCurrentTime(round(position * self.timeline.duration()))
        self._move_to(position)

    def text(
        self, painter: QPainter, box: QRectF, text: str, size: int, colour: str, bold: bool = False
    ) -> None:
        set_font(painter, size, bold)
        painter.setPen(QColor(colour))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous() and self.timeline.state() != QTimeLine.State.Running:
            self.play()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.timeline.stop()

    def _toggle(self) -> None:
        if self.timeline.state() == QTimeLine.State.Running:
            self.timeline.stop()
        else:
            self.play(self.position % 1)

    def _advance(self, position: float) -> None:
        if position >= self._stop_at:
            self.timeline.stop()
        self._move_to(min(position, self._stop_at))

    def _move_to(self, position: float) -> None:
        self.position, self.theme = position, theme_of(self.workspace.state)
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(position * self.slider.maximum()))
        self.caption.setText(self.caption_text())
        # Room for two lines, so that the diagram keeps its size as the caption changes.
        self.caption.setMinimumHeight(2 * self.caption.fontMetrics().lineSpacing() + 2)
        self._name_button()
        self.diagram.update()

    def _name_button(self) -> None:
        running = self.timeline.state() == QTimeLine.State.Running
        self.play_button.setText("Pause" if running else "Replay" if self.position == 1 else "Play")


class _Diagram(QWidget):
    def __init__(self, page: AnimatedPage) -> None:
        super().__init__()
        self._page = page

    def paintEvent(self, event: QPaintEvent) -> None:
        scale = min(self.width() / WIDTH, self.height() / HEIGHT)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.translate((self.width() - scale * WIDTH) / 2, (self.height() - scale * HEIGHT) / 2)
            painter.scale(scale, scale)
            self._page.draw(painter)


def eased(position: float, start: float, end: float) -> float:
    """0 before `start`, 1 after `end`, and smooth in between."""
    fraction = float(np.clip((position - start) / (end - start), 0, 1))
    return fraction * fraction * (3 - 2 * fraction)


def between(start: QRectF, end: QRectF, fraction: float) -> QRectF:
    return start.translated((end.topLeft() - start.topLeft()) * fraction)
