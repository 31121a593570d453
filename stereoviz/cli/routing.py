"""Which command the arguments ask for. Only that command's module is imported, so that start-up is quick."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from stereoviz.errors import InputError

# The command NAME is the function NAME of the module cli/NAME.py.
COMMANDS = {
    "match": "Find the atom correspondences of two photographs, or the tracks of a data set",
    "depth": "Map the depth of two photographs, as an image, a point cloud or a textured mesh",
    "pose": "Estimate the pose between two images",
    "mask": "Write the automatic mask: the sky and the rig",
    "learn": "Learn a dictionary from two images or a data set",
    "scene": "Render a synthetic data set, with exact poses and ranges",
    "evaluate": "Compare dictionaries on a data set",
    "reproduce": "Rerun the paper's experiments and test its claims",
    "export": "Write correspondences or tracks as CSV, PLY, Hugin or COLMAP files",
    "encode": "Compress one panorama into a stream of atoms",
    "decode": "Decode a stream, alone or with another view's help",
    "doctor": "Check Python, the display and OpenGL",
}
HELP_FLAGS = ("-h", "--help")


def command_named(arguments: Sequence[str]) -> str | None:
    """None stands for the window. A first word that is neither a file nor a command is refused."""
    first = arguments[0] if arguments else ""
    if first in COMMANDS:
        return first
    if _is_bare_word(first):
        near = get_close_matches(first.lower(), COMMANDS, n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"The commands are {', '.join(COMMANDS)}."
        raise InputError(f"{first!r} is neither a command nor a file. {hint} See 'stereoviz --help'.")
    for word in arguments:
        if word in COMMANDS and _is_bare_word(word):
            raise InputError(f"The command {word!r} is not first. Start with 'stereoviz {word}'.")
    return None


def opens_window(arguments: Sequence[str]) -> bool:
    """For scripts/run, which sets up a display only if one is needed."""
    try:
        return command_named(arguments) is None and {*HELP_FLAGS, "--version"}.isdisjoint(arguments)
    except InputError:
        return False


def _is_bare_word(argument: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z-]{0,30}", argument)) and not Path(argument).exists()
