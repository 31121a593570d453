"""The settings of the next run. An invalid value stays in its field, with the reason below."""

from contextlib import suppress
from functools import partial

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit

from stereoviz.errors import InputError
from stereoviz.gui.widgets.controls import button, label, row, tooltip
from stereoviz.gui.widgets.dialogs import ask_for_file
from stereoviz.gui.widgets.panel import Panel
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import working_folder
from stereoviz.workspace.learning.control import change_next_run
from stereoviz.workspace.learning.settings import (
    NAMED_STARTS,
    change_setting,
    choose_start,
    has_paper_values,
    setting_values,
    start_from_file,
    use_paper_values,
)
from stereoviz.workspace.learning.state import LearningState, dataset_data

_NUMBERS = {
    "rho": (
        "Learning ρ",
        "Weight of the epipolar and coefficient terms in the next run. At 0, each view is learned "
        "independently. The correspondences have a ρ of their own, in the Matching tab.",
    ),
    "iterations": ("Iterations", "The length of a run. A finished run is extended by this many."),
    "patches": ("Patches", "Patch pairs in each iteration."),
    "patch_size": ("Patch size", "A patch's side, in pixels."),
    "scales": (
        "Scales",
        "The number of (α, β) values for each view. Changing it needs a random or log-spaced start.",
    ),
    "orientations": ("Orientations", "The number of orientations of each atom, evenly spaced over 180°."),
    "atoms": ("Atoms", "The number of atom pairs that MVMP chooses in each patch pair."),
    "seed": ("Seed", "The random seed for sampling patches, and for a random start."),
    "held_out": ("Held out", "The number of fixed patch pairs on which progress is measured."),
    "rows": (
        "Resolution",
        "The height of the panoramas in pixels. If empty, it follows the initial dictionary's pitch.",
    ),
    "image_variance": ("σ² image", "σ_I², the variance of the residual."),
    "epipolar_variance": ("σ² epipolar", "σ_D², the variance of the epipolar distance at 128 rows."),
    "coefficient_variance": (
        "σ² coeff.",
        "σ_b², the variance of the difference between corresponding coefficients.",
    ),
}
TITLES = {name: title for name, (title, _) in _NUMBERS.items()} | {
    "placement": "Placement",
    "estimate_variances": "Estimated variances",
}
_FILE = "A file…"


class SettingsForm(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.fields = {name: QLineEdit() for name in _NUMBERS}
        self.refusal = label(role="error", wrap=True)
        self.refusal.hide()
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 6, 0, 0)
        grid.setVerticalSpacing(3)
        self._preset = button(
            "Paper's values",
            self._use_preset,
            "Restore the paper's values of everything but the iterations and the seed.",
        )
        grid.addLayout(row(label("Next run", "heading"), self._preset, stretch={0: 1}), 0, 0, 1, 4)
        for index, (name, (title, tip)) in enumerate(_NUMBERS.items()):
            field, place = self.fields[name], (1 + index // 2, 2 * (index % 2))
            field.setAccessibleName(title)
            field.setToolTip(tooltip(tip))
            field.setMinimumWidth(54)
            field.editingFinished.connect(partial(self._take, name))
            grid.addWidget(label(title, "muted", tip=tip), *place)
            grid.addWidget(field, place[0], place[1] + 1)
        self.fields["rows"].setPlaceholderText("auto")
        self._estimate = QCheckBox("Estimate σ²")
        self._estimate.setToolTip(tooltip("Estimate all three variances from an initial pursuit."))
        self._estimate.clicked.connect(lambda on: change_setting(workspace, "estimate_variances", on))
        grid.addWidget(self._estimate, grid.rowCount() - 1, 2, 1, 2)
        grid.addWidget(self.refusal, grid.rowCount(), 0, 1, 4)
        self.start = self._add_choice("Start", "The initial scales of a run.", [])
        self.start.activated.connect(self._choose_start)
        self._placement = self._add_choice(
            "Placement", "Where the right patch is placed.", ["same-centre", "guided"]
        )
        self._placement.textActivated.connect(partial(change_setting, workspace, "placement"))
        self.source = self._add_choice(
            "Learn from", "Open a data set to learn from it.", ["this image pair", "the data set"]
        )
        self.source.activated.connect(lambda index: change_next_run(workspace, from_dataset=bool(index)))
        self.watch(
            lambda state: (state[LearningState].settings, state[LearningState].start), lambda _: self._show()
        )
        self.watch(
            lambda state: (dataset_data(state), state[LearningState].from_dataset), lambda _: self._show()
        )

    def _add_choice(self, title: str, tip: str, choices: list[str]) -> QComboBox:
        box, line = QComboBox(), self._grid.rowCount()
        box.setToolTip(tooltip(tip))
        box.setAccessibleName(title)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.addItems(choices)
        self._grid.addWidget(label(title, "muted", tip=tip), line, 0)
        self._grid.addWidget(box, line, 1, 1, 3)
        return box

    def _show(self) -> None:
        state = self.workspace.state
        learning, has_dataset = state[LearningState], dataset_data(state) is not None
        values = setting_values(learning.settings, learning.start)
        for name, field in self.fields.items():
            field.setText("" if values[name] is None else f"{values[name]:.12g}")
            field.setCursorPosition(0)
        self._estimate.setChecked(learning.settings.estimate_variances)
        self._placement.setCurrentText(learning.settings.placement)
        self.start.clear()
        self.start.addItems(list(dict.fromkeys([*NAMED_STARTS, learning.start_name, _FILE])))
        self.start.setCurrentText(learning.start_name)
        self.source.setEnabled(has_dataset)
        self.source.setCurrentIndex(int(has_dataset and learning.from_dataset))
        self._preset.setEnabled(not has_paper_values(state))
        self.refusal.hide()

    def _take(self, name: str) -> None:
        text = self.fields[name].text().strip()
        value: object = text or None
        with suppress(ValueError):
            # In a count, the comma of 1,000 is not a decimal point.
            value = float(text.replace(",", ".")) if name.endswith(("rho", "variance")) else int(text)
        try:
            change_setting(self.workspace, name, value if name == "rows" or text else text)
        except InputError as error:
            self.refusal.setText(str(error))
            self.refusal.show()
            self._preset.setEnabled(True)
        else:
            self._show()

    def _use_preset(self) -> None:
        use_paper_values(self.workspace)
        self._show()

    def _choose_start(self) -> None:
        name, workspace = self.start.currentText(), self.workspace
        if name in NAMED_STARTS:
            choose_start(workspace, name)
        elif name == _FILE:
            folder = working_folder(workspace.state)
            ask_for_file(
                self, "Start from", folder, "Dictionaries (*.json)", partial(start_from_file, workspace)
            )
        self._show()
