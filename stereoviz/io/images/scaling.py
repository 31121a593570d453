"""Scaling images of more than 8 bits, or of floats, to the bytes that all later steps work on."""

import math
from collections.abc import Sequence

import numpy as np

from stereoviz.records import Array

# The white levels of floats, and of 8, 10, 12, 14 and 16 bits.
_WHITES = (1, 255, 1023, 4095, 16383, 65535)
# This fraction of the darkest and of the brightest values may be dead or hot pixels, and are clipped.
_OUTLIER_FRACTION = 0.001
_MAX_SAMPLES = 500_000
_ROWS_AT_ONCE = 256


def black_and_white_levels(images: Sequence[Array]) -> tuple[float, float]:
    """The values that become 0 and 255 in all these images.

    A usual range is kept if the values fill half of it, or are exactly its 8-bit levels. Otherwise, as for
    a thermal camera, the values' own range is stretched.
    """
    steps = (math.ceil(math.sqrt(image.size / _MAX_SAMPLES)) for image in images)
    values = np.concatenate(
        [image[::step, ::step].ravel() for image, step in zip(images, steps, strict=True)], dtype=float
    )
    values = values[np.isfinite(values)]
    if not len(values):
        return 0, 1
    low, high = map(float, np.quantile(values, [_OUTLIER_FRACTION, 1 - _OUTLIER_FRACTION]))
    least, most = float(values.min()), float(values.max())
    floats = any(image.dtype.kind == "f" for image in images)
    whites = [white for white in _WHITES[0 if floats else 1 :] if least >= 0 and most <= white]
    for white in whites:
        levels = values * (255 / white)
        if np.abs(levels - np.rint(levels)).max() < 1e-4:
            return 0, white
    if whites and high - low >= whites[0] / 2:
        return 0, whites[0]
    if high > low:
        return low, high
    return least, most if most > least else least + max(abs(least), 1)


def in_bytes(image: Array, black: float, white: float) -> Array:
    """Values that are not finite become 0."""
    scaled = np.empty(image.shape, np.uint8)
    # In bands, which spares a float copy of a large image.
    for top in range(0, len(image), _ROWS_AT_ONCE):
        band = np.s_[top : top + _ROWS_AT_ONCE]
        levels = (image[band].astype(float) - black) * (255 / (white - black))
        scaled[band] = np.rint(np.nan_to_num(levels, posinf=0).clip(0, 255))
    return scaled
