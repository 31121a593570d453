"""Numbers, matrices and poses from the tokens of a calibration file, with errors that name the line."""

import base64
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import cv2
import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.io.matrix_text import NUMBER, pose_of_matrix

# OpenCV's letters for the types of a matrix's elements.
_ELEMENT_TYPES = {"u": "u1", "c": "i1", "w": "<u2", "s": "<i2", "i": "<i4", "f": "<f4", "d": "<f8"}
_BASE64_HEADER_BYTES = 24


class Token(str):
    """A value as it is written in the file, with its line number."""

    line: int

    def __new__(cls, text: str, line: int = 0) -> Self:
        token = super().__new__(cls, text)
        token.line = line
        return token


def data_lines(lines: Iterable[str]) -> Iterator[Token]:
    """The lines that are neither blank nor comments."""
    for count, line in enumerate(lines, 1):
        if (text := line.strip()) and not text.startswith("#"):
            yield Token(text, count)


def lines_of(text: str) -> list[str]:
    """Unlike str.splitlines, this counts lines as editors do."""
    return re.split(r"\r\n?|\n", text)


def tokens_of(line: Token) -> list[Token]:
    """The tokens before any comment."""
    return [Token(text, line.line) for text in line.partition("#")[0].split()]


def field(fields: Any, *names: str) -> Any:
    """The first of `names` that is present, in any letter case."""
    if (value := optional(fields, *names)) is None:
        raise InputError(f"The field {names[0]} is missing. Add it, or check that the file is complete.")
    return value


def optional(fields: Any, *names: str) -> Any:
    known = fields if isinstance(fields, dict) else {}
    return next((known[name.lower()] for name in names if name.lower() in known), None)


def object_fields(value: Any) -> dict[str, Any]:
    """A JSON object with its keys in lower case; anything else has no fields."""
    return {name.lower(): each for name, each in value.items()} if isinstance(value, dict) else {}


def named_numbers(
    fields: Any, names: str, prefix: str = "", default: float | None = None
) -> tuple[float, ...]:
    """The numbers of several fields, whose names are separated by spaces."""
    known = fields if isinstance(fields, dict) else {}
    return tuple(
        number(field(known, name) if default is None else known.get(name.lower(), default), name)
        for name in (prefix + each for each in names.split())
    )


def keyword(value: Any, name: str, choices: Collection[str]) -> str:
    """One of `choices`, whatever its letter case."""
    written = str(value).strip()
    if found := next((choice for choice in choices if choice.lower() == written.lower()), None):
        return found
    raise InputError(f"{_location(value, name)} is {written!r:.40}. Give one of {', '.join(choices)}.")


def number(value: Any, name: str) -> float:
    text = str(value).replace("−", "-")
    if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?,?", text):
        raise InputError(f"{_location(value, name)} has a decimal comma in {text:.30}. Write 0.5 for 0,5.")
    if not NUMBER.fullmatch(text) or not abs(float(text)) < 1e15:
        raise InputError(f"{_location(value, name)} holds {text!r:.30}. Give a finite number.")
    return float(text)


def numbers(value: Any, name: str, counts: Collection[int]) -> list[float]:
    """A number, a list, a list of rows or an OpenCV matrix, row after row."""
    leaves = list(
        _leaves(_data(value["data"], name) if isinstance(value, dict) and "data" in value else value)
    )
    if isinstance(value, dict) and len(leaves) in counts:
        shape = _leaves(value.get("sizes", [value.get("rows", 1), value.get("cols", len(leaves))]))
        channels = re.sub(r"[^1-9]", "", str(value.get("dt")))[:1] or "1"
        stated = math.prod(number(side, name) for side in shape) * int(channels)
        if abs(stated) != len(leaves):
            raise InputError(
                f"{_location(leaves[0] if leaves else None, name)} has {len(leaves)} numbers, but its rows "
                f"and cols call for {stated:g}. Fix those, or any decimal commas."
            )
    # Decimal commas give too many numbers. Reporting that is more useful than reporting one fragment.
    found = [] if len(leaves) > max(counts) else [number(leaf, name) for leaf in leaves]
    if len(leaves) not in counts:
        wanted = " or ".join(map(str, counts))
        raise InputError(
            f"{_location(leaves[0] if leaves else None, name)} has {len(leaves)} numbers. "
            f"Give {wanted}, with decimal points, not decimal commas."
        )
    return found


def distortion(value: Any, name: str, counts: Collection[int]) -> tuple[float, ...]:
    """In a list, decimal commas give more numbers, all integers, which could pass for a longer model."""
    # An empty list means no distortion, but a field with no value at all may have lost it.
    found = numbers(value, name, [count for count in counts if count or not isinstance(value, str)])
    if len(found) > 4 and any(found) and all(each.is_integer() for each in found):
        raise InputError(f"{name} seems to have decimal commas. Write 0.5 for 0,5.")
    return tuple(found)


def fisheye_coefficients(k: tuple[float, ...], name: str) -> tuple[float, ...]:
    """ROS pads a fisheye's four coefficients with zeros."""
    if any(k[4:]):
        raise InputError(f"A fisheye has four coefficients, but {name} has {len(k)}. Check the model.")
    return k[:4]


def integer(value: Any, name: str) -> int:
    if not (found := number(value, name)).is_integer():
        raise InputError(f"{_location(value, name)} is {found:g}. Give a whole number.")
    return int(found)


def size_of(value: Any, name: str) -> tuple[int, int]:
    first, second = numbers(value, name, [2])
    return integer(first, name), integer(second, name)


def camera_matrix(value: Any, name: str) -> tuple[float, float, float, float, float]:
    """fx, fy, cx, cy and the skew."""
    fx, skew, cx, below, fy, cy, *last = numbers(value, name, [9])
    if not np.allclose([below, *last], [0, 0, 0, 1], atol=1e-9):
        raise InputError(f"{name} is not [fx 0 cx; 0 fy cy; 0 0 1]. If it is from MATLAB, transpose it.")
    return fx, fy, cx, cy, skew


def projection(value: Any, name: str) -> tuple[tuple[float, ...], Pose]:
    """The fx, fy, cx and cy of a rectified camera's P = K [I | t], and its pose."""
    matrix = np.reshape(numbers(value, name, [12]), (3, 4))
    fx, fy, cx, cy, skew = camera_matrix(matrix[:, :3].tolist(), f"The left part of {name}")
    if skew or min(fx, fy) < 1e-3:
        raise InputError(
            f"{name} is not a rectified camera's projection. Give positive fx and fy, and no skew."
        )
    return (fx, fy, cx, cy), Pose(np.eye(3), np.linalg.solve(matrix[:, :3], matrix[:, 3]), "metres")


def transform(value: Any, name: str) -> Pose:
    matrix = np.reshape(numbers(value, name, [16, 12]), (-1, 4))
    with in_part(name):
        return pose_of_matrix(matrix, "metres")


def pose_of_vector(rotation_vector: list[float], t: list[float]) -> Pose:
    return Pose(cv2.Rodrigues(np.array(rotation_vector))[0], t, "metres")


def pose_of_quaternion(quaternion_and_t: Sequence[float]) -> Pose:
    if not abs((length := math.hypot(*quaternion_and_t[:4])) - 1) < 0.02:
        raise InputError(f"The quaternion has length {length:.3g}, not 1. Give qw qx qy qz, then t.")
    w, *axis = np.array(quaternion_and_t[:4]) / length
    cross = np.cross(np.eye(3), axis)
    return Pose(np.eye(3) + 2 * w * cross + 2 * cross @ cross, quaternion_and_t[4:], "metres")


@contextmanager
def in_part(part: str) -> Iterator[None]:
    """Prefix the name of a part of the file to any InputError raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In {part:.80}: {error}") from error


def _data(data: Any, name: str) -> Any:
    """A matrix's data. OpenCV's base64 starts with the elements' type, padded with spaces."""
    if not isinstance(data, str) or "ICAgICAg" not in data:
        return data
    try:
        content = base64.b64decode("".join(data.removeprefix("$base64$").split()), validate=True)
        letter = content[:_BASE64_HEADER_BYTES].decode().strip().lstrip("0123456789")
        return np.frombuffer(content, _ELEMENT_TYPES[letter], offset=_BASE64_HEADER_BYTES).tolist()
    except (ValueError, KeyError) as error:
        raise InputError(f"{_location(data, name)} holds damaged base64. Copy the file again.") from error


def _leaves(value: Any) -> Iterator[Any]:
    """XML separates a list's items by spaces."""
    for row in value if isinstance(value, list) else [value]:
        for item in row if isinstance(row, list) else [row]:
            if isinstance(item, Token):
                yield from (Token(text, item.line) for text in item.split())
            else:
                yield item


def _location(value: Any, name: str) -> str:
    return f"Line {value.line} ({name})" if isinstance(value, Token) else f"The field {name}"
