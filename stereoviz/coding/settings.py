"""The coder's settings and their limits. Importing this module loads neither numba nor scipy."""

import math
from typing import Literal, TypeAlias

from stereoviz.errors import InputError, require_range, whole_number

Role: TypeAlias = Literal["alone", "side"]
Scheme: TypeAlias = Literal["depth", "coset"]
# What a stream holds: an independently coded image, or a side stream of one of the schemes.
Kind: TypeAlias = Literal["alone", "depth", "coset"]

ROWS = 128
ROWS_RANGE = (32, 256)
BYTES_RANGE = (16, 4096)
MAX_BPP = 1.0
# The rate of the left image in the paper's Fig. 8.
REFERENCE_BPP = 0.21


def checked_rows(rows: object) -> int:
    return whole_number("The number of rows", rows, *ROWS_RANGE)


def byte_budget(bpp: float, rows: int) -> int:
    """The size of the largest file that fits in `bpp` bits per pixel of the coded image, in bytes."""
    per_byte = 8 / (2 * rows * rows)
    low, high = (size * per_byte for size in BYTES_RANGE)
    # The limits are rounded inwards, so that the values in the message are themselves accepted.
    low, high = math.ceil(low * 1e4) / 1e4, min(math.floor(high * 1e4) / 1e4, MAX_BPP)
    require_range(f"At {rows} rows, the rate in bpp", bpp, low, high)
    return int(bpp / per_byte + 1e-9)


def kind_of(role: Role, scheme: Scheme | None) -> Kind:
    if role not in ("alone", "side"):
        raise InputError(f"The role {role!r} is unknown; give 'alone' or 'side'.")
    if scheme not in (None, "depth", "coset"):
        raise InputError(f"The scheme {scheme!r} is unknown; give 'depth' or 'coset'.")
    if role == "alone" and scheme is not None:
        raise InputError("Only a side stream has a scheme. Give the role 'side' too, or no scheme.")
    return "alone" if role == "alone" else scheme or "depth"
