"""The list of runs, above the settings of the next run."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QColor, QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QVBoxLayout

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.gui.learning.run_selection import run_colour
from stereoviz.gui.learning.settings_form import TITLES, SettingsForm
from stereoviz.gui.widgets.controls import action_button, empty_hint, row, scrolling, tooltip
from stereoviz.gui.widgets.panel import Panel
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.gui.widgets.theme import theme_of
from stereoviz.learning.settings import LearnSettings, preset_of, preset_values
from stereoviz.learning.trace import trace_of
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning.runs import choose_run, hide_run
from stereoviz.workspace.learning.settings import setting_values
from stereoviz.workspace.learning.state import LearningState, RunEntry

_NUMBER = Qt.ItemDataRole.UserRole
_SWATCH = QSize(5, 28)
_PAPER = setting_values(LearnSettings(), Dictionary.paper())
_BUTTON_ROWS = (("Sweep ρ", "Load…", "Save…"), ("Continue", "Match", "Remove"))


class RunsPanel(Panel):
    """`actions` are named by their buttons' texts; those with no button are in the list's menu."""

    def __init__(self, workspace: Workspace, redraws: RedrawQueue, actions: Mapping[str, QAction]) -> None:
        super().__init__(workspace)
        self.list = QListWidget()
        self.list.setIconSize(_SWATCH)
        self.list.setAccessibleName("Runs")
        self.list.setFrameShape(QListWidget.Shape.NoFrame)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.list.addActions(list(actions.values()))
        self.list.currentItemChanged.connect(
            lambda item, _: choose_run(workspace, item.data(_NUMBER)) if item else None
        )
        self.list.itemChanged.connect(self._tick)
        self._hint = empty_hint("No runs yet. Press Learn for one, or Sweep ρ for four side by side.")
        self.form = SettingsForm(workspace)
        column = QVBoxLayout()
        for widget in (self.list, self._hint):
            widget.setMinimumHeight(152)
            widget.setMaximumHeight(190)
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            column.addWidget(widget, 1)
        for texts in _BUTTON_ROWS:
            buttons = [action_button(actions[text], text) for text in texts]
            for each in buttons:
                each.setObjectName(f"{each.objectName()} runs")
            column.addLayout(row(*buttons))
        column.addWidget(self.form)
        column.addStretch()
        self.setLayout(row(scrolling(column)))
        self._redraw()
        self.watch(
            lambda state: (state[LearningState].runs, state[LearningState].shown, theme_of(state)),
            lambda _: redraws.request(self._redraw),
        )

    def _tick(self, item: QListWidgetItem) -> None:
        hide_run(self.workspace, item.data(_NUMBER), item.checkState() != Qt.CheckState.Checked)

    def _redraw(self) -> None:
        learning, theme = self.workspace.state[LearningState], theme_of(self.workspace.state)
        self._hint.setVisible(not learning.runs)
        self.list.setVisible(bool(learning.runs))
        with QSignalBlocker(self.list):
            while self.list.count() > len(learning.runs):
                self.list.takeItem(0)
            while self.list.count() < len(learning.runs):
                self.list.addItem("")
            for index, entry in enumerate(learning.runs):
                item, swatch = self.list.item(index), QPixmap(_SWATCH)
                swatch.fill(QColor(run_colour(theme, entry.number)))
                icon = QIcon(swatch)
                icon.addPixmap(swatch, QIcon.Mode.Selected)
                item.setIcon(icon)
                item.setData(_NUMBER, entry.number)
                item.setText(f"{entry.name} · {_progress(entry)}\n{_differences(entry)}")
                item.setToolTip(
                    tooltip(f"From {entry.source}: {_all_settings(entry)}. Untick it to hide it.")
                )
                item.setCheckState(Qt.CheckState.Unchecked if entry.hidden else Qt.CheckState.Checked)
            numbers = [entry.number for entry in learning.runs]
            current = numbers.index(learning.shown) if learning.shown in numbers else -1
            if current != self.list.currentRow():
                self.list.setCurrentRow(current)


def _progress(entry: RunEntry) -> str:
    converged = entry.run.steps and trace_of(entry.run).converged_at
    return f"{len(entry.run.steps)}/{entry.run.settings.iterations}" + (", converged" if converged else "")


def _differences(entry: RunEntry) -> str:
    values = setting_values(entry.run.settings, entry.run.start)
    preset = preset_of(entry.run.settings)
    usual = _PAPER | preset_values(preset or "paper")
    changed = [name for name in TITLES if name not in ("rho", "iterations") and values[name] != usual[name]]
    parts = [f"{TITLES[name].lower()} {values[name]}" for name in changed]
    parts += [] if entry.start_name == "paper" else [f"start {entry.start_name}"]
    origin = [entry.source] if entry.out_of_date or entry.from_dataset else []
    return ", ".join(
        [*(parts or ["the tuned settings" if preset == "tuned" else "the paper's settings"]), *origin]
    )


def _all_settings(entry: RunEntry) -> str:
    values = setting_values(entry.run.settings, entry.run.start)
    named = [f"{title} {values[name]}" for name, title in TITLES.items() if values[name] is not None]
    return ", ".join([*named, f"start {entry.start_name}"])
