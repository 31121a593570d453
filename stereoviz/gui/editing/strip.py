"""The strip under the spheres that holds the active tool's advice and options."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QSlider, QStackedLayout, QWidget

from stereoviz.gui.controls import button, row
from stereoviz.gui.panel import label, tooltip, watch
from stereoviz.workspace.adding import Adding
from stereoviz.workspace.masking import BRUSH_RANGE_DEG, Brush, mask_upper_half
from stereoviz.workspace.posing import estimate_pose
from stereoviz.workspace.tools import active_tool, use_tool
from stereoviz.workspace.workspace import Workspace

_FILLS = {"none": "Under the brush", "above": "And all above", "below": "And all below"}
_TITLES = {"add": "Add a pair", "paint": "Paint a mask", "erase": "Erase the mask"}


class ToolStrip(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._title = label(role="heading")
        self.advice = label(wrap=True)
        watch(self, workspace, lambda state: state[Adding].advice, self.advice.setText)
        pages = QWidget()
        self._pages = QStackedLayout(pages)
        self._pages.addWidget(self.advice)
        self._pages.addWidget(self._brush_options())
        done = button("Done", partial(use_tool, workspace, "select"), "Go back to selecting pairs (Esc).")
        estimate = button(
            "Estimate the pose",
            partial(estimate_pose, workspace),
            "Again, from what your masks and edits leave.",
        )
        layout = row(self._title, pages, estimate, done, spacing=12, stretch={1: 1})
        layout.setContentsMargins(10, 0, 10, 0)
        self.setLayout(layout)
        # Room for two lines of advice, so that the spheres stay still between clicks.
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 8)
        for control in self.findChildren(QWidget):
            # The keys stay with the spheres.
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
        self.fill.setAccessibleName("Brush reach")
        self.fill.setToolTip(tooltip("To mask the sky, choose “And all above” and drag along the skyline."))
        for key, name in _FILLS.items():
            self.fill.addItem(name, key)
        self.both = QCheckBox("Both spheres")
        self.both.setToolTip(tooltip("Also paint where the other sphere shows the same far things."))
        half = button("Upper half", partial(mask_upper_half, workspace), "Mask all above both horizons.")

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
