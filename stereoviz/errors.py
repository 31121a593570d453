"""The two ways in which a job can fail through no fault of the program."""

from numbers import Integral


class InputError(ValueError):
    """Bad input. The message names the file or setting, the cause and the remedy."""


class NoAnswerError(RuntimeError):
    """Sound input that has no answer, such as unrelated or blank images."""


def require_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a setting outside [low, high], NaN included."""
    if isinstance(value, str) or value is None:
        raise InputError(f"{name} is {value!r}; give a number from {low:g} to {high:g}.")
    if not low <= value <= high:
        raise InputError(f"{name} is {value}; give a value from {low:g} to {high:g}.")


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """The value as an `int`, if it is a whole number from `low` to `high`."""
    if not isinstance(value, Integral):
        raise InputError(f"{name} is {value!r}; give a whole number from {low} to {high}.")
    require_range(name, int(value), low, high)
    return int(value)
