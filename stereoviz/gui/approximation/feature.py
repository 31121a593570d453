"""Installs the approximation from atoms in the window."""

from functools import partial

from stereoviz.gui.approximation.animation import export_animation
from stereoviz.gui.approximation.scene import approximation_scene
from stereoviz.gui.approximation.strip import ApproximationStrip
from stereoviz.gui.canvas.panel import ScenePriority
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.dialogs import ask_where_to_save
from stereoviz.workspace.approximation.state import Mode, move_divider, shown_mode, toggle_approximation
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import posed_image_pair, working_folder
from stereoviz.workspace.learning.state import learned_run

_ANIMATIONS: dict[Mode, str] = {"build-up": "The &build-up from atoms…", "run": "The learning &run…"}


def install(window: MainWindow) -> None:
    window.menu("Learn").addSeparator()
    build_up = window.add_action(
        "Learn",
        "&Build the spheres from atoms",
        partial(toggle_approximation, mode="build-up"),
        shortcut="Ctrl+B",
        tip="Watch MVMP draw both photographs, one atom pair at a time (Ctrl+B).",
        enabled=posed_image_pair,
        checked=lambda state: shown_mode(state) == "build-up",
    )
    build_up.setIconText("Build up")
    window.toolbar.addSeparator()
    window.toolbar.addAction(build_up)
    window.add_action(
        "Learn",
        "Com&pare with the start",
        partial(toggle_approximation, mode="run"),
        tip="Draw the spheres with the run's first dictionary and with its latest, either side of a divider.",
        enabled=partial(_can_show, "run"),
        checked=lambda state: shown_mode(state) == "run",
    )
    window.menu("Learn").addSeparator()
    window.canvas.add_scene_part(approximation_scene, ScenePriority.APPROXIMATION)
    window.canvas.column.addWidget(ApproximationStrip(window.workspace))
    window.canvas.spheres.divider_moved.connect(partial(move_divider, window.workspace))
    _add_export_menu(window)


def _add_export_menu(window: MainWindow) -> None:
    menu = window.add_submenu("File", "Export an a&nimation")
    for mode, text in _ANIMATIONS.items():
        window.add_action(menu, text, partial(_ask_to_export, window, mode), enabled=partial(_can_show, mode))


def _can_show(mode: Mode, state: State) -> bool:
    return posed_image_pair(state) is not None and (mode == "build-up" or learned_run(state) is not None)


def _ask_to_export(window: MainWindow, mode: Mode, workspace: Workspace) -> None:
    start, export = working_folder(workspace.state) / f"{mode}.gif", partial(export_animation, window, mode)
    ask_where_to_save(window, "Export an animation", start, "Animations (*.gif *.webp)", export)
