"""The strip under the spheres, which sets the rate and what the first sphere shows."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from stereoviz.coding.settings import ROWS
from stereoviz.gui.widgets.controls import SegmentedButtons, label, row, tooltip
from stereoviz.gui.widgets.panel import watch
from stereoviz.workspace.coding.results import CURVE_RATES
from stereoviz.workspace.coding.state import RATE_STEP, CodingOptions, in_coding_layout, set_rate
from stereoviz.workspace.core.workspace import Workspace

SCHEMES = {
    "depth": "The decoder finds the depths at which the left view fits the atoms, and adds its detail.",
    "coset": (
        "The paper's scheme: atoms are sent as coset indices, which the decoder resolves from left atoms."
    ),
    "alone": "Independent coding: the right view is coded and decoded without the left.",
}
_COMPARISONS = {
    "original": f"The right view as the coder sees it: grey, and {2 * ROWS}×{ROWS} pixels.",
    "alone": "Independent coding: what the same number of bytes gives without the left view.",
    "error": "Where the decoded view is too light (red) or too dark (blue).",
    "depth": "The depths that the decoder found from the two streams and the pose. No depth is sent.",
    "atoms": "The atoms in the right view's stream.",
}
_RATE_TIP = f"The largest size of the right view's stream, in bits per pixel of its {2 * ROWS}×{ROWS} image."


def option_buttons(
    workspace: Workspace, name: str, tips: Mapping[str, str], **texts: str
) -> SegmentedButtons:
    """The buttons for one field of `CodingOptions`.

    Each is labelled with its value, unless that is in `texts`.
    """
    values = list(tips)
    buttons = SegmentedButtons(
        [(texts.get(value, value.capitalize()), tip) for value, tip in tips.items()],
        lambda index: workspace.update(CodingOptions, **{name: values[index]}),
        stretch=False,
    )
    for value, each in zip(values, buttons.buttons, strict=True):
        each.setObjectName(f"{name} {value}")
    watch(
        buttons,
        workspace,
        lambda state: values.index(getattr(state[CodingOptions], name)),
        buttons.show_choice,
    )
    return buttons


class CodingStrip(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.slider, self._rate = QSlider(Qt.Orientation.Horizontal), label(tip=_RATE_TIP)
        self.slider.setRange(round(CURVE_RATES[0] / RATE_STEP), round(CURVE_RATES[-1] / RATE_STEP))
        self.slider.setPageStep(4)
        self.slider.setMinimumWidth(80)
        self.slider.setAccessibleName("Rate")
        self.slider.setToolTip(tooltip(_RATE_TIP))
        self.slider.valueChanged.connect(lambda step: set_rate(workspace, step * RATE_STEP))
        comparison = option_buttons(
            workspace, "comparison", _COMPARISONS, depth="Depth map", alone="Independent"
        )
        layout = row(comparison, label("Rate", "muted"), self.slider, self._rate, spacing=10, stretch={2: 1})
        layout.insertSpacing(1, 14)
        layout.setContentsMargins(10, 6, 12, 6)
        self.setLayout(layout)
        watch(self, workspace, lambda state: state[CodingOptions].bpp, self._show_rate)
        watch(self, workspace, in_coding_layout, self.setVisible)

    def _show_rate(self, bpp: float) -> None:
        self._rate.setText(f"{bpp:.3f} bpp")
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(bpp / RATE_STEP))
