"""The focal length of an ordinary photograph, from its EXIF tags."""

import math
import re
from dataclasses import dataclass
from numbers import Real

from PIL import ExifTags, Image

from stereoviz.geometry.lenses import Pinhole

_TAGS = ExifTags.Base
_FILM_DIAGONAL_MM = math.hypot(36, 24)
# The range of 35 mm equivalents of rectilinear lenses. Fisheyes and 360° cameras state less.
_ORDINARY_MM = (12, 3000)
_SENSOR_DIAGONALS_MM = (2, 90)
_RESOLUTION_UNITS_MM = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
_NOT_PINHOLE = re.compile(r"(?i)fish.?eye|gopro|insta360|arashi|theta|osmo.?(action|360)")
_APPLE_PANORAMA = 6
# An image with a larger aspect ratio is a sweep panorama, or was stitched.
_MAX_ASPECT = 2.4


@dataclass(frozen=True)
class ExifLens:
    """`millimetres` is the 35 mm equivalent. `cropped` if the tags were written for another shape."""

    millimetres: float
    cropped: bool = False

    def camera(self, width: int, height: int) -> Pinhole | None:
        """None if an image of this shape is no single exposure."""
        if max(width, height) > _MAX_ASPECT * min(width, height):
            return None
        focal = self.millimetres * math.hypot(width, height) / _FILM_DIAGONAL_MM
        return Pinhole(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def exif_lens(exif: Image.Exif, size: tuple[int, int]) -> ExifLens | None:
    """None unless the tags give the focal length of a rectilinear lens."""
    tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}

    def positive(tag: int) -> float:
        value = tags.get(tag)
        return float(value) if isinstance(value, Real) and 0 < float(value) < math.inf else 0.0

    names = " ".join(str(tags.get(tag, "")) for tag in (_TAGS.Make, _TAGS.Model, _TAGS.LensModel))
    if _NOT_PINHOLE.search(names) or positive(_TAGS.CustomRendered) == _APPLE_PANORAMA:
        return None
    tagged = (positive(_TAGS.ExifImageWidth), positive(_TAGS.ExifImageHeight))
    long, short = sorted(tagged if all(tagged) else size, reverse=True)
    millimetres = positive(_TAGS.FocalLengthIn35mmFilm)
    if not millimetres and (resolution := positive(_TAGS.FocalPlaneXResolution)):
        unit = _RESOLUTION_UNITS_MM.get(int(positive(_TAGS.FocalPlaneResolutionUnit)) or 2, 0)
        sensor = math.hypot(long, short) * unit / resolution
        if _SENSOR_DIAGONALS_MM[0] <= sensor <= _SENSOR_DIAGONALS_MM[1]:
            millimetres = positive(_TAGS.FocalLength) * _FILM_DIAGONAL_MM / sensor
    if not _ORDINARY_MM[0] <= millimetres <= _ORDINARY_MM[1]:
        return None
    return ExifLens(millimetres, not math.isclose(long / short, max(size) / min(size), rel_tol=0.02))
