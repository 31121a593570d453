"""The two ways in which a job can fail through no fault of the program."""

from numbers import Integral
from types import UnionType
from typing import get_args

MAX_SEED = 2**32 - 1


class InputError(ValueError):
    """Bad input. The message names the file or setting, the cause and the remedy.

    Examples
    --------
    >>> try:
    ...     sv.open_pair("absent.jpg", "right.jpg")
    ... except sv.InputError as error:
    ...     print("absent.jpg" in str(error))
    True
    """


class NoAnswerError(RuntimeError):
    """Valid input that has no answer, such as unrelated or blank images.

    Examples
    --------
    >>> blank = np.zeros((128, 256))
    >>> try:
    ...     sv.estimate_pose(sv.open_pair(blank, blank))
    ... except sv.NoAnswerError as error:
    ...     print("blank" in str(error))
    True
    """


def require_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a setting outside [low, high], NaN included."""
    try:
        within = bool(low <= value <= high)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is {value!r}; give a number from {low:g} to {high:g}.") from error
    if not within:
        raise InputError(f"{name} is {value}; give a value from {low:g} to {high:g}.")


def require_type(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    """Refuse an argument of a public function before it fails somewhere deep."""
    if not isinstance(value, kind):
        raise InputError(f"{name} is of type {type(value).__name__}; give {wanted}.")


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """The value as an `int`, if it is a whole number from `low` to `high`."""
    if not isinstance(value, Integral):
        raise InputError(f"{name} is {value!r}; give a whole number from {low} to {high}.")
    require_range(name, int(value), low, high)
    return int(value)


def require_choice(name: str, value: str, choices: object) -> None:
    """Refuse a value that the `Literal` type `choices` does not list."""
    if value not in get_args(choices):
        raise InputError(f"The {name} {value!r} is unknown; choose one of {', '.join(get_args(choices))}.")
