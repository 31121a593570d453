"""Full screen for a lecture: the spheres, the status bar and, once there is a run, the bottom panels.

The enlarged inspector also sets the panels aside, whether or not the window is full screen.
"""

from PySide6.QtCore import QEvent, QObject, Qt

from stereoviz.gui.shell.window import BOTTOM, MainWindow
from stereoviz.gui.widgets.panel import watch
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.core.state import State
from stereoviz.workspace.learning.state import displayed_run
from stereoviz.workspace.shell.appearance import INSPECT_LAYOUT, Appearance, toggle_presenting

_TOPIC = "presenting"
_KEYS_HINT = "F11 ends presenting. The keys work as usual, and F1 lists them."
# The spheres keep half of the screen, also with a verdict under them.
_BOTTOM_FRACTION = 0.3


def add_presenting(window: MainWindow) -> None:
    window.add_action(
        "Window",
        "&Present",
        toggle_presenting,
        shortcut="F11",
        tip="Full screen, with large text and thick lines.",
        checked=is_presenting,
    )
    window.canvas.add_scene_part(lambda state: {"presenting": is_presenting(state)})
    _Presenter(window)


def is_presenting(state: State) -> bool:
    return state[Appearance].presenting


class _Presenter(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._presenting = window, False
        watch(self, window.workspace, _presenting_options, lambda options: self._show(*options))

    def _show(self, presenting: bool, enlarged: bool, layout: str, with_panels: bool) -> None:
        window, dock_layouts = self._window, self._window.dock_layouts
        if not (presenting or enlarged or dock_layouts.temporary):
            return
        dock_layouts.save()
        dock_layouts.temporary = presenting or enlarged
        if presenting != self._presenting:
            self._switch(presenting)
        if not enlarged:
            dock_layouts.restore()
        window.toolbar.setVisible(not dock_layouts.temporary)
        if dock_layouts.temporary:
            for dock in window.docks.values():
                if enlarged or not with_panels or window.dockWidgetArea(dock) != BOTTOM:
                    dock.hide()
            self._size_panels()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The window reaches its full size later, when the window manager has answered.
        if event.type() == QEvent.Type.Resize:
            self._size_panels()
        return False

    def _size_panels(self) -> None:
        shown = [dock for dock in self._window.docks.values() if not dock.isHidden()]
        height = round(_BOTTOM_FRACTION * self._window.height())
        self._window.resizeDocks(shown, [height] * len(shown), Qt.Orientation.Vertical)

    def _switch(self, presenting: bool) -> None:
        window, self._presenting = self._window, presenting
        window.menuBar().setVisible(not presenting)
        full, others = Qt.WindowState.WindowFullScreen, window.windowState()
        window.setWindowState(others | full if presenting else others & ~full)
        window.canvas.spheres.setFocus()
        if presenting:
            window.installEventFilter(self)
            window.workspace.post(Message(_TOPIC, _KEYS_HINT))
        else:
            window.removeEventFilter(self)
            window.workspace.dismiss(lambda message: message.topic == _TOPIC)


def _presenting_options(state: State) -> tuple[bool, bool, str, bool]:
    look = state[Appearance]
    with_panels = look.layout != INSPECT_LAYOUT or bool(displayed_run(state).steps)
    return look.presenting, look.inspector_enlarged, look.layout, with_panels
