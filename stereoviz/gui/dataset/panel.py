"""The Data set panel, which comes to the front when a data set is opened."""

from functools import partial

from PySide6.QtWidgets import QVBoxLayout

from stereoviz.gui.controls import ask_for_files, ask_for_folder, button, row
from stereoviz.gui.dataset.map import MapView
from stereoviz.gui.panel import Panel, label, watch
from stereoviz.gui.window import SIDE, Window
from stereoviz.sphere.dataset import DataSet
from stereoviz.workspace.dataset import Browsed, browse_dataset, shown_views, step_pair
from stereoviz.workspace.dataset_map import camera_map
from stereoviz.workspace.opening import working_folder
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

TITLE = "Data set"


def install(window: Window) -> None:
    workspace = window.workspace
    window.add_panel(TITLE, _DataSetPanel(workspace), SIDE, behind=next(iter(window.docks)), layouts=())
    watch(
        window,
        workspace,
        lambda state: state[Browsed].dataset,
        lambda it: window.show_panel(TITLE) if it else None,
    )


def install_menu(window: Window) -> None:
    def ask_for_file(workspace: Workspace) -> None:
        start = working_folder(workspace.state)
        ask_for_files(
            window, TITLE, start, "Data sets (*.json)", lambda paths: browse_dataset(workspace, paths[0])
        )

    def ask_for_panoramas(workspace: Workspace) -> None:
        start = working_folder(workspace.state)
        ask_for_folder(window, "A folder of panoramas", start, partial(browse_dataset, workspace))

    window.add_action("File", "Open a data se&t…", ask_for_file, tip="Browse many views on a map.")
    window.add_action("File", "Open a &folder of panoramas…", ask_for_panoramas)


class _DataSetPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._about, self._choice = label("", "muted", wrap=True), label(wrap=True)
        self._steps = [
            button(text, partial(step_pair, workspace, step))
            for text, step in (("Previous pair", -1), ("Next pair", 1))
        ]
        layout = QVBoxLayout(self)
        layout.addWidget(self._about)
        layout.addWidget(MapView(workspace), 1)
        layout.addWidget(self._choice)
        layout.addLayout(row(*self._steps))
        self.watch(lambda state: state[Browsed].dataset, self._describe)
        self.watch(_choice, self._choice.setText)

    def _describe(self, dataset: DataSet | None) -> None:
        for step in self._steps:
            step.setEnabled(dataset is not None)
        self._about.setText(
            f"{len(dataset.files):,} views, {len(dataset.listed):,} pairs; {camera_map(dataset).caption}"
            if dataset
            else "Open a data set or a folder of panoramas from the File menu, or drop one on the window."
        )


def _choice(state: State) -> str:
    dataset, picked, shown = state[Browsed].dataset, state[Browsed].picked, shown_views(state)
    if dataset is None:
        return ""
    if picked is not None:
        return f"View {picked} will be the left one. Now click the right one."
    hint = "Click a line, or any two cameras."
    if shown is None:
        return hint
    pose = dataset.given_pose(*shown)
    return f"Views {shown[0]} and {shown[1]}{f', {pose.baseline:.3g} m apart' if pose else ''}. {hint}"
