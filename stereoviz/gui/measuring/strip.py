"""The strip under the view while measuring: what to do next, the measurements, and the true length."""

from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QWidget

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

_ASK_FOR_LENGTH = "For metres, type this measurement's true length."


class _LengthEdit(QLineEdit):
    """While it is empty it takes only the start of a number, so that the window's other keys still work."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and not self.text():
            return _starts_a_number(event) and super().event(event)
        return super().event(event)


def _starts_a_number(event: QKeyEvent) -> bool:
    with_control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
    return not with_control and (event.text().isdigit() or event.text() in (".", ","))


class MeasureStrip(Panel):
    def __init__(self, workspace: Workspace, view: QWidget) -> None:
        super().__init__(workspace)
        self._view = view
        self.instructions = label(wrap=True)
        self.instructions.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.choice = QComboBox()
        self.choice.setAccessibleName("Measurements")
        self.choice.setToolTip(
            tooltip("Each length, with one standard deviation. Choose one to scale by or remove.")
        )
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.choice.activated.connect(partial(choose_measurement, workspace))
        self.true_length = _LengthEdit(placeholderText="True length (m)", maxLength=24)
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
        self.watch(_entries, self._show_entries)
        self.watch(_instructions, self.instructions.setText)
        watch(self, workspace, is_measuring, self._show)
        watch(self, workspace, _awaits_length, lambda waiting: waiting and self.true_length.setFocus())

    def _show(self, measuring: bool) -> None:
        if not measuring:
            self._leave_field()
        self.setVisible(measuring)

    def _leave_field(self) -> None:
        self.true_length.clear()
        if self.true_length.hasFocus():
            self._view.setFocus()

    def _show_entries(self, entries: tuple[tuple[str, ...], int]) -> None:
        texts, chosen = entries
        self.choice.clear()
        self.choice.addItems(texts)
        self.choice.setCurrentIndex(chosen)
        if not texts:
            self._leave_field()
        for control in (self.choice, self.true_length, self._remove):
            control.setVisible(bool(texts))

    def _set_scale(self) -> None:
        if set_true_length(self.workspace, self.true_length.text()):
            self._leave_field()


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
        return _ASK_FOR_LENGTH
    return "Click two points to measure again."


def _awaits_length(state: State) -> bool:
    return is_measuring(state) and _instructions(state) == _ASK_FOR_LENGTH


def _entries(state: State) -> tuple[tuple[str, ...], int]:
    lengths, chosen = shown_lengths(state), chosen_measurement(state)
    texts = tuple(str(length or "No depth") for length in lengths.values())
    return texts, list(lengths).index(chosen) if chosen else -1
