"""What is remembered of the window between launches."""

from contextlib import suppress

from pydantic import BaseModel

from stereoviz.errors import InputError
from stereoviz.formats.json_file import read_json, write_json
from stereoviz.workspace.appearance import INSPECT, ThemeChoice
from stereoviz.workspace.folders import user_folder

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
    # Preferences that cannot be kept are not worth an error.
    with suppress(OSError, InputError):
        user_folder().mkdir(parents=True, exist_ok=True)
        write_json(user_folder() / _NAME, preferences.model_dump(mode="json"))
