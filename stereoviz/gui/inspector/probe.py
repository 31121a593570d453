"""The probe tool: its menu item, its markers on the spheres, and its choice of level and atom pair."""

from functools import partial

from PySide6.QtGui import QAction

from stereoviz.gui.canvas.panel import ScenePriority
from stereoviz.gui.canvas.scene import SIDES, Marker, SceneFields
from stereoviz.gui.inspector.atoms_page import STEPS
from stereoviz.gui.inspector.checks import outcome_of
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.controls import SegmentedButtons, column_of
from stereoviz.gui.widgets.panel import Panel
from stereoviz.records import Array
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import posed_image_pair
from stereoviz.workspace.inspector.probe import Probe, probe_at, show_level
from stereoviz.workspace.views.tools import active_tool, toggle_tool

PROBE_HINT = (
    "Click any point on either sphere to see why it has a correspondence or has none. Esc ends probing."
)


def is_probing(state: State) -> bool:
    return active_tool(state) == "probe"


def add_probe(window: MainWindow, panel_title: str) -> QAction:
    def toggle(workspace: Workspace) -> None:
        toggle_tool(workspace, "probe")
        window.show_panel(panel_title)

    def point(side: str, ray: Array) -> None:
        if is_probing(window.workspace.state):
            probe_at(window.workspace, ray, side == "right")
            window.show_panel(panel_title)

    action = window.add_action(
        "Correspondences",
        "Pro&be a point",
        toggle,
        shortcut="B",
        icon="probe",
        tip=PROBE_HINT,
        checked=is_probing,
        enabled=lambda state: is_probing(state) or posed_image_pair(state) is not None,
    )
    window.canvas.spheres.pointed.connect(point)
    window.canvas.add_scene_part(_probe_scene, ScenePriority.TOOL)
    return action


class ProbeBar(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        tip = "Matching works at two resolutions. A coarse patch covers twice the width of a fine one."
        self._levels = SegmentedButtons([("Fine", tip), ("Coarse", tip)], partial(show_level, workspace))
        atoms = [
            (f"Atom {n + 1}", "MVMP chose three atom pairs here; ✓ marks the verified ones.")
            for n in range(STEPS)
        ]
        self._atoms = SegmentedButtons(atoms, lambda row: workspace.update(Probe, row=row))
        column_of(self, self._levels, self._atoms)
        self.watch(lambda state: state[Probe], self._show)

    def _show(self, probe: Probe) -> None:
        if probe.attempt is None:
            return
        texts = [
            f"{name}: {outcome_of(each.search)[0] if each.pairs is None else f'{each.verified} verified'}"
            for name, each in zip(("Fine", "Coarse"), probe.attempts, strict=True)
        ]
        self._levels.show_choice(probe.level, texts)
        correspondences = probe.attempt.pairs
        self._atoms.setVisible(correspondences is not None)
        if correspondences is not None:
            marks = [
                f"{'✓' if good else '✗'} Atom {n + 1}" for n, good in enumerate(correspondences.verified)
            ]
            self._atoms.show_choice(probe.row, marks)


def _probe_scene(state: State) -> SceneFields:
    return {"tool": "point", "markers": _markers(state), "caption": PROBE_HINT} if is_probing(state) else {}


@derived(lambda state: state[Probe])
def _markers(probe: Probe) -> tuple[Marker, ...]:
    if probe.ray is None:
        return ()
    marker = Marker(SIDES[probe.on_right], probe.ray, "probe", with_circle=True)
    attempt, other = probe.attempt, not probe.on_right
    if attempt is None or (frame := attempt.frames[other]) is None:
        return (marker,)
    return marker, Marker(SIDES[other], frame[:, 2], "best candidate" if attempt.pairs is None else "match")
