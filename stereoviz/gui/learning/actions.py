"""The Learn menu's commands on runs."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.gui.controls import ask_for_files
from stereoviz.gui.window import Window
from stereoviz.workspace import learning
from stereoviz.workspace import learning_results as results
from stereoviz.workspace.appearance import show_layout
from stereoviz.workspace.learning_curves import can_evaluate, evaluate
from stereoviz.workspace.learning_files import load_dictionaries, save_dictionary
from stereoviz.workspace.learning_state import learning_source, shown_run
from stereoviz.workspace.matching import Matching, use_dictionary
from stereoviz.workspace.opening import working_folder
from stereoviz.workspace.workspace import Workspace

LAYOUT = "Learn"
_MENU = "Learn"
_FILES = "Dictionaries (*.json)"


def add_run_actions(window: Window) -> dict[str, QAction]:
    """Each under the short name that a button gives it."""
    add, menu, workspace = partial(window.add_action, _MENU), window.menu(_MENU), window.workspace
    actions = {}

    def ask_to_load(_: Workspace) -> None:
        load = partial(load_dictionaries, workspace)
        ask_for_files(
            window, "Load dictionaries", working_folder(workspace.state), _FILES, load, several=True
        )

    def ask_to_save(_: Workspace) -> None:
        def save(paths: list[Path]) -> None:
            save_dictionary(workspace, paths[0])

        start = working_folder(workspace.state) / "dictionary.json"
        ask_for_files(window, "Save the dictionary", start, _FILES, save, save_suffix="json")

    menu.addSeparator()
    actions["Sweep ρ"] = add(
        "S&weep ρ = 0, 1, 3, 5",
        _sweep,
        tip="Four runs side by side, at ρ = 0, 1, 3 and 5, with the present settings.",
        enabled=learning_source,
    )
    actions["Continue"] = add(
        "&Continue this run",
        learning.continue_shown_run,
        tip="Go on with the chosen run, with its own settings. It needs the images that it learned from.",
        enabled=lambda state: results.learned_run(state) and learning_source(state),
    )
    actions["Start from"] = add(
        "Start the &next run from these scales", results.start_from_shown_run, enabled=results.learned_run
    )
    actions["Remove"] = add("Remo&ve this run", results.remove_shown_run, enabled=shown_run)
    actions["Measure"] = add(
        "&Evaluate the runs",
        _evaluate,
        tip="The curves of the lab's Evaluate page, for the ticked runs as they are under the cursor.",
        enabled=can_evaluate,
    )
    menu.addSeparator()
    actions["Match"] = add(
        "&Match with the learned dictionary",
        results.match_with_learned,
        tip="Match the open pair again with these atoms.",
        enabled=results.can_match_with_learned,
    )
    add(
        "Match with the &default dictionary",
        lambda workspace: use_dictionary(workspace, Dictionary.default(), Matching.dictionary_name),
        enabled=lambda state: state[Matching].dictionary_name != Matching.dictionary_name,
    )
    actions["Load…"] = add("L&oad dictionaries…", ask_to_load, tip="Add saved runs, with their history.")
    actions["Save…"] = add(
        "S&ave the dictionary…",
        ask_to_save,
        tip="Save the run's last scales, with its settings and history.",
        enabled=results.learned_run,
    )
    for text, action in actions.items():
        action.setIconText(text)
    return actions


def _sweep(workspace: Workspace) -> None:
    show_layout(workspace, LAYOUT)
    learning.sweep(workspace)


def _evaluate(workspace: Workspace) -> None:
    show_layout(workspace, LAYOUT)
    evaluate(workspace)
