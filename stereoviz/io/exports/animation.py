"""Looping animations as GIF or WebP files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from stereoviz.errors import InputError
from stereoviz.io.atomic import atomic_write
from stereoviz.records import Array

SUFFIXES = (".gif", ".webp")

_FIRST_MS, _LAST_MS = 1000, 3000
# An ordered dither, unlike error diffusion, leaves unchanged pixels alike, and a GIF stores those only once.
_BAYER = (np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) - 8) // 2


def require_animation_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path.name} is not the name of an animation. End it in {' or '.join(SUFFIXES)}.")


def write_animation(path: Path, frames: Sequence[Array], milliseconds: int) -> None:
    """Write two or more frames of RGB bytes. The first and the last are held for longer."""
    require_animation_suffix(path)
    kind = path.suffix[1:].upper()
    first, *rest = _with_one_palette(frames) if kind == "GIF" else map(Image.fromarray, frames)
    durations = [_FIRST_MS, *[milliseconds] * (len(frames) - 2), _LAST_MS]
    with atomic_write(path) as temporary:
        first.save(temporary, kind, save_all=True, append_images=rest, duration=durations, loop=0, quality=90)


def _with_one_palette(frames: Sequence[Array]) -> list[Image.Image]:
    # The 256th colour marks the unchanged pixels.
    palette = Image.fromarray(np.vstack([frames[0], frames[-1]])).quantize(
        255, Image.Quantize.MAXCOVERAGE, kmeans=2
    )
    height, width = frames[0].shape[:2]
    dither = np.tile(_BAYER, (height // 4 + 1, width // 4 + 1))[:height, :width, None]
    # Flat colours, such as a background's, stay flat.
    flat = (frames[-1] == np.roll(frames[-1], (1, 1), (0, 1))).all(axis=2, keepdims=True)
    dithered = ((frame + dither * ~flat).clip(0, 255).astype(np.uint8) for frame in frames)
    return [Image.fromarray(each).quantize(palette=palette, dither=Image.Dither.NONE) for each in dithered]
