"""The values of an image file that has more than 8 bits, which Pillow would clip or truncate."""

from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from stereoviz.records import Array


def is_high_bit_depth_grey(image: Image.Image) -> bool:
    return image.mode in ("I", "F") or image.mode.startswith("I;16")


def read_16_bit_colour(image: Any) -> Array | None:
    """RGB or RGBA, or None if Pillow reads the file in full. The image must not have been loaded yet."""
    if image.mode not in ("RGB", "RGBA") or not _has_16_bits(image):
        return None
    image.fp.seek(0)
    values = cv2.imdecode(np.frombuffer(image.fp.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise OSError("OpenCV cannot decode it.")
    return cv2.cvtColor(values, cv2.COLOR_BGRA2RGBA if values.shape[2] == 4 else cv2.COLOR_BGR2RGB)


def _has_16_bits(image: Any) -> bool:
    if image.format == "TIFF":
        interleaved = image.tag_v2.get(ExifTags.Base.PlanarConfiguration, 1) == 1
        return interleaved and 16 in image.tag_v2.get(ExifTags.Base.BitsPerSample, ())
    if image.format == "PPM":
        return image.tile[0][0] != "raw" and image.tile[0][3][-1] > 255
    return image.format == "PNG" and ";16" in image.tile[0][3]
