"""The Learn menu, and learning's part of the toolbar."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QSlider, QToolButton, QWidget

from stereoviz.gui import theme
from stereoviz.gui.panel import label, tooltip, watch
from stereoviz.gui.window import Window
from stereoviz.workspace import learning
from stereoviz.workspace.learning_state import Learning, is_running, learning_task, run_to_continue, shown_run
from stereoviz.workspace.opening import Opened, posed_pair
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

_MENU = "Learn"
_RHO_STEP = 0.5
_MAX_RHO = 10
_RHO_TIP = (
    "ρ weighs the stereo terms in learning. At 0 each view learns alone; the higher it is, the more partners "
    "must agree. Another ρ starts another run, and the old one is kept."
)


def add_controls(window: Window) -> None:
    play = window.add_action(
        _MENU,
        "&Learn",
        _play_or_pause,
        shortcut="Ctrl+L",
        tip="Learn the atoms' scales from this pair, or pause (Ctrl+L). After a finished run, go on further.",
        enabled=lambda state: state[Opened].pair,
    )
    step = window.add_action(
        _MENU,
        "S&tep",
        learning.step_learning,
        shortcut="Ctrl+.",
        icon="step",
        tip="Half an iteration (Ctrl+.): the E step chooses atoms in new patches; the M step reshapes them.",
        enabled=posed_pair,
    )
    stop = window.add_action(
        _MENU,
        "&Stop",
        learning.stop_learning,
        icon="stop",
        tip="Stop learning and show the pairs again. The run is kept.",
        enabled=lambda state: learning_task(state) or state[Learning].cursor is not None,
    )
    reset = window.add_action(
        _MENU,
        "&Reset",
        learning.reset_learning,
        icon="reset",
        tip="Reset to the starting scales. The seed stays, so the same run follows.",
        enabled=lambda state: shown_run(state) or run_to_continue(state),
    )
    fast = window.add_action(
        _MENU,
        "&Full speed",
        lambda workspace: learning.set_full_speed(workspace, not workspace.state[Learning].full_speed),
        icon="fast",
        tip="Full speed: learn as fast as possible, without showing each step.",
        checked=lambda state: state[Learning].full_speed,
    )
    window.toolbar.addSeparator()
    window.toolbar.addActions([play, step, stop, reset, fast])
    window.toolbar.addWidget(RhoSlider(window.workspace))
    for action in (stop, reset, fast):
        _button(window, action).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)

    def show_play(now: tuple[bool, theme.Theme]) -> None:
        play.setText("&Pause" if now[0] else "&Learn")
        play.setIcon(theme.icon("pause" if now[0] else "play", now[1].accent))

    # Wide enough for either word, so that the buttons beside it stay where they are.
    show_play((True, theme.DARK))
    _button(window, play).setMinimumWidth(_button(window, play).sizeHint().width() + 2)
    watch(play, window.workspace, lambda state: (_is_playing(state), theme.theme_of(state)), show_play)


class RhoSlider(QWidget):
    """The number follows the handle, and ρ changes when the handle is let go."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setToolTip(tooltip(_RHO_TIP))
        self._number = label()
        self._number.setFixedWidth(self.fontMetrics().horizontalAdvance("ρ 10.0"))
        self._slider = slider = QSlider(Qt.Orientation.Horizontal)
        slider.setTracking(False)
        slider.setPageStep(2)
        slider.setObjectName("Learning rho")
        slider.setAccessibleName("Learning rho")
        slider.setMaximum(round(_MAX_RHO / _RHO_STEP))
        slider.setFixedWidth(84)
        slider.sliderMoved.connect(lambda notch: self._show_number(notch * _RHO_STEP))
        slider.valueChanged.connect(
            lambda notch: learning.change_learn_settings(workspace, rho=notch * _RHO_STEP)
        )
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 0, 6, 0)
        row.setSpacing(2)
        row.addWidget(self._number)
        row.addWidget(slider)
        row.addStretch()
        watch(self, workspace, lambda state: state[Learning].settings.rho, self._show)

    def _show(self, rho: float) -> None:
        self._show_number(rho)
        with QSignalBlocker(self._slider):
            self._slider.setValue(round(rho / _RHO_STEP))

    def _show_number(self, rho: float) -> None:
        self._number.setText(f"ρ {rho:.1f}")


def _is_playing(state: State) -> bool:
    return state[Learning].waiting or is_running(state)


def _play_or_pause(workspace: Workspace) -> None:
    if workspace.state[Learning].waiting:
        learning.stop_learning(workspace)
    elif is_running(workspace.state):
        learning.pause_learning(workspace)
    else:
        learning.start_learning(workspace)


def _button(window: Window, action: QAction) -> QToolButton:
    button = window.toolbar.widgetForAction(action)
    assert isinstance(button, QToolButton)
    return button
