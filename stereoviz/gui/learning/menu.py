"""The Learn menu, and learning's part of the toolbar."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolButton

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.controls import action_switch
from stereoviz.gui.widgets.dialogs import ask_for_files, ask_where_to_save
from stereoviz.gui.widgets.panel import watch
from stereoviz.gui.widgets.theme import DARK, Theme, load_icon, theme_of
from stereoviz.learning.settings import Preset, preset_of
from stereoviz.workspace.approximation.state import hide_approximation
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import Inputs, posed_image_pair, working_folder
from stereoviz.workspace.learning.control import (
    continue_shown_run,
    pause_learning,
    reset_learning,
    set_full_speed,
    set_show_batch,
    start_learning,
    step_learning,
    stop_learning,
    sweep,
)
from stereoviz.workspace.learning.evaluation import can_evaluate, evaluate
from stereoviz.workspace.learning.runs import (
    can_match_with_learned,
    load_dictionaries,
    match_with_learned,
    remove_shown_run,
    save_dictionary,
    start_from_shown_run,
)
from stereoviz.workspace.learning.scoring import can_show_verdict, show_verdict
from stereoviz.workspace.learning.settings import choose_preset
from stereoviz.workspace.learning.state import (
    LearningState,
    is_learning,
    learned_run,
    learning_task,
    run_to_continue,
    shown_run,
    training_data,
)
from stereoviz.workspace.matching.state import MatchingState, use_dictionary
from stereoviz.workspace.shell.appearance import show_layout

_PRESETS: dict[Preset, str] = {
    "tuned": "Learn from guided patches, with 12 atoms each and ρ = 20. This gives more correspondences.",
    "paper": "Learn as the paper does: from same-centre patches, with 3 atoms each and ρ = 1.",
}

LEARN_LAYOUT = "Learn"
_MENU = "Learn"
_FILES = "Dictionaries (*.json)"


def add_controls(window: MainWindow) -> None:
    play = window.add_action(
        _MENU,
        "&Learn",
        _play_or_pause,
        shortcut="Ctrl+L",
        tip="Learn the atoms' scales from this image pair, or pause (Ctrl+L). A finished run is extended.",
        enabled=lambda state: state[Inputs].image_pair,
    )
    step = window.add_action(
        _MENU,
        "S&tep",
        step_learning,
        shortcut="Ctrl+.",
        icon="step",
        tip=(
            "Step (Ctrl+.): half an iteration, shown on one patch pair. The E step chooses atoms in new "
            "patches; the M step updates their scales."
        ),
        enabled=posed_image_pair,
    )
    stop = window.add_action(
        _MENU,
        "&Stop",
        stop_learning,
        icon="stop",
        tip="Stop learning and show the correspondences again. The run is kept.",
        enabled=lambda state: learning_task(state) or state[LearningState].cursor is not None,
    )
    window.add_action(
        _MENU,
        "&Reset",
        reset_learning,
        tip="Reset to the initial scales. The random seed is kept, so learning repeats the same run.",
        enabled=lambda state: shown_run(state) or run_to_continue(state),
    )
    window.menu(_MENU).addSeparator()
    presets = [_add_preset(window, preset) for preset in _PRESETS]
    window.menu(_MENU).addSeparator()
    window.add_action(
        _MENU,
        "&Full speed",
        lambda workspace: set_full_speed(workspace, not workspace.state[LearningState].full_speed),
        tip="Learn without pausing between steps, and leave the correspondences on the spheres.",
        checked=lambda state: state[LearningState].full_speed,
    )
    window.add_action(
        _MENU,
        "Show t&he whole batch",
        lambda workspace: set_show_batch(workspace, not workspace.state[LearningState].show_batch),
        tip="While learning, outline all the patches and their first atoms, and go more slowly.",
        checked=lambda state: state[LearningState].show_batch,
    )
    window.toolbar.addActions([play, step, stop])
    window.toolbar.addWidget(action_switch(presets))
    for action in (step, stop):
        _button(window, action).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)

    def show_play(now: tuple[bool, Theme]) -> None:
        play.setText("&Pause" if now[0] else "&Learn")
        play.setIcon(load_icon("pause" if now[0] else "play", now[1].accent))

    # Wide enough for either word, so that the buttons beside it do not move.
    show_play((True, DARK))
    _button(window, play).setMinimumWidth(_button(window, play).sizeHint().width() + 2)
    watch(play, window.workspace, lambda state: (_is_playing(state), theme_of(state)), show_play)


def _add_preset(window: MainWindow, preset: Preset) -> QAction:
    action = window.add_action(
        _MENU,
        f"{preset.capitalize()} preset",
        partial(choose_preset, preset=preset),
        tip=f"{_PRESETS[preset]} It applies to the next run of learning, and not to the correspondences.",
        checked=lambda state: preset_of(state[LearningState].settings) == preset,
    )
    action.setIconText(preset.capitalize())
    return action


def _is_playing(state: State) -> bool:
    return state[LearningState].waiting or is_learning(state)


def _play_or_pause(workspace: Workspace) -> None:
    if workspace.state[LearningState].waiting:
        stop_learning(workspace)
    elif is_learning(workspace.state):
        pause_learning(workspace)
    else:
        start_learning(workspace)


def _button(window: MainWindow, action: QAction) -> QToolButton:
    button = window.toolbar.widgetForAction(action)
    assert isinstance(button, QToolButton)
    return button


def add_run_actions(window: MainWindow) -> dict[str, QAction]:
    """Returns the actions by the short names that their buttons have."""
    add, menu, workspace = partial(window.add_action, _MENU), window.menu(_MENU), window.workspace
    actions = {}

    def ask_to_load(_: Workspace) -> None:
        load = partial(load_dictionaries, workspace)
        ask_for_files(window, "Load dictionaries", working_folder(workspace.state), _FILES, load)

    def ask_to_save(_: Workspace) -> None:
        start = working_folder(workspace.state) / "dictionary.json"
        ask_where_to_save(window, "Save the dictionary", start, _FILES, partial(save_dictionary, workspace))

    menu.addSeparator()
    actions["Sweep ρ"] = add(
        "S&weep ρ = 0, 1, 3, 5",
        _sweep,
        tip="Four runs side by side, at ρ = 0, 1, 3 and 5, with the current settings.",
        enabled=training_data,
    )
    actions["Continue"] = add(
        "&Continue this run",
        continue_shown_run,
        tip="Continue the chosen run with its own settings. It needs the images that it was learned from.",
        enabled=lambda state: learned_run(state) and training_data(state),
    )
    actions["Start from"] = add(
        "Start the &next run from these scales", start_from_shown_run, enabled=learned_run
    )
    actions["Remove"] = add("Remo&ve this run", remove_shown_run, enabled=shown_run)
    actions["Measure"] = add(
        "&Evaluate the runs",
        _evaluate,
        tip="Measure the curves of the Evaluate page for the ticked runs, at the iteration under the cursor.",
        enabled=can_evaluate,
    )
    menu.addSeparator()
    actions["Verdict"] = add(
        "Show the verd&ict",
        _show_verdict,
        tip="Compare the run with its start and with the dictionary in use, on held-out patches.",
        enabled=can_show_verdict,
    )
    actions["Match"] = add(
        "&Match with the learned dictionary",
        match_with_learned,
        tip="Match the open image pair again with this dictionary.",
        enabled=can_match_with_learned,
    )
    add(
        "Match with the &default dictionary",
        lambda workspace: use_dictionary(workspace, Dictionary.default(), MatchingState.dictionary_name),
        enabled=lambda state: state[MatchingState].dictionary_name != MatchingState.dictionary_name,
    )
    actions["Load…"] = add("L&oad dictionaries…", ask_to_load, tip="Add saved runs, with their history.")
    actions["Save…"] = add(
        "S&ave the dictionary…",
        ask_to_save,
        tip="Save the run's last scales, with its settings and history.",
        enabled=learned_run,
    )
    for text, action in actions.items():
        action.setIconText(text)
    return actions


def _show_verdict(workspace: Workspace) -> None:
    hide_approximation(workspace)
    show_verdict(workspace)


def _sweep(workspace: Workspace) -> None:
    show_layout(workspace, LEARN_LAYOUT)
    sweep(workspace)


def _evaluate(workspace: Workspace) -> None:
    show_layout(workspace, LEARN_LAYOUT)
    evaluate(workspace)
