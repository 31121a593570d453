"""What is remembered of the window between launches."""

import sys

from pydantic import BaseModel

from stereoviz.errors import InputError
from stereoviz.io.atomic import folder_of_outputs
from stereoviz.io.json_file import read_json, write_json
from stereoviz.workspace.appearance import INSPECT, ThemeChoice
from stereoviz.workspace.folders import OTHER_FOLDER, user_folder

_NAME = "window.json"


class Preferences(BaseModel):
    """`docks` has each layout's panels, in a form that only the window reads."""

    format: str = "stereoviz-window"
    version: int = 1
    theme: ThemeChoice = "system"
    hints: bool = True
    size: tuple[int, int] = (1440, 900)
    maximised: bool = False
    layout: str = INSPECT
    docks: dict[str, str] = {}


def read_preferences() -> Preferences:
    """A file that cannot be read counts as none."""
    try:
        return read_json(user_folder() / _NAME, Preferences)
    except InputError:
        return Preferences()


def write_preferences(preferences: Preferences) -> None:
    """The window has closed by now, so a failure is told in the terminal, and is no error."""
    try:
        with folder_of_outputs(user_folder()):
            write_json(user_folder() / _NAME, preferences.model_dump(mode="json"))
    except InputError as error:
        print(f"Warning: The window's layout was not kept. {error} {OTHER_FOLDER}", file=sys.stderr)
