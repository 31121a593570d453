"""The 3D view's part of the scene, and the strip under it that moves the eye."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSlider

from stereoviz.gui.canvas.scene import NO_ROW, SceneFields
from stereoviz.gui.widgets.controls import action_button, button, label, row, tooltip
from stereoviz.gui.widgets.panel import Panel, watch
from stereoviz.workspace.coding.state import in_coding_layout
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.depth.state import side_depth, why_no_depth
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.measuring.lengths import shown_scale
from stereoviz.workspace.views.cloud_model import cloud_model, shows_cloud
from stereoviz.workspace.views.options import DisplayOptions, Glide

_STEPS = 100


def scene_3d(state: State) -> SceneFields:
    if state[DisplayOptions].projection != "3d":
        return {}
    fields = SceneFields(
        overview=state[Glide].overview, glide=state[Glide].position, model_scale=shown_scale(state)[0]
    )
    if shows_cloud(state):
        fields |= {"model": cloud_model(state), "marks": None, "legend": None, "selected": NO_ROW}
        return fields if fields["model"] else fields | {"caption": "Preparing the point cloud…"}
    depth = side_depth(state, "left")
    return fields | {"model": depth.model} if depth else fields | {"caption": why_no_depth(state)}


class Strip3D(Panel):
    """Features may add a button with `add_button`."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        tip = "Leave the cameras, and orbit the whole scene."
        overview = button("Overview", lambda: workspace.update(Glide, overview=True), tip)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_STEPS)
        self.slider.setPageStep(_STEPS // 4)
        self.slider.setSingleStep(2)
        self.slider.setAccessibleName("Viewpoint")
        self.slider.setToolTip(tooltip("Stand where the photographs were taken, and glide between them."))
        self.slider.setMaximumWidth(260)
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.sliderPressed.connect(self._glide)
        self.slider.actionTriggered.connect(self._glide)
        ends = label(role="muted"), label(role="muted")
        self._row = row(overview, ends[0], self.slider, ends[1], spacing=10, stretch={2: 3})
        self._row.addStretch(1)
        self._row.setContentsMargins(10, 2, 10, 4)
        self.setLayout(self._row)
        overview.setFocusPolicy(Qt.FocusPolicy.TabFocus)

        def name_ends(cloud: bool) -> None:
            for end, name in zip(ends, ("First", "Last") if cloud else ("Left", "Right"), strict=True):
                end.setText(f"{name} camera")

        self.watch(shows_cloud, name_ends)
        self.watch(lambda state: state[Glide].overview, overview.setDisabled)
        self.watch(lambda state: round(_STEPS * state[Glide].position), self.slider.setValue)
        watch(self, workspace, _is_shown, self.setVisible)

    def add_button(self, action: QAction, text: str) -> None:
        widget = action_button(action, text)
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._row.addWidget(widget)

    def _glide(self) -> None:
        self.workspace.put(Glide(False, self.slider.sliderPosition() / _STEPS))


def _is_shown(state: State) -> bool:
    has_scene = state[Inputs].image_pair is not None or shows_cloud(state)
    return has_scene and state[DisplayOptions].projection == "3d" and not in_coding_layout(state)
