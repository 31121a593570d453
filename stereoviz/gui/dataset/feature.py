"""The Data set panel, which comes to the front when a data set is opened."""

from functools import partial

from PySide6.QtWidgets import QVBoxLayout, QWidget

from stereoviz.gui.dataset.map import MapView
from stereoviz.gui.inspector.panel import INSPECTOR
from stereoviz.gui.shell.window import SIDE, MainWindow
from stereoviz.gui.widgets.controls import button, label, row
from stereoviz.gui.widgets.dialogs import ask_for_file, ask_for_folder
from stereoviz.gui.widgets.panel import Panel, watch
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.dataset.browser import (
    CameraMap,
    DataSetBrowser,
    shown_views,
    step_image_pair,
)
from stereoviz.workspace.inputs.images import working_folder
from stereoviz.workspace.tracks.opening import open_dataset_or_result
from stereoviz.workspace.tracks.state import shown_map

TITLE = "Data set"


def install(window: MainWindow) -> None:
    workspace = window.workspace
    _add_menu_items(window)
    window.add_panel(TITLE, DataSetPanel(workspace), SIDE, behind=INSPECTOR, layouts=())
    watch(
        window,
        workspace,
        lambda state: state[DataSetBrowser].dataset,
        lambda it: window.show_panel(TITLE) if it else None,
    )


def _add_menu_items(window: MainWindow) -> None:
    def ask_for_dataset(workspace: Workspace) -> None:
        start = working_folder(workspace.state)
        ask_for_file(
            window, TITLE, start, "Data sets and tracks (*.json)", partial(open_dataset_or_result, workspace)
        )

    def ask_for_panoramas(workspace: Workspace) -> None:
        start = working_folder(workspace.state)
        ask_for_folder(window, "A folder of panoramas", start, partial(open_dataset_or_result, workspace))

    window.add_action("File", "Open a data se&t…", ask_for_dataset, tip="Browse many views on a map.")
    window.add_action("File", "Open a &folder of panoramas…", ask_for_panoramas)


class DataSetPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._about, self._choice = label("", "muted", wrap=True), label(wrap=True)
        self._steps = [
            button(text, partial(step_image_pair, workspace, step))
            for text, step in (("Previous", -1), ("Next", 1))
        ]
        self._column = layout = QVBoxLayout(self)
        layout.addWidget(self._about)
        layout.addWidget(MapView(workspace), 1)
        layout.addWidget(self._choice)
        layout.addLayout(row(*self._steps))
        self.watch(shown_map, self._describe)
        self.watch(_choice, self._choice.setText)

    def add_controls(self, controls: QWidget) -> None:
        """Above the map."""
        self._column.insertWidget(0, controls)

    def _describe(self, camera_map: CameraMap | None) -> None:
        dataset = self.workspace.state[DataSetBrowser].dataset
        for step in self._steps:
            step.setEnabled(dataset is not None)
        self._about.setText(
            f"{len(dataset.files):,} views, {len(dataset.listed):,} image pairs; {camera_map.caption}"
            if dataset and camera_map
            else "Open a data set or a folder of panoramas from the File menu, or drop one on the window."
        )


def _choice(state: State) -> str:
    dataset, picked, shown = state[DataSetBrowser].dataset, state[DataSetBrowser].picked, shown_views(state)
    if dataset is None:
        return ""
    if picked is not None:
        return f"{dataset.files[picked].image.name} will be the left one. Now click the right one."
    hint = "Click a line, or any two cameras."
    if shown is None:
        return hint
    pose = dataset.given_pose(*shown)
    names = " and ".join(dataset.files[view].image.name for view in shown)
    return f"{names}{f', {pose.baseline:.3g} m apart' if pose else ''}. {hint}"
