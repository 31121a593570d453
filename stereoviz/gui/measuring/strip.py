"""The strip under the view while measuring: what to do next, the measurements, and the true length."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy

from stereoviz.gui.widgets.controls import button, label, row, tooltip
from stereoviz.gui.widgets.panel import Panel, watch
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.depth.state import why_no_depth
from stereoviz.workspace.measuring.commands import choose_measurement, remove_measurement, set_true_length
from stereoviz.workspace.measuring.lengths import chosen_measurement, shown_lengths, shown_scale
from stereoviz.workspace.measuring.points import shown_geometry
from stereoviz.workspace.measuring.state import MeasureTool, is_measuring
from stereoviz.workspace.views.cloud_model import shows_cloud
from stereoviz.workspace.views.tools import use_tool


class MeasureStrip(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.instructions = label(wrap=True)
        self.instructions.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.choice = QComboBox()
        self.choice.setAccessibleName("Measurements")
        self.choice.setToolTip(
            tooltip("Each length, with one standard deviation. Choose one to scale by or remove.")
        )
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.choice.activated.connect(partial(choose_measurement, workspace))
        self.true_length = QLineEdit(placeholderText="True length (m)", maxLength=24)
        self.true_length.setAccessibleName("True length")
        self.true_length.setToolTip(
            tooltip("To set the scale, type this length, such as 2.03 or 203 cm, and press Enter.")
        )
        self.true_length.setFixedWidth(self.fontMetrics().horizontalAdvance("True length (m)") + 22)
        self.true_length.returnPressed.connect(self._set_scale)
        self._remove = button("Remove", partial(remove_measurement, workspace), "Remove this measurement.")
        done = button(
            "Done", partial(use_tool, workspace, "select"), "Return to selecting correspondences (Esc)."
        )
        for control in (self.choice, self._remove, done):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = row(
            self.instructions, self.choice, self.true_length, self._remove, done, spacing=8, stretch={0: 1}
        )
        layout.setContentsMargins(10, 0, 10, 0)
        self.setLayout(layout)
        # Room for two lines of instructions, so that the view does not move between clicks.
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 8)
        self.watch(_instructions, self.instructions.setText)
        self.watch(_entries, self._show_entries)
        watch(self, workspace, is_measuring, self.setVisible)

    def _show_entries(self, entries: tuple[tuple[str, ...], int]) -> None:
        texts, chosen = entries
        self.choice.clear()
        self.choice.addItems(texts)
        self.choice.setCurrentIndex(chosen)
        for control in (self.choice, self.true_length, self._remove):
            control.setVisible(bool(texts))

    def _set_scale(self) -> None:
        if set_true_length(self.workspace, self.true_length.text()):
            self.true_length.clear()
            # The keys, Ctrl+Z above all, then reach the window again.
            self.true_length.clearFocus()


def _instructions(state: State) -> str:
    tool = state[MeasureTool]
    if not any(shown_geometry(state).values()):
        return "Preparing the point cloud…" if shows_cloud(state) else why_no_depth(state)
    if tool.problem:
        return tool.problem
    if tool.first:
        return "Click the second point."
    if not shown_lengths(state):
        return "Click two points to measure the distance between them."
    if shown_scale(state)[1] != "metres":
        return "For metres, type this measurement's true length."
    return "Click two points to measure again."


def _entries(state: State) -> tuple[tuple[str, ...], int]:
    lengths, chosen = shown_lengths(state), chosen_measurement(state)
    texts = tuple(str(length or "No depth") for length in lengths.values())
    return texts, list(lengths).index(chosen) if chosen else -1
