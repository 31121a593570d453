"""A camera matrix as nine bare numbers. A tenth is the baseline of a rectified pair of such cameras."""

import re
from functools import partial
from itertools import dropwhile

from stereoviz.errors import InputError
from stereoviz.io.calibration.rig import Rig, RigCamera, ideal_pinhole, rectified_pose
from stereoviz.io.calibration.values import Token, camera_matrix, data_lines, lines_of, number
from stereoviz.io.matrix_text import NUMBER

_MAX_CHARACTERS = 4096


def is_bare_matrix(text: str) -> bool:
    """Decimal commas double the count. Twelve or sixteen numbers are a pose."""
    words = _words(text) if len(text) < _MAX_CHARACTERS else []
    return 8 <= len(words) <= 20 and len(words) not in (12, 16) and all(map(NUMBER.fullmatch, words))


def has_baseline(text: str) -> bool:
    """Whether these are ten numbers that start as a camera matrix does, and so are no damaged pose."""
    if not is_bare_matrix(text):
        return False
    values = list(map(float, _words(text)))
    return len(values) == 10 and values[0] > 1 and values[6:9] == [0, 0, 1]


def parse_bare_matrix(text: str) -> Rig:
    words = _words(text)
    if len(words) not in (9, 10):
        lines = data_lines(lines_of(text))
        if comma := next((line for line in lines if re.search(r"\d,\d+[ \t;]+[-\d]", line)), None):
            raise InputError(f"Line {comma.line} has a decimal comma. Write 0.5 for 0,5.")
        raise InputError(
            f"It has {len(words)} numbers. Give the camera matrix's nine and perhaps the baseline, "
            "with decimal points, not decimal commas."
        )
    *intrinsics, skew = camera_matrix(words[:9], "The camera matrix")
    if skew:
        raise InputError("The camera matrix has skew. Give it as K in an OpenCV file.")
    pose = rectified_pose(number(words[9], "the baseline"), "The baseline") if words[9:] else None
    entry = RigCamera("cam0", partial(ideal_pinhole, None, tuple(intrinsics)))
    return Rig((entry,), unit_unknown=True, size_unknown=True, shared_lens_pose=lambda: pose)


def _words(text: str) -> list[Token]:
    """The words of the file, without its title lines."""
    lines = (
        [Token(word, line.line) for word in re.findall(r'[^\s,;\[\]"]+', re.split("[#%]", line)[0])]
        for line in data_lines(lines_of(text.replace("−", "-")))
    )
    rows = dropwhile(lambda row: 2 * sum(not NUMBER.fullmatch(word) for word in row) >= len(row), lines)
    return [word for row in rows for word in row]
