"""Whole equirectangular panoramas and their masks, as views on the sphere."""

from pathlib import Path

import cv2

from stereoviz.errors import InputError
from stereoviz.formats.image_file import Picture, read_picture
from stereoviz.formats.orientation import SIDEWAYS, Reoriented
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import View

# A mask's pixel is black up to this share of its brightest, which allows for JPEG's noise.
_BLACK = 1 / 8


def read_view(path: Path, mask: Path | None = None) -> View:
    picture = read_picture(path)
    _require_whole_sphere(path, picture, "Give a whole 360°×180° equirectangular panorama.")
    if picture.opaque is not None and not picture.opaque.any():
        raise InputError(f"{path} is transparent all over. Save it without its alpha channel.")
    colour, rows = picture.colour, len(picture.colour)
    if colour.shape[1] != 2 * rows:
        colour = cv2.resize(colour, (2 * rows, rows), interpolation=cv2.INTER_LINEAR)
    image = SphereImage(colour, picture.opaque)
    camera: Camera = Equirectangular(picture.width, picture.height)
    if picture.orientation != 1:
        camera = Reoriented(camera, picture.orientation)
    return View(image if mask is None else image.masked(read_mask(mask)), camera, path)


def read_mask(path: Path) -> Array:
    """True where the photograph is to be used; black and transparent parts are not."""
    picture = read_picture(path, keep_faint=True)
    _require_whole_sphere(path, picture, "Give a mask of the same shape as its panorama.")
    red, green, blue = cv2.split(picture.colour)
    brightness = cv2.max(cv2.max(red, green), blue)
    if picture.opaque is not None:
        brightness *= picture.opaque
    if not brightness.any():
        raise InputError(
            f"{path} is all black or transparent, so it hides everything. Paint white what to use."
        )
    return brightness > int(_BLACK * brightness.max())


def _require_whole_sphere(path: Path, picture: Picture, remedy: str) -> None:
    # Resizing to an odd width leaves a panorama one pixel off.
    if abs(picture.width - 2 * picture.height) > 1:
        turned = " once turned as its EXIF orientation asks" if picture.orientation in SIDEWAYS else ""
        raise InputError(f"{path} is {picture.width}×{picture.height}{turned}, not 2:1. {remedy}")
