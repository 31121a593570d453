"""Full screen for a lecture: the spheres, the status line and, once there is a run, the bottom panels."""

from PySide6.QtCore import QObject, Qt

from stereoviz.gui.panel import watch
from stereoviz.gui.window import BOTTOM, Window
from stereoviz.workspace.appearance import INSPECT, Appearance, toggle_presenting
from stereoviz.workspace.learning_state import run_on_show
from stereoviz.workspace.messages import Message
from stereoviz.workspace.state import State

_TOPIC = "presenting"
_KEYS_HINT = "F11 ends presenting. The keys work as usual, and F1 lists them."
_BOTTOM_SHARE = 0.32


def install(window: Window) -> None:
    window.add_action(
        "Window",
        "&Present",
        toggle_presenting,
        shortcut="F11",
        tip="Full screen, with large type and thick lines.",
        checked=is_presenting,
    )
    window.stage.add_scene_part(lambda state: {"presenting": is_presenting(state)})
    _Presenter(window)


def is_presenting(state: State) -> bool:
    return state[Appearance].presenting


class _Presenter(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        watch(self, window.workspace, _wishes, lambda wishes: self._show(*wishes))

    def _show(self, presenting: bool, layout: str, with_panels: bool) -> None:
        window, arrangement = self._window, self._window.arrangement
        if presenting != arrangement.borrowed:
            self._switch(presenting)
        if presenting:
            arrangement.restore()
            window.toolbar.hide()
            for dock in window.docks.values():
                if not with_panels or window.dockWidgetArea(dock) != BOTTOM:
                    dock.hide()
            left = [dock for dock in window.docks.values() if not dock.isHidden()]
            height = round(_BOTTOM_SHARE * window.screen().size().height())
            window.resizeDocks(left, [height] * len(left), Qt.Orientation.Vertical)

    def _switch(self, presenting: bool) -> None:
        window, arrangement = self._window, self._window.arrangement
        arrangement.keep()
        arrangement.borrowed = presenting
        window.menuBar().setVisible(not presenting)
        full, others = Qt.WindowState.WindowFullScreen, window.windowState()
        window.setWindowState(others | full if presenting else others & ~full)
        window.stage.spheres.setFocus()
        if presenting:
            window.workspace.say(Message(_TOPIC, _KEYS_HINT))
        else:
            arrangement.restore()
            window.toolbar.show()
            window.workspace.unsay(lambda message: message.topic == _TOPIC)


def _wishes(state: State) -> tuple[bool, str, bool]:
    layout = state[Appearance].layout
    return is_presenting(state), layout, layout != INSPECT or bool(run_on_show(state).steps)
