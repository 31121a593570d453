"""The strip under the spheres: a slider over the build-up or the run, and what the divider compares."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy, QSlider, QToolButton

from stereoviz.gui.approximation.scene import CONTENT_NAMES, shown_readout
from stereoviz.gui.widgets.controls import button, label, row, tooltip
from stereoviz.gui.widgets.panel import watch
from stereoviz.gui.widgets.theme import Theme, load_icon, theme_of
from stereoviz.workspace.approximation.records import BUILD_UP_STEPS, Content
from stereoviz.workspace.approximation.state import (
    ApproximationView,
    Mode,
    compare,
    comparison_of,
    leave_approximation,
    play_or_pause,
    show_step,
    shown_mode,
)
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning.cursor import iteration_of, move_cursor
from stereoviz.workspace.learning.state import LearningState, displayed_run, is_stepping

_READOUT_TIP = (
    "The share of both whitened images' energy that the atoms capture. The Score plot measures it on larger "
    "patches with more atoms, so its values are higher."
)


class ApproximationStrip(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.setProperty("role", "strip")
        self._play = QToolButton()
        self._play.setAccessibleName("Play the build-up")
        self._play.setToolTip(tooltip("Add atom pairs in the order in which MVMP picks them, or pause."))
        self._play.clicked.connect(lambda: play_or_pause(workspace))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Atom pairs or iteration")
        self.slider.setMinimumWidth(60)
        self.slider.valueChanged.connect(self._slide)
        readout = label(tip=_READOUT_TIP)
        # Its text changes all the time, and must not move the slider.
        readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.contents = [self._content_choice(side, name) for side, name in enumerate(("Left", "Right"))]
        done = button("Done", partial(leave_approximation, workspace), "Return to the photographs (Esc).")
        done.setObjectName("Done with atoms")
        comparison = label("Compare", "muted"), self.contents[0], label("with", "muted"), self.contents[1]
        layout = row(self._play, self.slider, readout, *comparison, done, spacing=8, stretch={1: 2, 2: 3})
        layout.setContentsMargins(10, 3, 10, 3)
        self.setLayout(layout)
        watch(self, workspace, _strip_mode, self._show_mode)
        watch(self, workspace, _slider_values, self._show_slider)
        watch(self, workspace, shown_readout, readout.setText)
        watch(self, workspace, lambda now: (now[ApproximationView].playing, theme_of(now)), self._show_play)
        watch(
            self, workspace, lambda now: (shown_mode(now), comparison_of(now).contents), self._show_contents
        )

    def _content_choice(self, side: int, name: str) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(f"{name} of the divider")
        box.setToolTip(tooltip(f"{name} of the divider. Drag the divider, or press Shift and an arrow key."))
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        box.activated.connect(lambda: compare(self._workspace, side, box.currentData()))
        return box

    def _slide(self, value: int) -> None:
        if shown_mode(self._workspace.state) == "build-up":
            show_step(self._workspace, value)
        else:
            move_cursor(self._workspace, None if value == self.slider.maximum() else value)

    def _show_mode(self, mode: Mode | None) -> None:
        self._play.setVisible(mode == "build-up")
        self.setVisible(mode is not None)

    def _show_slider(self, values: tuple[int, int]) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(values[1])
            self.slider.setValue(values[0])

    def _show_play(self, now: tuple[bool, Theme]) -> None:
        self._play.setIcon(load_icon("pause" if now[0] else "play", now[1].accent))

    def _show_contents(self, now: tuple[Mode | None, tuple[Content, Content]]) -> None:
        for box, chosen in zip(self.contents, now[1], strict=True):
            box.clear()
            for content, name in CONTENT_NAMES.items():
                if content != "start" or now[0] == "run":
                    box.addItem(name, content)
            box.setCurrentIndex(box.findData(chosen))


def _strip_mode(state: State) -> Mode | None:
    """A step of learning has a strip of its own."""
    mode = shown_mode(state)
    return None if mode == "run" and is_stepping(state) else mode


def _slider_values(state: State) -> tuple[int, int]:
    if shown_mode(state) != "run":
        return state[ApproximationView].step, BUILD_UP_STEPS
    run = displayed_run(state)
    return iteration_of(run, state[LearningState].cursor), len(run.steps)
