"""Images and masks that a program gives as arrays."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from stereoviz.errors import InputError
from stereoviz.records import Array


@dataclass(frozen=True, eq=False)
class NamedArray:
    """Pixels of shape (H, W) or (H, W, 3), and what messages call them, such as "The array left"."""

    name: str
    pixels: Array

    def __str__(self) -> str:
        return self.name


ImageSource: TypeAlias = Path | NamedArray


def image_array(argument: str, given: Array) -> NamedArray:
    name = f"The array {argument}"
    if given.dtype.kind not in "uif":
        raise InputError(f"{name} is of type {given.dtype}. Give integers or floats.")
    return _checked(name, given, (3,), "(H, W) for grey or (H, W, 3) for RGB")


def mask_array(argument: str, given: Array) -> NamedArray:
    """In bytes: white where the given value is neither zero nor NaN."""
    name = f"The array {argument}"
    if given.dtype.kind not in "buif":
        raise InputError(f"{name} is of type {given.dtype}. Give booleans, integers or floats.")
    used = np.nan_to_num(_checked(name, given, (), "(H, W)").pixels) != 0
    if not used.any():
        raise InputError(f"{name} is all zero or False, so it hides everything. Make True what to use.")
    return NamedArray(name, used * np.uint8(255))


def _checked(name: str, given: Array, channels: tuple[int, ...], wanted: str) -> NamedArray:
    if given.ndim == 3 and given.shape[2] == 1:
        given = given[..., 0]
    if given.ndim < 2 or given.shape[2:] not in ((), channels) or not given.size:
        hint = ""
        if given.ndim == 3 and given.shape[0] in (1, 3):
            hint = " Put the channels last, with np.moveaxis(array, 0, -1)."
        elif given.shape[2:] == (4,):
            hint = " Give an alpha channel as a mask."
        raise InputError(f"{name} has shape {given.shape}. Give {wanted}.{hint}")
    if np.ma.is_masked(given):
        given = np.ma.filled(given.astype(float), np.nan)
    return NamedArray(name, np.asarray(given))
