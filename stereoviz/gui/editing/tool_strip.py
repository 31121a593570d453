"""The strip under the spheres with the active tool's instructions and options."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QSlider, QStackedLayout, QWidget

from stereoviz.gui.widgets.controls import button, label, row, tooltip
from stereoviz.gui.widgets.panel import watch
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.editing.addition import AddTool
from stereoviz.workspace.editing.masks import BRUSH_RANGE_DEG, Brush, mask_upper_half
from stereoviz.workspace.pose.commands import estimate_pose
from stereoviz.workspace.views.tools import active_tool, use_tool

_FILLS = {"none": "Under the brush", "above": "And everything above", "below": "And everything below"}
_TITLES = {"add": "Add a correspondence", "paint": "Paint a mask", "erase": "Erase the mask"}


class ToolStrip(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._title = label(role="heading")
        self.instructions = label(wrap=True)
        watch(self, workspace, lambda state: state[AddTool].instructions, self.instructions.setText)
        pages = QWidget()
        self._pages = QStackedLayout(pages)
        self._pages.addWidget(self.instructions)
        self._pages.addWidget(self._brush_options())
        done = button(
            "Done", partial(use_tool, workspace, "select"), "Return to selecting correspondences (Esc)."
        )
        estimate = button(
            "Estimate the pose",
            partial(estimate_pose, workspace),
            "Estimate the pose again, without the masked regions and the rejected correspondences.",
        )
        layout = row(self._title, pages, estimate, done, spacing=12, stretch={1: 1})
        layout.setContentsMargins(10, 0, 10, 0)
        self.setLayout(layout)
        # Room for two lines of instructions, so that the spheres do not move between clicks.
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 8)
        for control in self.findChildren(QWidget):
            # The keyboard focus stays on the spheres.
            if control.window() is self:
                control.setFocusPolicy(Qt.FocusPolicy.TabFocus & control.focusPolicy())
        watch(self, workspace, active_tool, self._show_tool)

    def _brush_options(self) -> QWidget:
        workspace = self._workspace
        self.radius, degrees = QSlider(Qt.Orientation.Horizontal), label()
        self.radius.setRange(*BRUSH_RANGE_DEG)
        self.radius.setMaximumWidth(120)
        self.radius.setAccessibleName("Brush radius")
        self.radius.setToolTip("The brush's radius")
        degrees.setMinimumWidth(degrees.fontMetrics().horizontalAdvance("00°"))
        self.fill = QComboBox()
        self.fill.setAccessibleName("Brush fill")
        self.fill.setToolTip(
            tooltip("To mask the sky, choose “And everything above” and drag along the skyline.")
        )
        for key, name in _FILLS.items():
            self.fill.addItem(name, key)
        self.both = QCheckBox("Both spheres")
        self.both.setToolTip(
            tooltip(
                "Also paint the same directions on the other sphere, which covers the same distant things."
            )
        )
        half = button(
            "Upper half",
            partial(mask_upper_half, workspace),
            "Mask everything above the horizon on both spheres.",
        )

        def show(brush: Brush) -> None:
            self.radius.setValue(brush.radius_deg)
            degrees.setText(f"{brush.radius_deg}°")
            self.fill.setCurrentIndex(self.fill.findData(brush.fill))
            self.both.setChecked(brush.both)

        watch(self, workspace, lambda state: state[Brush], show)
        self.radius.valueChanged.connect(lambda value: workspace.update(Brush, radius_deg=value))
        self.fill.activated.connect(lambda: workspace.update(Brush, fill=self.fill.currentData()))
        self.both.clicked.connect(lambda both: workspace.update(Brush, both=both))
        layout = row(self.radius, degrees, self.fill, self.both, half, spacing=10)
        layout.addStretch()
        options = QWidget()
        options.setLayout(layout)
        return options

    def _show_tool(self, tool: str) -> None:
        self._title.setText(_TITLES.get(tool, ""))
        self._pages.setCurrentIndex(tool != "add")
        self.setVisible(tool in _TITLES)
