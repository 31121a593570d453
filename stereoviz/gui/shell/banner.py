"""Notices, warnings and errors, shown above the spheres until they are dismissed or expire."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QToolButton, QVBoxLayout, QWidget

from stereoviz.gui.canvas.layout import TITLE_HEIGHT
from stereoviz.gui.canvas.panel import CanvasPanel
from stereoviz.gui.widgets.controls import button, label, row
from stereoviz.gui.widgets.panel import watch
from stereoviz.gui.widgets.theme import DARK, load_icon, theme_of
from stereoviz.workspace.core.messages import Message, Messages
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.shell.appearance import Appearance

_MAX_SHOWN = 3
_NOTICE_MS = 15_000
_MARGIN = 2
_MAX_WIDTH = 1100


class Banner(QWidget):
    """One or two lines float over the row of titles, which move into the panes, so the spheres stay put.

    For more lines, or while something else takes the spheres' place, the canvas makes room.
    """

    def __init__(self, workspace: Workspace, canvas: CanvasPanel) -> None:
        super().__init__(canvas)
        self._workspace, self._canvas = workspace, canvas
        self._strips: dict[Message, QFrame] = {}
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(4)
        canvas.installEventFilter(self)
        watch(self, workspace, _shown_messages, self._show)
        watch(self, workspace, lambda state: state[Appearance].presenting, lambda _: self._place())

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
        width = min(self._canvas.width() - 2 * _MARGIN, _MAX_WIDTH)
        height = self.heightForWidth(width) if self._strips else 0
        spheres, emphasis = self._canvas.spheres, theme_of(self._workspace.state).emphasis
        titles = round(TITLE_HEIGHT * emphasis) if not spheres.isHidden() else -2 * _MARGIN if height else 0
        spheres.set_titles_covered(bool(self._strips))
        self.setGeometry((self._canvas.width() - width) // 2, _MARGIN, width, height)
        self._canvas.column.setContentsMargins(0, max(height - titles - _MARGIN, 0), 0, 0)

    def _strip(self, message: Message) -> QFrame:
        text = label(message.text, wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        closer = QToolButton()
        closer.setIcon(load_icon("close", DARK.muted))
        closer.setToolTip("Dismiss")
        closer.setAccessibleName("Dismiss")
        closer.clicked.connect(lambda: self._workspace.dismiss(lambda each: each == message))
        layout = row(text, closer, stretch={0: 1})
        layout.setContentsMargins(10, 2, 3, 2)
        if offered := message.button:
            layout.insertWidget(1, button(offered.text, lambda: offered.command(self._workspace)))
        strip = QFrame()
        strip.setProperty("level", message.level)
        strip.setLayout(layout)
        if message.level == "notice" and not message.persistent:
            QTimer.singleShot(_NOTICE_MS, closer, closer.click)
        return strip


def _shown_messages(state: State) -> tuple[Message, ...]:
    """Large text leaves room for only the newest. The others appear as it goes."""
    return state[Messages].items[-1 if state[Appearance].presenting else -_MAX_SHOWN :]
