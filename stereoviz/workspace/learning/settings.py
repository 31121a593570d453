"""Setting up the next run. A value that is out of range raises `InputError`, and changes nothing."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.learning.settings import LearnSettings, Preset, preset_values
from stereoviz.learning.start import GENERATED, start_dictionary
from stereoviz.progress import Job, Progress
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning.control import change_learn_settings, change_next_run
from stereoviz.workspace.learning.state import LearningState

PAPER = "paper"
NAMED_STARTS = (PAPER, *GENERATED)
READ_START = "read-start"


def setting_values(settings: LearnSettings, start: Dictionary) -> dict[str, Any]:
    """Every setting under the name that `change_setting` takes."""
    variances = {f"{name}_variance": value for name, value in vars(settings.variances).items()}
    return vars(settings) | variances | {"scales": len(start.left), "orientations": start.orientations}


def change_setting(workspace: Workspace, name: str, value: Any) -> None:
    learning = workspace.state[LearningState]
    settings, start, start_name = learning.settings, learning.start, learning.start_name
    if value == setting_values(settings, start)[name]:
        return
    if name == "scales":
        # Only generated starts come in any size.
        start_name = start_name if start_name in GENERATED else "random"
        start = start_dictionary(start_name, settings.seed, value, start.orientations)
        change_next_run(workspace, start=start, start_name=start_name)
    elif name == "orientations":
        change_next_run(workspace, start=start_dictionary(start, settings.seed, orientations=value))
    elif name == "seed" and start_name == "random":
        settings = replace(settings, seed=value)
        start = start_dictionary(start_name, settings.seed, len(start.left), start.orientations)
        change_next_run(workspace, settings=settings, start=start)
    elif name.endswith("_variance"):
        variances = replace(settings.variances, **{name.removesuffix("_variance"): value})
        change_learn_settings(workspace, variances=variances)
    else:
        change_learn_settings(workspace, **{name: value})


def choose_start(workspace: Workspace, name: str) -> None:
    """Choose one of `NAMED_STARTS`. The orientations are kept and, if possible, the number of scales."""
    old, seed = workspace.state[LearningState].start, workspace.state[LearningState].settings.seed
    if name == PAPER:
        start = start_dictionary(Dictionary.paper(), seed, orientations=old.orientations)
    else:
        start = start_dictionary(name, seed, len(old.left), old.orientations)
    start_from(workspace, name, start)


def start_from(workspace: Workspace, name: str, start: Dictionary) -> None:
    change_next_run(workspace, start=start, start_name=name)


def start_from_file(workspace: Workspace, path: Path) -> None:
    done = partial(start_from, workspace, path.name)
    workspace.start(READ_START, "Reading the dictionary", partial(_read_steps, path), on_done=done)


def choose_preset(workspace: Workspace, preset: Preset) -> None:
    change_learn_settings(workspace, **preset_values(preset))


def has_paper_values(state: State) -> bool:
    """The paper gives no seed or length."""
    learning = state[LearningState]
    return learning.settings == _paper_settings(learning.settings) and learning.start.equals(
        Dictionary.paper()
    )


def use_paper_values(workspace: Workspace) -> None:
    settings = _paper_settings(workspace.state[LearningState].settings)
    change_next_run(workspace, settings=settings, start=Dictionary.paper(), start_name=PAPER)


def _paper_settings(own: LearnSettings) -> LearnSettings:
    return LearnSettings(iterations=own.iterations, seed=own.seed)


def _read_steps(path: Path) -> Job[Dictionary]:
    from stereoviz.io.results.dictionary import read_dictionary

    yield Progress(1.0, "Reading the dictionary", read_dictionary(path))
