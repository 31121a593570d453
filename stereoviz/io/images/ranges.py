"""Range images: the ground-truth distance along each ray of a panorama, as a 16-bit PNG of millimetres."""

from pathlib import Path

import numpy as np
from PIL import Image

from stereoviz.errors import InputError
from stereoviz.io.atomic import atomic_write
from stereoviz.io.images.photograph import opened_image
from stereoviz.records import Array

MAX_RANGE_ROWS = 8192


def ranges_beside(image: Path) -> Path | None:
    """The conventional path of the range image for an image named `left.*`."""
    return image.with_name("left-range-mm.png") if image.stem.lower() == "left" else None


def read_ranges(path: Path) -> Array:
    """Metres, zero where unknown."""
    with opened_image(path) as image:
        if not image.mode.startswith("I;16"):
            raise InputError(f"{path} is not 16-bit grey. Save the ranges as 16-bit grey, in millimetres.")
        if image.width != 2 * image.height or image.height > MAX_RANGE_ROWS:
            raise InputError(
                f"{path} is {image.width}×{image.height}. Give a 2:1 image of up to {MAX_RANGE_ROWS:,} rows."
            )
        return np.asarray(image) / np.float32(1000)


def write_ranges(path: Path, metres: Array) -> None:
    with atomic_write(path) as file:
        Image.fromarray(np.rint(1000 * metres).astype(np.uint16)).save(file, "PNG", optimize=True)
