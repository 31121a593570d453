"""The colour map of depth and of every other quantity that runs from low to high."""

import numpy as np

from stereoviz.records import Array

# From low (near) to high (far). Its lightness rises steadily, so it works without colour vision, and no part
# is too dark to see on a photograph.
SEQUENTIAL = ("#8873ff", "#22bdf2", "#5eeaa6", "#fbf861")


def colours_at(positions: Array, colours: tuple[str, ...] = SEQUENTIAL) -> Array:
    """RGB from 0 to 255, as float32, at positions from 0 to 1 along evenly spaced `colours`."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    table = [np.interp(np.arange(256), np.linspace(0, 255, len(stops)), channel) for channel in stops.T]
    return np.array(table, np.float32).T.take(np.rint(255 * positions).clip(0, 255).astype(np.uint8), axis=0)
