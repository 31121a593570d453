"""The automatic mask of one view, as an image that can be edited and given back as its mask."""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Camera
from stereoviz.io.atomic import atomic_write
from stereoviz.io.images.photograph import opened_image
from stereoviz.io.outputs import require_named_output, would_replace
from stereoviz.sphere.auto_mask import AutoMask

_SOFTWARE = "stereoviz mask"
# Some editors keep a file's tags, so only the pixels show an edit.
_CHECKSUM = "Pixel CRC"
# The mask itself is no finer than this, so a larger image is enlarged from it.
_MAX_SIDE = 2048


def require_mask_output(path: Path, inputs: Iterable[Path | None], overwrite: bool) -> None:
    """A mask has a photograph's suffix, so only the file's content shows what would be lost."""
    require_named_output(path, "png", inputs, overwrite)
    earlier_result = True
    with suppress(InputError):
        if path.is_file() and not overwrite:
            with opened_image(path) as image:
                earlier_result = _CHECKSUM in image.info and image.info[_CHECKSUM] == _checksum(image)
    if not earlier_result:
        raise would_replace(
            f"{path} is an image, and not an earlier automatic mask, or it has been edited",
            "Give the output another name",
        )


def write_mask(path: Path, mask: AutoMask, camera: Camera, side: int) -> None:
    """A PNG file of the photograph's size, black on the sky and the rig."""
    size = camera.width, camera.height
    counts = (max(round(length * min(_MAX_SIDE / max(size), 1)), 1) for length in size)
    centres = ((np.arange(n) + 0.5) * length / n - 0.5 for n, length in zip(counts, size, strict=True))
    rays = camera.ray_from_pixel(np.stack(np.meshgrid(*centres), axis=-1))
    hidden = (mask.is_sky(rays, side) | mask.is_rig(rays, side)) & np.isfinite(rays[..., 0])
    image, tags = Image.fromarray(~hidden * np.uint8(255)).resize(size, Image.Resampling.NEAREST), PngInfo()
    tags.add_text("Software", _SOFTWARE)
    tags.add_text(_CHECKSUM, _checksum(image))
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        image.save(file, "PNG", pnginfo=tags)


def _checksum(image: Image.Image) -> str:
    return f"{zlib.crc32(image.tobytes()):08x}"
