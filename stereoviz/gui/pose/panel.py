"""The panel that shows the pose and its reliability, and offers ways to change it."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QStackedLayout, QVBoxLayout

from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.gui.pose.editor import PoseEditor
from stereoviz.gui.widgets.controls import (
    NumberBox,
    action_button,
    button,
    empty_hint,
    label,
    row,
    scrolling,
    set_role,
    tooltip,
)
from stereoviz.gui.widgets.panel import Panel
from stereoviz.pose.result import PoseEstimate, PoseMethod
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.pose.auto_mask import found_mask, toggle_auto_mask, uses_auto_mask
from stereoviz.workspace.pose.commands import estimate_pose, set_baseline, use_given_pose
from stereoviz.workspace.pose.rivals import try_rival
from stereoviz.workspace.pose.state import POSE, PoseState, describe_difference, pose_fit, pose_in_use

AUTO_MASK_TIP = "Keep the sky, and things fixed to the camera, out of the pose, the match and the depths."
_METHODS: dict[str, tuple[PoseMethod, bool, str]] = {
    "Auto": ("auto", True, "The most accurate: the pose that explains the most, refined on dense matches."),
    "Atoms": ("atoms", True, "From atoms alone, with no SIFT."),
    "SIFT": ("sift", True, "From SIFT features alone."),
    "Eight-point": ("eight-point", True, "The paper's method, with RANSAC to reject outliers."),
    "Eight-point, no RANSAC": ("eight-point", False, "The paper's method on all matches, outliers included."),
}
_FITS = {
    "unknown": ("", ""),
    "fits": ("No sign that it disagrees with the photographs.", "muted"),
    "disagrees": ("It disagrees with the photographs.", "warning"),
    "inverse fits": ("It disagrees with the photographs, but its inverse fits: choose Invert.", "warning"),
}


class PosePanel(Panel):
    def __init__(self, workspace: Workspace, actions: Mapping[str, QAction]) -> None:
        super().__init__(workspace)
        self.source, self.evidence = label(role="heading", wrap=True), label(wrap=True)
        # Room for the result of the check, so that the controls do not move when it arrives.
        self.evidence.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.comparison = label(role="muted", wrap=True)
        self._use_given = button("Use the given pose", partial(use_given_pose, workspace))
        self.rivals = QComboBox(placeholderText="Try a possible pose…")
        self.rivals.setToolTip(tooltip("The rival pose hypotheses. The images confirm none of them."))
        self.rivals.setMinimumWidth(100)
        self.rivals.activated.connect(partial(try_rival, workspace))
        self.auto_mask, self.masked = QCheckBox("Mask the sky and the rig"), label(role="muted", wrap=True)
        self.auto_mask.setToolTip(tooltip(AUTO_MASK_TIP))
        self.auto_mask.clicked.connect(lambda: toggle_auto_mask(workspace))
        self.method = self._method_box()
        self.baseline = self._baseline_box()
        self.editor = PoseEditor(workspace)
        buttons = [action_button(action, text) for text, action in actions.items()]
        column = QVBoxLayout()
        for widget in (self.source, self.evidence, self.rivals, self.comparison, self._use_given):
            column.addWidget(widget)
        column.addSpacing(6)
        column.addLayout(row(self.method, button("Estimate", self._estimate), stretch={0: 1}))
        column.addLayout(row(label("Baseline", "muted"), self.baseline, stretch={1: 1}))
        column.addSpacing(6)
        column.addWidget(self.auto_mask)
        column.addWidget(self.masked)
        column.addSpacing(6)
        column.addWidget(self.editor)
        column.addSpacing(6)
        column.addLayout(row(*buttons[:3]))
        column.addLayout(row(*buttons[3:]))
        column.addStretch()
        pages = QStackedLayout(self)
        pages.addWidget(empty_hint("Open two photographs to see the relative pose of their cameras."))
        pages.addWidget(scrolling(column))
        self.watch(lambda state: state[Inputs].image_pair is not None, pages.setCurrentIndex)
        self.watch(_source, self.source.setText)
        self.watch(_evidence, self._show_evidence)
        self.watch(_comparison, self._show_comparison)
        self.watch(pose_in_use, self._show_baseline)
        self.watch(lambda state: (state[PoseState].rivals, state[PoseState].trying), self._show_rivals)
        self.watch(uses_auto_mask, self.auto_mask.setChecked)
        self.watch(_masked, self.masked.setText)

    def _method_box(self) -> QComboBox:
        box = QComboBox()
        box.setToolTip("How to estimate the pose")
        box.setMinimumWidth(100)
        for name, (_, _, meaning) in _METHODS.items():
            box.addItem(name)
            box.setItemData(box.count() - 1, tooltip(meaning), Qt.ItemDataRole.ToolTipRole)
        return box

    def _baseline_box(self) -> NumberBox:
        box = NumberBox(0, 1e6, 3, 0.01, " m")
        box.setSpecialValueText("unknown")
        box.setToolTip(tooltip("The distance between the two cameras. Give it to get depths in metres."))
        box.valueChanged.connect(lambda metres: set_baseline(self.workspace, metres or None))
        return box

    def _estimate(self) -> None:
        method, ransac, _ = _METHODS[self.method.currentText()]
        estimate_pose(self.workspace, method, ransac=ransac)

    def _show_evidence(self, evidence: tuple[str, str]) -> None:
        self.evidence.setText(evidence[0])
        set_role(self.evidence, evidence[1])

    def _show_comparison(self, text: str) -> None:
        self.comparison.setText(text)
        self.comparison.setVisible(bool(text))
        self._use_given.setVisible(bool(text))

    def _show_rivals(self, shown: tuple[tuple[PoseEstimate, ...], int | None]) -> None:
        rivals, trying = shown
        self.rivals.clear()
        for number, rival in enumerate(rivals, 1):
            how = f", {np.degrees(max(pose_difference(rival, rivals[0]))):.0f}° from 1" if number > 1 else ""
            how = ", pure rotation" if rival.rotation_only else how
            self.rivals.addItem(f"Pose {number}: {rival.support.inliers:,} inliers{how}")
        self.rivals.setCurrentIndex(-1 if trying is None else trying)
        self.rivals.setVisible(bool(rivals))

    def _show_baseline(self, pose: Pose | None) -> None:
        self.baseline.setEnabled(pose is not None and not pose.rotation_only)
        self.baseline.show_value(pose.baseline if pose and pose.unit == "metres" else 0)


def _source(state: State) -> str:
    pose = pose_in_use(state)
    if pose is None:
        return "Estimating the pose…" if state[Activity].task(POSE) else "No pose: estimate, load or type one"
    return f"{'Rotation-only pose' if pose.rotation_only else 'Pose'} {state[PoseState].source}"


def _evidence(state: State) -> tuple[str, str]:
    support = state[PoseState].support
    if support is None:
        return _FITS[pose_fit(state)]
    if state[PoseState].unconfirmed:
        return (
            f"It is unconfirmed. {support.inliers:,} of {support.matches:,} matches agree with it.",
            "warning",
        )
    return (
        f"{support.inliers:,} of {support.matches:,} matches are inliers, with a median error of "
        f"{np.degrees(support.median_error):.3f}°. They cover {support.coverage:.0%} of the view.",
        "muted",
    )


def _comparison(state: State) -> str:
    known, pose = state[PoseState], pose_in_use(state)
    if pose is None or known.given is None or known.support is None:
        return ""
    return f"It differs from the pose {known.given_source} by {describe_difference(pose, known.given)}."


def _masked(state: State) -> str:
    if not uses_auto_mask(state):
        return "Clouds and tripods may get false depths."
    if (found := found_mask(state)) is None:
        return "Looking for them…" if pose_in_use(state) else "Finding them needs a pose."
    return f"Outlined: {found.description}." if found.description else "Neither was found."
