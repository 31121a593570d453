"""The user's data folder, and the window's preferences, which are stored there between launches."""

import os
import sys
from pathlib import Path

from platformdirs import user_data_path
from pydantic import BaseModel

from stereoviz.errors import InputError
from stereoviz.io.atomic import folder_of_outputs
from stereoviz.io.json_file import read_json, write_json
from stereoviz.workspace.shell.appearance import INSPECT_LAYOUT, ThemeChoice

_NAME = "window.json"

FOLDER_VARIABLE = "STEREOVIZ_HOME"
OTHER_FOLDER = f"{FOLDER_VARIABLE} can name another folder."


class Preferences(BaseModel):
    """`docks` has each layout's panels, in a form that only the window reads."""

    format: str = "stereoviz-window"
    version: int = 1
    theme: ThemeChoice = "system"
    hints: bool = True
    size: tuple[int, int] = (1440, 900)
    maximised: bool = False
    layout: str = INSPECT_LAYOUT
    docks: dict[str, str] = {}


def user_folder() -> Path:
    """It may not exist yet, and may be read-only."""
    return Path(os.environ.get(FOLDER_VARIABLE) or user_data_path("stereoviz", appauthor=False))


def read_preferences() -> Preferences:
    """A file that cannot be read counts as none."""
    try:
        return read_json(user_folder() / _NAME, Preferences)
    except InputError:
        return Preferences()


def write_preferences(preferences: Preferences) -> None:
    """The window has closed by now, so a failure is only a warning in the terminal."""
    try:
        with folder_of_outputs(user_folder()):
            write_json(user_folder() / _NAME, preferences.model_dump(mode="json"))
    except InputError as error:
        print(f"Warning: The window's layout was not saved. {error} {OTHER_FOLDER}", file=sys.stderr)
