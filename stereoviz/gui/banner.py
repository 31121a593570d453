"""Notices, warnings and errors, above the spheres until they are dismissed or pass."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QToolButton, QVBoxLayout, QWidget

from stereoviz.gui.controls import button, row
from stereoviz.gui.panel import label, watch
from stereoviz.gui.spheres.layout import TITLE_HEIGHT
from stereoviz.gui.stage import Stage
from stereoviz.gui.theme import DARK, icon, theme_of
from stereoviz.gui.window import Window
from stereoviz.workspace.messages import Message, Messages
from stereoviz.workspace.workspace import Workspace

_MAX_SHOWN = 3
_NOTICE_MS = 15_000
_MARGIN = 2
_WIDEST = 1100


def install(window: Window) -> None:
    Banner(window.workspace, window.stage)


class Banner(QWidget):
    """A line or two float over the spheres' titles, so nothing jumps. For more, the spheres make room."""

    def __init__(self, workspace: Workspace, stage: Stage) -> None:
        super().__init__(stage)
        self._workspace, self._stage = workspace, stage
        self._strips: dict[Message, QFrame] = {}
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(4)
        stage.installEventFilter(self)
        watch(self, workspace, lambda state: state[Messages].items[-_MAX_SHOWN:], self._show)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._place()
        return False

    def _show(self, messages: tuple[Message, ...]) -> None:
        for gone in self._strips.keys() - set(messages):
            self._strips[gone].hide()
            self._strips.pop(gone).deleteLater()
        for message in messages:
            if message not in self._strips:
                self._strips[message] = self._strip(message)
                self._column.addWidget(self._strips[message])
                self._strips[message].show()
        self.setVisible(bool(messages))
        self.raise_()
        self._place()

    def _place(self) -> None:
        width = min(self._stage.width() - 2 * _MARGIN, _WIDEST)
        height = self.heightForWidth(width) if self._strips else 0
        titles = round(TITLE_HEIGHT * theme_of(self._workspace.state).emphasis)
        # Tall enough that no letter of the titles shows beneath.
        self.setGeometry((self._stage.width() - width) // 2, _MARGIN, width, max(height, titles - _MARGIN))
        self._stage.column.setContentsMargins(0, max(height - titles - _MARGIN, 0), 0, 0)

    def _strip(self, message: Message) -> QFrame:
        text = label(message.text, wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = QToolButton()
        dismiss.setIcon(icon("close", DARK.muted))
        dismiss.setToolTip("Dismiss")
        dismiss.setAccessibleName("Dismiss")
        dismiss.clicked.connect(lambda: self._workspace.unsay(lambda each: each == message))
        layout = row(text, dismiss, stretch={0: 1})
        layout.setContentsMargins(10, 2, 3, 2)
        if remedy := message.remedy:
            layout.insertWidget(1, button(remedy.text, lambda: remedy.command(self._workspace)))
        strip = QFrame()
        strip.setProperty("level", message.level)
        strip.setLayout(layout)
        if message.level == "notice" and not message.lasting:
            QTimer.singleShot(_NOTICE_MS, dismiss, dismiss.click)
        return strip
