"""Installs the inspector and the probe in the window."""

from collections.abc import Callable
from functools import partial

from stereoviz.gui.canvas.scene import NO_ROW
from stereoviz.gui.inspector.checks_page import FLICKER_TIP, exported_profile
from stereoviz.gui.inspector.large.view import add_large_inspector
from stereoviz.gui.inspector.panel import INSPECTOR, PURSUIT_TIP, Inspector
from stereoviz.gui.inspector.probe import add_probe
from stereoviz.gui.shell.window import SIDE, MainWindow
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inspector.inspection import (
    Inspection,
    inspection_target,
    is_enlarged,
    is_flickering,
    move_step,
    own_step_and_rho,
    toggle_enlarged,
    toggle_flicker,
)
from stereoviz.workspace.inspector.strip import STRIP, strip_figure
from stereoviz.workspace.matching.table import has_shown_correspondences


def install(window: MainWindow) -> None:
    def add(
        text: str,
        command: Callable[[Workspace], object],
        key: str,
        tip: str,
        enabled: Callable[[State], object],
    ) -> None:
        def run(workspace: Workspace) -> None:
            command(workspace)
            if not is_enlarged(workspace.state):
                window.show_panel(INSPECTOR)

        checked = is_flickering if command is toggle_flicker else None
        window.add_action(
            "Correspondences", text, run, shortcut=key, tip=tip, enabled=enabled, checked=checked
        )

    def bring_forward(row: int) -> None:
        if row != NO_ROW:
            window.show_panel(INSPECTOR)

    window.menu("Correspondences").addSeparator()
    enlarge = window.add_action(
        "Correspondences",
        "En&large the inspector",
        toggle_enlarged,
        shortcut="E",
        icon="enlarge",
        tip="Fill the window with one correspondence, and animate how MVMP found it (E).",
        checked=is_enlarged,
        enabled=lambda state: (
            is_enlarged(state) or inspection_target(state) or has_shown_correspondences(state)
        ),
    )
    window.add_panel(
        INSPECTOR, Inspector(window.workspace, [enlarge, add_probe(window, INSPECTOR)]), SIDE, key="Pair"
    )
    add_large_inspector(window)
    window.add_figure(STRIP, strip_figure)
    window.add_figure("NCC profile", exported_profile)
    add("&Flicker", toggle_flicker, "X", FLICKER_TIP, lambda state: state[Inspection].aligned)
    for text, by, key in (("Earlier step of the pursuit", -1, "["), ("Later step of the pursuit", 1, "]")):
        add(text, partial(move_step, by=by), key, PURSUIT_TIP, own_step_and_rho)
    window.menu("Correspondences").addSeparator()
    window.canvas.spheres.picked.connect(bring_forward)
