"""The strip under the spheres, with the rate and the first sphere's picture, and the choice of scheme."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QFrame, QSlider, QWidget

from stereoviz.coding.limits import ROWS
from stereoviz.gui.controls import row, switch
from stereoviz.gui.panel import label, tooltip, watch
from stereoviz.workspace.compress import RATE_STEP, Compressing, is_compressing, set_rate
from stereoviz.workspace.compress_results import CURVE_RATES
from stereoviz.workspace.workspace import Workspace

SCHEMES = {
    "depth": "The decoder finds the depths at which the left view fits the atoms, and adds its detail.",
    "coset": "The paper's: atoms are sent in part, and the decoder completes them from left atoms.",
    "alone": "The right view is coded and decoded with no help from the left.",
}
_COMPANIONS = {
    "original": f"The right view as the coder sees it: grey, and {2 * ROWS}×{ROWS} pixels.",
    "alone": "What the same number of bytes gives without the left view.",
    "error": "Where the decoded view is too light (red) or too dark (blue).",
    "depth": "The depths that the decoder found from the two streams and the pose. No depth is sent.",
    "atoms": "The atoms in the right view's stream.",
}
_RATE_TIP = (
    f"The most that the right view's stream may take, in bits for each of its {2 * ROWS}×{ROWS} pixels."
)


def choice(workspace: Workspace, name: str, meanings: Mapping[str, str], **texts: str) -> QFrame:
    """A switch for one field of `Compressing`. A button is called by its key, unless it is in `texts`."""
    actions = [
        QAction(texts.get(key, key.capitalize()), checkable=True, toolTip=tooltip(tip))
        for key, tip in meanings.items()
    ]
    frame = switch(actions)
    group = QActionGroup(frame)
    for key, action in zip(meanings, actions, strict=True):
        action.setObjectName(f"{name} {key}")
        action.setParent(frame)
        group.addAction(action)
        action.triggered.connect(partial(_choose, workspace, name, key))
    watch(
        frame,
        workspace,
        lambda state: getattr(state[Compressing], name),
        lambda key: actions[list(meanings).index(key)].setChecked(True),
    )
    return frame


def _choose(workspace: Workspace, name: str, key: str, _checked: bool = True) -> None:
    workspace.update(Compressing, **{name: key})


class CompressStrip(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.slider, self._rate = QSlider(Qt.Orientation.Horizontal), label(tip=_RATE_TIP)
        self.slider.setRange(round(CURVE_RATES[0] / RATE_STEP), round(CURVE_RATES[-1] / RATE_STEP))
        self.slider.setPageStep(4)
        self.slider.setMinimumWidth(80)
        self.slider.setAccessibleName("Rate")
        self.slider.setToolTip(tooltip(_RATE_TIP))
        self.slider.valueChanged.connect(lambda notch: set_rate(workspace, notch * RATE_STEP))
        companion = choice(workspace, "companion", _COMPANIONS, depth="Depth map")
        layout = row(companion, label("Rate", "muted"), self.slider, self._rate, spacing=10, stretch={2: 1})
        layout.insertSpacing(1, 14)
        layout.setContentsMargins(10, 6, 12, 6)
        self.setLayout(layout)
        watch(self, workspace, lambda state: state[Compressing].bpp, self._show_rate)
        watch(self, workspace, is_compressing, self.setVisible)

    def _show_rate(self, bpp: float) -> None:
        self._rate.setText(f"{bpp:.3f} bits a pixel")
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(bpp / RATE_STEP))
