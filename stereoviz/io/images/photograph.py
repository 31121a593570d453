"""Photographs and masks: JPEG, PNG, TIFF, WebP and HEIC, read upright and downsampled if very large."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from stereoviz.errors import InputError
from stereoviz.io.images.orientation import SIDEWAYS
from stereoviz.io.reading import open_input
from stereoviz.records import Array

MAX_PIXELS = 2**29
MAX_FILE_BYTES = 4 * 2**30
MAX_KEPT_SIDE = 8192

# MPO is a JPEG with further pictures after the first, as many cameras write.
_FORMATS = ("JPEG", "MPO", "PNG", "TIFF", "WEBP", "HEIF")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif")
_REMEDY = "Give a JPEG, PNG, TIFF or WebP image."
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

    `colour` is RGB in bytes; `opaque` is None if no pixel is transparent.
    """

    colour: Array
    opaque: Array | None
    width: int
    height: int
    orientation: int
    xmp: bytes | str | None = None


def read_image(path: Path, *, normalise: bool = False) -> DecodedImage:
    """`normalise` scales 16-bit grey by its brightest pixel, so that a mask of 0 and 1 survives."""
    with opened_image(path) as image:
        _check_header(path, image)
        width, height = image.size
        tag = image.getexif().get(ExifTags.Base.Orientation)
        orientation = tag if isinstance(tag, int) and tag in _TRANSPOSES else 1
        # Pillow rotates a TIFF by itself, and states its upright size from the start.
        to_apply = 1 if image.format == "TIFF" else orientation
        shrink = min(1.0, MAX_KEPT_SIDE / max(width, height))
        size = (max(1, round(width * shrink)), max(1, round(height * shrink)))
        reduced = image.draft(None, size)
        image.load()

    def downsampled_upright(bands: Image.Image) -> Image.Image:
        if shrink < 1:
            bands = bands.resize(size, Image.Resampling.BILINEAR, reduced[1] if reduced else None)
        return bands.transpose(_TRANSPOSES[to_apply]) if to_apply in _TRANSPOSES else bands

    colour, alpha = _colour_and_alpha(image, normalise)
    colour = downsampled_upright(colour)
    if to_apply in SIDEWAYS:
        width, height = height, width
    opaque = None if alpha is None else np.asarray(downsampled_upright(alpha)) > 127
    return DecodedImage(
        np.array(colour if colour.mode == "RGB" else colour.convert("RGB")),
        None if opaque is None or opaque.all() else opaque,
        width,
        height,
        orientation,
        xmp_of(image),
    )


def xmp_of(image: Image.Image) -> bytes | str | None:
    return image.info.get("xmp") or image.info.get("XML:com.adobe.xmp")


def upright_size(path: Path) -> tuple[int, int]:
    """Reads only the header, and applies the same checks to it as `read_image`."""
    with opened_image(path) as image:
        _check_header(path, image)
        # PNG's own getexif would decode the image, to look for tags after it.
        to_apply = 1 if image.format == "TIFF" else Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        return image.size[::-1] if to_apply in SIDEWAYS else image.size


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
    if image.width * image.height > MAX_PIXELS:
        raise InputError(
            f"{path} is {image.width}×{image.height}, over the limit of {MAX_PIXELS:,} pixels. Reduce it."
        )
    if image.mode in ("I", "F"):
        raise InputError(f"{path} has signed or 32-bit pixels. Save it with 8 or 16 bits, unsigned.")


def _colour_and_alpha(image: Image.Image, normalise: bool) -> tuple[Image.Image, Image.Image | None]:
    if image.mode.startswith("I;16"):
        # Pillow's own conversion clips at 255.
        grey = np.asarray(image)
        white = max(int(grey.max()), 1) if normalise else 65535
        in_bytes = np.rint(np.arange(white + 1) * (255 / white)).astype(np.uint8)
        return Image.fromarray(in_bytes[grey]), None
    if image.has_transparency_data:
        both = image if image.mode == "RGBA" else image.convert("RGBA")
        return both.convert("RGB"), both.getchannel("A")
    return image if image.mode in ("L", "RGB") else image.convert("RGB"), None
