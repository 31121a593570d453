"""Where the files that stereoviz keeps for its user live: recent files, autosaves, the window's layout."""

import os
from pathlib import Path

from platformdirs import user_data_path

FOLDER_VARIABLE = "STEREOVIZ_HOME"
OTHER_FOLDER = f"{FOLDER_VARIABLE} can name another folder."


def user_folder() -> Path:
    """It may not exist yet, and may be read-only."""
    return Path(os.environ.get(FOLDER_VARIABLE) or user_data_path("stereoviz", appauthor=False))
