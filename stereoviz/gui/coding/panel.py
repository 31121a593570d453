"""The Coder panel: the scheme, the stream's statistics, and the curves."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from stereoviz.gui.coding.controls import SCHEMES, option_buttons
from stereoviz.gui.coding.curves import CurvesPanel
from stereoviz.gui.widgets.controls import button, label, row, scrolling
from stereoviz.gui.widgets.panel import Panel
from stereoviz.workspace.coding.results import CodedView, PreparedViews
from stereoviz.workspace.coding.state import (
    CodingOptions,
    CodingResults,
    can_resume_coding,
    decoder_warning,
    displayed_stream,
    needs_pose,
    resume_coding,
    why_nothing_is_coded,
)
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.pose.commands import estimate_pose

_STATISTICS = {
    "PSNR": "The decoded right view against the original, with pixels weighted by their solid angle.",
    "Gain over independent coding": (
        "The PSNR gained from the left view, against an independent stream of the same rate."
    ),
    "Right stream": "The size of the file that stereoviz encode would write, with its header and checksum.",
    "Cosets decoded correctly": (
        "How many of the atoms that were sent as coset indices the decoder resolved correctly."
    ),
    "Left stream": "The decoder's side information: the left view, coded independently at 0.21 bpp.",
}
_NONE = "–"
_PLOT_HEIGHTS = (220, 480)
_MIN_WIDTH = 284


class CodingPanel(Panel):
    def __init__(self, workspace: Workspace, export: Callable[[], object]) -> None:
        super().__init__(workspace)
        schemes, meaning = (
            option_buttons(workspace, "scheme", SCHEMES, alone="Independent"),
            label(role="caption", wrap=True),
        )
        for each in schemes.buttons:
            each.setMinimumWidth(58)
        meaning.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.curves = CurvesPanel(workspace)
        self.curves.setMinimumHeight(_PLOT_HEIGHTS[0])
        self.curves.setMaximumHeight(_PLOT_HEIGHTS[1])
        self._values = {name: label(tip=tip) for name, tip in _STATISTICS.items()}
        waiting, warning = label(wrap=True), label(role="warning", wrap=True)
        estimate = button("Estimate the pose", partial(estimate_pose, workspace))
        go_on = button("Continue", partial(resume_coding, workspace), "Resume the work that was cancelled.")
        save = button("Export curves…", export, "As PDF, SVG or PNG.")
        column = QVBoxLayout()
        column.setSpacing(8)
        column.addLayout(row(label("Scheme", "heading"), schemes, stretch={0: 1}))
        column.addWidget(meaning)
        column.addLayout(self._statistics())
        for widget in (waiting, warning, estimate):
            column.addWidget(widget)
        column.addWidget(self.curves, 1)
        column.addLayout(row(go_on, save))
        column.addStretch()
        self.setLayout(row(scrolling(column)))
        self.setMinimumWidth(_MIN_WIDTH)

        self.watch(lambda state: SCHEMES[state[CodingOptions].scheme], meaning.setText)
        self.watch(
            lambda state: (state[CodingResults].prepared, displayed_stream(state)), self._show_statistics
        )
        for select, note in ((why_nothing_is_coded, waiting), (decoder_warning, warning)):
            self.watch(select, note.setText)
            self._show_while(select, note)
        self._show_while(needs_pose, estimate)
        self._show_while(can_resume_coding, go_on)
        self.watch(lambda state: bool(state[CodingResults].curves.points), save.setEnabled)

    def _statistics(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(1, 1)
        for line, (name, value) in enumerate(self._values.items()):
            grid.addWidget(label(name, "muted", tip=_STATISTICS[name], wrap=True), line, 0)
            grid.addWidget(value, line, 1)
        return grid

    def _show_while(self, select: Callable[[State], object], widget: QWidget) -> None:
        self.watch(lambda state: bool(select(state)), widget.setVisible)

    def _show_statistics(self, now: tuple[PreparedViews | None, CodedView | None]) -> None:
        statistics = _statistics_of(*now)
        for name, value in self._values.items():
            value.setText(statistics.get(name, _NONE))


def _statistics_of(prepared: PreparedViews | None, coded: CodedView | None) -> dict[str, str]:
    if prepared is None or coded is None:
        return {}
    statistics = {
        "Right stream": f"{coded.size} bytes, {coded.count()} atoms",
        "Left stream": f"{prepared.reference_bytes} bytes, {prepared.reference_psnr:.2f} dB",
    }
    if not coded.refused:
        statistics["PSNR"] = f"{coded.psnr:.2f} dB"
        if coded.scheme != "alone":
            statistics["Gain over independent coding"] = f"{coded.psnr - coded.alone_psnr:+.2f} dB".replace(
                "-", "−"
            )
    if cosets := coded.count("correct", "wrong", "undecoded"):
        statistics["Cosets decoded correctly"] = (
            f"{coded.count('correct')} of {cosets}, {coded.count('correct') / cosets:.0%}"
        )
    return statistics
