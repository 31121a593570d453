"""OCamCalib's calib_results.txt: two polynomials, the centre, the affine terms and the size."""

import re
from collections.abc import Iterator

from stereoviz.errors import InputError
from stereoviz.geometry.lenses import Ocam
from stereoviz.io.calibration.rig import Rig, RigCamera
from stereoviz.io.calibration.values import (
    Token,
    data_lines,
    integer,
    lines_of,
    numbers,
    size_of,
    tokens_of,
)

_MAX_TERMS = 64


def is_ocamcalib(text: str) -> bool:
    """By its first comment, or by a first line that counts its own terms, of which the first is negative."""
    first = next(_rows(text), [])
    counted = len(first) > 1 and first[0] == str(len(first) - 1) and first[1].startswith("-")
    return (counted and len(list(_rows(text))) == 5) or bool(re.search("(?i)direct mapping function", text))


def parse_ocamcalib(text: str) -> Rig:
    rows = list(_rows(text))
    if len(rows) != 5:
        raise InputError(
            f"There are {len(rows)} lines of numbers, where OCamCalib writes 5. "
            "Put # before any other line, or export it again."
        )
    row, column = numbers(rows[2], "the centre", [2])
    height, width = size_of(rows[4], "the image size")
    direct, inverse = _polynomial(rows[0], "the direct polynomial"), _polynomial(rows[1], "the inverse one")
    camera = Ocam(width, height, direct, inverse, row, column, *numbers(rows[3], "c, d and e", [3]))
    return Rig((RigCamera("cam0", lambda _: camera),))


def _rows(text: str) -> Iterator[list[Token]]:
    """Lines of words alone are titles."""
    return (tokens_of(line) for line in data_lines(lines_of(text)) if not line[0].isalpha())


def _polynomial(tokens: list[Token], name: str) -> tuple[float, ...]:
    count = min(max(integer(tokens[0], name), 0), _MAX_TERMS)
    return tuple(numbers(tokens, name, [count + 1])[1:])
