"""A matrix as people type it, or as numpy, MATLAB and spreadsheets print it."""

import re

import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry.pose import DepthUnit, Pose
from stereoviz.records import Array

NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
_PUNCTUATION = str.maketrans('[]"−', "   -")


def parse_rows(text: str, columns: int) -> list[list[float]]:
    """One row per line. Blank lines, comments after # or %, and title lines above the rows are skipped."""
    rows: list[list[float]] = []
    if re.fullmatch(r"\s*\[\s*\[[-+.,\deE\s\[\]]*", text):
        # In nested lists the brackets end the rows, wherever the lines break.
        text = " ".join(text.split()).replace("]", "]\n")
    for number, raw_line in enumerate(text.splitlines(), 1):
        line = re.split("[#%]", raw_line)[0].translate(_PUNCTUATION).strip().strip(",;")
        words = re.findall(r"[^\s,;]+", line)
        non_numbers = [word for word in words if not NUMBER.fullmatch(word)]
        if not words or (not rows and 2 * len(non_numbers) > len(words)):
            continue
        if non_numbers:
            raise InputError(
                f"Line {number} holds {non_numbers[0]!r:.30}, not a number. "
                "Fix it, or put # before a comment."
            )
        # Between digits, a comma can only separate numbers if nothing else on the line does.
        if re.search(r"\d,\d", line) and re.search(r";|\d\s+[-+\d]", line):
            raise InputError(f"Line {number} has a decimal comma. Write 0.5 for 0,5.")
        if len(words) != columns:
            raise InputError(
                f"Line {number} has {len(words)} numbers. Give {columns} on each line, with decimal points."
            )
        rows.append([float(word) for word in words])
    return rows


def pose_of_matrix(matrix: Array, unit: DepthUnit | None = None) -> Pose:
    """The pose of [R | t], with or without the row 0 0 0 1."""
    if len(matrix) == 4 and not np.allclose(matrix[3], [0, 0, 0, 1], atol=1e-6):
        raise InputError("The last row is not 0 0 0 1. If it holds t, transpose the matrix.")
    return Pose(matrix[:3, :3], matrix[:3, 3], unit)
