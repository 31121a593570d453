"""Photographs and masks in the usual formats, read upright and downsampled if very large."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from stereoviz.errors import InputError
from stereoviz.io.images.arrays import ImageSource, NamedArray
from stereoviz.io.images.bit_depth import is_high_bit_depth_grey, read_16_bit_colour
from stereoviz.io.images.exif_lens import ExifLens, exif_lens
from stereoviz.io.images.frame import Frame
from stereoviz.io.images.mpo import right_view_frame
from stereoviz.io.images.orientation import SIDEWAYS, as_upright
from stereoviz.io.images.scaling import black_and_white_levels, in_bytes
from stereoviz.io.reading import open_input
from stereoviz.records import Array

MAX_PIXELS = 2**29
MAX_FILE_BYTES = 4 * 2**30
MAX_KEPT_SIDE = 8192

# Pillow's PPM includes PGM.
_FORMATS = ("JPEG", "MPO", "PNG", "TIFF", "WEBP", "HEIF", "PPM", "BMP")
IMAGE_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".mpo",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
    ".heic",
    ".heif",
    ".bmp",
    ".pgm",
    ".ppm",
    ".pnm",
)
_REMEDY = "Give a JPEG, PNG, TIFF, WebP, BMP, PGM or PPM image."
_UNSUPPORTED_SIGNATURES = {
    b"ftypavi": "AVIF",
    b"ftyp": "video or camera raw",
    b"v/1\x01": "OpenEXR",
    b"#?RADIANCE": "Radiance HDR",
    b"#?RGBE": "Radiance HDR",
    b"JXL ": "JPEG XL",
    b"%PDF": "PDF",
}
_SUPPORTED_SIGNATURES = (b"\xff\xd8", b"\x89PNG", b"II*\0", b"MM\0*", b"RIFF")
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif")
_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

_pillow_limit = threading.Lock()


@dataclass(frozen=True, eq=False)
class DecodedImage:
    """An upright image, perhaps downsampled. `width` and `height` are its original, upright size.

    `colour` is RGB in bytes; `opaque` is None if no pixel is transparent. `raw_values` holds the grey or RGB
    values that `colour` was scaled from, unless they were bytes already.
    """

    colour: Array
    opaque: Array | None
    width: int
    height: int
    orientation: int
    xmp: bytes | str | None = None
    raw_values: Array | None = None
    lens: ExifLens | None = None

    @property
    def frame(self) -> Frame:
        return Frame(self.colour, self.opaque, self.width, self.height)


def scaled_alike(left: DecodedImage, right: DecodedImage) -> tuple[DecodedImage, DecodedImage]:
    """Both images with one scaling to bytes, so that equal values stay equal."""
    if left is right or left.raw_values is None or right.raw_values is None:
        return left, right
    levels = black_and_white_levels([left.raw_values, right.raw_values])
    return (
        replace(left, colour=_rgb(in_bytes(left.raw_values, *levels)), raw_values=None),
        replace(right, colour=_rgb(in_bytes(right.raw_values, *levels)), raw_values=None),
    )


def read_image(path: ImageSource, *, right_view: bool = False) -> DecodedImage:
    """`right_view` is for a file that `holds_two_views`. Both views take their tags from the first."""
    if isinstance(path, NamedArray):
        return _from_array(path)
    with opened_image(path) as image:
        _check_header(path, image)
        width, height = image.size
        values = read_16_bit_colour(image)
        tag = image.getexif().get(ExifTags.Base.Orientation)
        orientation = tag if isinstance(tag, int) and tag in _TRANSPOSES else 1
        lens, xmp = exif_lens(image.getexif(), image.size), xmp_of(image)
        # A TIFF's decoder rotates it by itself, and Pillow states its upright size from the start.
        to_apply = 1 if image.format == "TIFF" else orientation
        if right_view:
            right_view_frame(image)
        size = _kept_size(width, height)
        reduced = image.draft(None, size)
        if values is None:
            image.load()
            xmp = xmp or xmp_of(image)

    def downsampled_upright(bands: Image.Image) -> Array:
        if size != (width, height):
            bands = bands.resize(size, Image.Resampling.BILINEAR, reduced[1] if reduced else None)
        return np.array(bands.transpose(_TRANSPOSES[to_apply]) if to_apply in _TRANSPOSES else bands)

    if values is not None or is_high_bit_depth_grey(image):
        decoded = _from_values(path, as_upright(np.asarray(image) if values is None else values, to_apply))
        return replace(decoded, orientation=orientation, xmp=xmp, lens=lens)
    colour, alpha = _colour_and_alpha(image)
    opaque = None if alpha is None else downsampled_upright(alpha) > 127
    return DecodedImage(
        _rgb(downsampled_upright(colour)),
        None if opaque is None or opaque.all() else opaque,
        *((height, width) if to_apply in SIDEWAYS else (width, height)),
        orientation,
        xmp,
        lens=lens,
    )


def holds_two_views(path: ImageSource) -> bool:
    """Whether it is an MPO file with a left and a right view. A file that cannot be read is not."""
    # A pipe can be read only once.
    if isinstance(path, Path) and os.path.isfile(path):  # noqa: PTH113
        with suppress(InputError), opened_image(path) as image:
            return right_view_frame(image) is not None
    return False


def _from_array(array: NamedArray) -> DecodedImage:
    width, height = upright_size(array)
    if array.pixels.dtype != np.uint8:
        return _from_values(array, array.pixels)
    kept = Image.fromarray(array.pixels).resize(_kept_size(width, height), Image.Resampling.BILINEAR)
    return DecodedImage(_rgb(np.array(kept)), None, width, height, 1)


def _from_values(source: ImageSource, values: Array) -> DecodedImage:
    """Grey, RGB or 16-bit RGBA values that are not bytes."""
    height, width = values.shape[:2]
    if (size := _kept_size(width, height)) != (width, height):
        values = values if values.dtype == np.uint16 else values.astype(np.float32)
        values = cv2.resize(values, size, interpolation=cv2.INTER_AREA)
    if values.shape[2:] == (4,):
        values, opaque = values[..., :3], values[..., 3] >= 2**15
    else:
        opaque = np.logical_and.reduce(np.isfinite(np.atleast_3d(values)), axis=2)
        if not opaque.any():
            raise InputError(
                f"{source} is NaN or infinite everywhere. Give finite values where it shows the scene."
            )
    colour = _rgb(in_bytes(values, *black_and_white_levels([values])))
    return DecodedImage(colour, None if opaque.all() else opaque, width, height, 1, raw_values=values)


def _kept_size(width: int, height: int) -> tuple[int, int]:
    shrink = min(1.0, MAX_KEPT_SIDE / max(width, height))
    return max(1, round(width * shrink)), max(1, round(height * shrink))


def _rgb(pixels: Array) -> Array:
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels


def xmp_of(image: Image.Image) -> bytes | str | None:
    return image.info.get("xmp") or image.info.get("XML:com.adobe.xmp")


def upright_size(path: ImageSource) -> tuple[int, int]:
    """Reads only the header, and applies the same checks to it as `read_image`."""
    if isinstance(path, NamedArray):
        height, width = path.pixels.shape[:2]
        _check_size(path, width, height)
        return width, height
    with opened_image(path) as image:
        _check_header(path, image)
        # PNG's own getexif would decode the image, to look for tags after it.
        to_apply = 1 if image.format == "TIFF" else Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        return image.size[::-1] if to_apply in SIDEWAYS else image.size


def stored_size(path: Path) -> tuple[int, int]:
    with opened_image(path) as image:
        return image.size


@contextmanager
def opened_image(path: Path) -> Iterator[Image.Image]:
    """Pillow's own size limit, which is global and lower than ours, is lifted only within the block."""
    with open_input(path) as file, _pillow_limit:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        start = file.peek(16)[:16]
        heic = start[4:].startswith(_HEIC_BRANDS)
        try:
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**30} GB. Reduce it.")
            if heic:
                _enable_heic(path)
            yield Image.open(file)
        except InputError:
            raise
        except MemoryError as error:
            raise InputError(f"{path} does not fit in memory. Reduce it, or save it as JPEG.") from error
        # Pillow's decoders raise errors of many types on a damaged file.
        except Exception as error:
            if isinstance(error, UnidentifiedImageError) and not (
                heic or start.startswith(_SUPPORTED_SIGNATURES)
            ):
                raise _not_an_image(path, start) from error
            raise InputError(
                f"{path} is truncated, damaged or of a rare kind. Copy it again, or save it as PNG."
            ) from error
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _enable_heic(path: Path) -> None:
    try:
        from pi_heif import register_heif_opener
    except ImportError as error:
        raise InputError(
            f"{path} is in HEIC format, which needs the heic extra. Run pip install pi-heif, "
            "or save it as JPEG."
        ) from error
    register_heif_opener()


def _not_an_image(path: Path, start: bytes) -> InputError:
    for signature, name in _UNSUPPORTED_SIGNATURES.items():
        if signature in start:
            return _other_format(path, name)
    return InputError(f"{path} is {'not an image' if start else 'empty'}. {_REMEDY}")


def _other_format(path: Path, name: str | None) -> InputError:
    return InputError(f"{path} is in {name} format, which stereoviz does not read. {_REMEDY}")


def _check_header(path: Path, image: Image.Image) -> None:
    if image.format not in _FORMATS:
        raise _other_format(path, image.format)
    _check_size(path, *image.size)


def _check_size(path: ImageSource, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{path} is {width}×{height}, over the limit of {MAX_PIXELS:,} pixels. Reduce it.")


def _colour_and_alpha(image: Image.Image) -> tuple[Image.Image, Image.Image | None]:
    if image.has_transparency_data:
        both = image if image.mode == "RGBA" else image.convert("RGBA")
        return both.convert("RGB"), both.getchannel("A")
    return image if image.mode in ("L", "RGB") else image.convert("RGB"), None
