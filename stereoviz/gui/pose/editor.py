"""Editing a pose as angles or as a matrix. The spheres follow at once; Apply matches again."""

from functools import partial

import cv2
import numpy as np
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QVBoxLayout

from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.gui.widgets.controls import NumberBox, button, label, row, tooltip
from stereoviz.gui.widgets.panel import Panel
from stereoviz.io.results.pose import parse_pose
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.pose.commands import apply_preview, preview_pose
from stereoviz.workspace.pose.state import PoseState, displayed_pose

_UNMOVED = Pose(np.eye(3), [0, 0, 0])
_ROTATION_TIP = "R as a rotation vector, in degrees about x (right), y (down) and z (forward)."
_TRANSLATION_TIP = "t: the position of the left camera in the right camera's frame."
_MATRIX_TIP = (
    "right_from_left, [R | t]: X_right = R X_left + t. Type here, or paste a 3×4 or 4×4 matrix "
    "or a pose in JSON."
)


def matrix_lines(pose: Pose, decimals: int) -> str:
    numbers = pose.matrix.round(decimals) + 0.0
    return "\n".join(" ".join(f"{number:{decimals + 3}.{decimals}f}" for number in line) for line in numbers)


def labelled_matrix(pose: Pose) -> str:
    """The pose as text that states its conventions, and that can be read back as a pose file."""
    return (
        "# right_from_left: X_right = R X_left + t\n"
        f"# axes: x right, y down, z forward; t in {pose.unit}\n{matrix_lines(pose, 9)}\n"
    )


class PoseEditor(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._pose = _UNMOVED
        self._typing = False
        self.rotation = [NumberBox(-180, 180, 2, 1) for _ in range(3)]
        self.translation = [NumberBox(-1e9, 1e9, 3, 0.01) for _ in range(3)]
        self.matrix = self._matrix_box()
        self.problem = label(role="error", wrap=True)
        self.apply = button("Apply", partial(apply_preview, workspace), "Use this pose, and match again.")
        self.apply.setDefault(True)
        self.revert = button("Revert", self._revert, "Go back to the pose in use.")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(self._number_grid())
        column.addWidget(self.matrix)
        column.addLayout(row(self.apply, self.revert))
        column.addWidget(self.problem)
        self.watch(displayed_pose, self._show)
        self.watch(lambda state: state[PoseState].preview is None, lambda _: self._show_problem(""))

    def _number_grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(4)
        lines = ("R (°)", _ROTATION_TIP, self.rotation), ("t", _TRANSLATION_TIP, self.translation)
        for line, (name, tip, boxes) in enumerate(lines, 1):
            grid.addWidget(label(name, "muted", tip=tip), line, 0)
            for axis, box in enumerate(boxes):
                box.setToolTip(tooltip(tip))
                box.setAccessibleName(f"{name} {'xyz'[axis]}")
                box.valueChanged.connect(
                    partial(self._rotate if boxes is self.rotation else self._translate, axis)
                )
                grid.addWidget(box, line, 1 + axis)
        for axis, name in enumerate(("x, right", "y, down", "z, forward")):
            grid.addWidget(label(name, "caption"), 0, 1 + axis)
            grid.setColumnStretch(1 + axis, 1)
        return grid

    def _matrix_box(self) -> QPlainTextEdit:
        box = QPlainTextEdit(tabChangesFocus=True)
        box.setToolTip(tooltip(_MATRIX_TIP))
        box.setAccessibleName("Pose matrix")
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPixelSize(12)
        box.setFont(font)
        box.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        box.setFixedHeight(4 * box.fontMetrics().lineSpacing() + 18)
        box.textChanged.connect(self._read_matrix)
        return box

    def _show(self, pose: Pose | None) -> None:
        self._pose = pose or _UNMOVED
        numbers = (*np.degrees(cv2.Rodrigues(self._pose.R)[0].ravel()), *self._pose.t)
        for box, number in zip(self.rotation + self.translation, numbers, strict=True):
            box.show_value(round(number, box.decimals()) + 0.0)
        if not self._typing:
            self.matrix.blockSignals(True)
            self.matrix.setPlainText(matrix_lines(self._pose, 4))
            self.matrix.blockSignals(False)
        self._show_problem("")

    def _rotate(self, axis: int, degrees: float) -> None:
        # Only the edited number changes: the others keep the digits that their boxes round away.
        vector = cv2.Rodrigues(self._pose.R)[0].ravel()
        vector[axis] = np.radians(degrees)
        preview_pose(self.workspace, Pose(cv2.Rodrigues(vector)[0], self._pose.t, self._pose.unit))

    def _translate(self, axis: int, value: float) -> None:
        t = self._pose.t.copy()
        t[axis] = value
        preview_pose(self.workspace, Pose(self._pose.R, t, self._pose.unit))

    def _read_matrix(self) -> None:
        text = self.matrix.toPlainText()
        try:
            pose = parse_pose(text)
        except InputError as error:
            self._show_problem(str(error))
            return
        # A matrix has no unit. One that is being edited, rather than pasted, keeps that of its pose.
        edited = np.isclose(pose.t, self._pose.t, rtol=0, atol=1e-4).sum() >= 2
        if edited and "{" not in text and self._pose is not _UNMOVED:
            pose = Pose(pose.R, pose.t, self._pose.unit)
        self._typing = True
        preview_pose(self.workspace, pose)
        self._typing = False

    def _revert(self) -> None:
        preview_pose(self.workspace, None)
        self._show(displayed_pose(self.workspace.state))

    def _show_problem(self, problem: str) -> None:
        previewing = self.workspace.state[PoseState].preview is not None
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
        self.apply.setEnabled(previewing and not problem)
        self.revert.setEnabled(previewing or bool(problem))
