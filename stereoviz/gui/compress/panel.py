"""The side panel: the scheme, the stream's figures, and the curves."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QToolButton, QVBoxLayout, QWidget

from stereoviz.gui.compress.controls import SCHEMES, choice
from stereoviz.gui.compress.curves import CurvesPanel
from stereoviz.gui.controls import button, row, scrolling
from stereoviz.gui.panel import Panel, label
from stereoviz.workspace.compress import Compressing, Compression, can_resume, coded_on_show, resume
from stereoviz.workspace.compress_advice import decoder_warning, needs_pose, why_nothing_is_coded
from stereoviz.workspace.compress_results import Coded, Prepared
from stereoviz.workspace.posing import estimate_pose
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

_FACTS = {
    "PSNR": "Of the decoded right view against the original, with pixels weighted by their area.",
    "Over alone": "What the left view adds, against a stream of the same rate that stands alone.",
    "Right stream": "The size of the file that stereoviz encode would write, with its header and checksum.",
    "Cosets right": "How many of the atoms that were sent in part the decoder completed rightly.",
    "Left stream": "What the decoder has of the left view: it is coded alone, at 0.21 bits a pixel.",
}
_NONE = "–"
_PLOT_HEIGHTS = (220, 480)
_MIN_WIDTH = 284


class CompressPanel(Panel):
    def __init__(self, workspace: Workspace, export: Callable[[], object]) -> None:
        super().__init__(workspace)
        schemes, meaning = choice(workspace, "scheme", SCHEMES), label(role="caption", wrap=True)
        for each in schemes.findChildren(QToolButton):
            each.setMinimumWidth(58)
        meaning.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.curves = CurvesPanel(workspace)
        self.curves.setMinimumHeight(_PLOT_HEIGHTS[0])
        self.curves.setMaximumHeight(_PLOT_HEIGHTS[1])
        self._values = {name: label(tip=tip) for name, tip in _FACTS.items()}
        waiting, warning = label(wrap=True), label(role="warning", wrap=True)
        estimate = button("Estimate the pose", partial(estimate_pose, workspace))
        go_on = button("Continue", partial(resume, workspace), "Go on with the work that was cancelled.")
        save = button("Export curves…", export, "As PDF, SVG or PNG.")
        column = QVBoxLayout()
        column.setSpacing(8)
        column.addLayout(row(label("Scheme", "heading"), schemes, stretch={0: 1}))
        column.addWidget(meaning)
        column.addLayout(self._facts())
        for widget in (waiting, warning, estimate):
            column.addWidget(widget)
        column.addWidget(self.curves, 1)
        column.addLayout(row(go_on, save))
        column.addStretch()
        self.setLayout(row(scrolling(column)))
        self.setMinimumWidth(_MIN_WIDTH)

        self.watch(lambda state: SCHEMES[state[Compressing].scheme], meaning.setText)
        self.watch(lambda state: (state[Compression].prepared, coded_on_show(state)), self._show_facts)
        for select, note in ((why_nothing_is_coded, waiting), (decoder_warning, warning)):
            self.watch(select, note.setText)
            self._show_while(select, note)
        self._show_while(needs_pose, estimate)
        self._show_while(can_resume, go_on)
        self.watch(lambda state: bool(state[Compression].curves.points), save.setEnabled)

    def _facts(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(1, 1)
        for line, (name, value) in enumerate(self._values.items()):
            grid.addWidget(label(name, "muted", tip=_FACTS[name]), line, 0)
            grid.addWidget(value, line, 1)
        return grid

    def _show_while(self, select: Callable[[State], object], widget: QWidget) -> None:
        self.watch(lambda state: bool(select(state)), widget.setVisible)

    def _show_facts(self, now: tuple[Prepared | None, Coded | None]) -> None:
        facts = _facts_of(*now)
        for name, value in self._values.items():
            value.setText(facts.get(name, _NONE))


def _facts_of(prepared: Prepared | None, coded: Coded | None) -> dict[str, str]:
    if prepared is None or coded is None:
        return {}
    facts = {
        "Right stream": f"{coded.size} bytes, {coded.count()} atoms",
        "Left stream": f"{prepared.reference_bytes} bytes, {prepared.reference_psnr:.2f} dB",
    }
    if not coded.refused:
        facts["PSNR"] = f"{coded.psnr:.2f} dB"
        if coded.scheme != "alone":
            facts["Over alone"] = f"{coded.psnr - coded.alone_psnr:+.2f} dB".replace("-", "−")
    if cosets := coded.count("right", "wrong", "lost"):
        facts["Cosets right"] = f"{coded.count('right')} of {cosets}, {coded.count('right') / cosets:.0%}"
    return facts
