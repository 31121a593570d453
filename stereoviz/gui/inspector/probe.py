"""The probe tool: its menu item, its marks on the spheres, and its choice of level and atom."""

from functools import partial
from typing import Any

from PySide6.QtGui import QAction

from stereoviz.gui.inspector.atoms_page import STEPS
from stereoviz.gui.inspector.reasons import outcome_of
from stereoviz.gui.inspector.widgets import Choice, column_of
from stereoviz.gui.panel import Panel
from stereoviz.gui.spheres.scene import SIDES, Marker
from stereoviz.gui.window import Window
from stereoviz.records import Array
from stereoviz.workspace.opening import posed_pair
from stereoviz.workspace.probing import Probe, probe_at, show_level
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.tools import active_tool, toggle_tool
from stereoviz.workspace.workspace import Workspace

HINT = "Click any spot, on either sphere, to learn why it has a pair or has none. Esc ends probing."


def is_probing(state: State) -> bool:
    return active_tool(state) == "probe"


def install(window: Window, panel_title: str) -> QAction:
    def toggle(workspace: Workspace) -> None:
        toggle_tool(workspace, "probe")
        window.show_panel(panel_title)

    def point(side: str, ray: Array) -> None:
        if is_probing(window.workspace.state):
            probe_at(window.workspace, ray, side == "right")
            window.show_panel(panel_title)

    action = window.add_action(
        "Pairs", "Pro&be a spot", toggle, shortcut="B", icon="probe", tip=HINT, checked=is_probing,
        enabled=lambda state: is_probing(state) or posed_pair(state) is not None,
    )  # fmt: skip
    window.stage.spheres.pointed.connect(point)
    window.stage.add_scene_part(_scene_part)
    return action


class ProbeBar(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        tip = "Matching works at two sizes; a coarse patch covers twice the width of a fine one."
        self._levels = Choice([("Fine", tip), ("Coarse", tip)], partial(show_level, workspace))
        atoms = [
            (f"Pair {n + 1}", "MVMP chose three pairs here; ✓ marks verified ones.") for n in range(STEPS)
        ]
        self._atoms = Choice(atoms, lambda row: workspace.update(Probe, row=row))
        column_of(self, self._levels, self._atoms)
        self.watch(lambda state: state[Probe], self._show)

    def _show(self, probe: Probe) -> None:
        if probe.attempt is None:
            return
        texts = [
            f"{name}: {outcome_of(each.search)[0] if each.pairs is None else f'{each.verified} verified'}"
            for name, each in zip(("Fine", "Coarse"), probe.attempts, strict=True)
        ]
        self._levels.show_choice(probe.level, [text.replace("beside an ", "") for text in texts])
        pairs = probe.attempt.pairs
        self._atoms.setVisible(pairs is not None)
        if pairs is not None:
            marks = [f"{'✓' if good else '✗'} Pair {n + 1}" for n, good in enumerate(pairs.verified)]
            self._atoms.show_choice(probe.row, marks)


def _scene_part(state: State) -> dict[str, Any]:
    return {"tool": "point", "markers": _markers(state), "caption": HINT} if is_probing(state) else {}


@derived(lambda state: state[Probe])
def _markers(probe: Probe) -> tuple[Marker, ...]:
    if probe.ray is None:
        return ()
    spot = Marker(SIDES[probe.on_right], probe.ray, "probe", with_circle=True)
    attempt, other = probe.attempt, not probe.on_right
    if attempt is None or (frame := attempt.frames[other]) is None:
        return (spot,)
    return spot, Marker(SIDES[other], frame[:, 2], "best try" if attempt.pairs is None else "partner")
