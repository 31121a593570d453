"""Procedural textures, as square RGB images from 0 to 1. Those that repeat tile without a seam."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from stereoviz import parallel
from stereoviz.records import Array
from stereoviz.synthetic.solids import Texture

SPINES = 24
PALETTE = np.array(
    [
        (0.74, 0.30, 0.20),
        (0.89, 0.66, 0.26),
        (0.16, 0.42, 0.45),
        (0.16, 0.24, 0.38),
        (0.92, 0.87, 0.76),
        (0.45, 0.55, 0.38),
        (0.52, 0.20, 0.22),
        (0.86, 0.56, 0.44),
    ],
    np.float32,
)
_RUST, _OCHRE, _TEAL, _NAVY, _CREAM = PALETTE[:5]


def mipmaps(textures: Sequence[Texture], texels: int) -> Array:
    """Every mipmap level in bytes, from `texels` a side down to one: (textures, all texels, 3)."""
    return np.stack(list(parallel.imap(lambda texture: _mipmap(texture, texels), textures)))


@lru_cache(maxsize=48)
def _mipmap(texture: Texture, texels: int) -> Array:
    rng = np.random.default_rng([texture.variant, *texture.kind.encode()])
    painted = np.clip(255 * _GENERATORS[texture.kind](rng, texels), 0, 255).astype(np.uint8)
    levels: list[Array] = [cv2.cvtColor(painted, cv2.COLOR_GRAY2RGB) if painted.ndim == 2 else painted]
    while len(levels[-1]) > 1:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return np.concatenate([level.reshape(-1, 3) for level in levels])


def _noise(rng: Generator, n: int, slope: float = 1.0, lowest: float = 3, stretch: float = 1) -> Array:
    """Unit variance, with amplitude frequency^-slope above `lowest` cycles: 1 is a photograph's slope."""
    across, down = np.fft.rfftfreq(n, 1 / n) * stretch, np.fft.fftfreq(n, 1 / n)[:, None]
    amplitude = (across**2 + down**2 + lowest**2).astype(np.float32) ** (-slope / 2)
    spectrum = rng.standard_normal((n, n + 2), np.float32).view(np.complex64) * amplitude
    field = np.fft.irfft2(spectrum)
    return (field - field.mean()) / field.std()


def _texel_coordinates(n: int) -> tuple[Array, Array]:
    line = (np.arange(n, dtype=np.float32) + 0.5) / n
    return np.tile(line, (n, 1)), np.tile(line[:, None], (1, n))


def _mix(under: ArrayLike, over: ArrayLike, weight: Array) -> Array:
    base = np.asarray(under, np.float32)
    return base + (np.asarray(over, np.float32) - base) * np.clip(weight, 0, 1).astype(np.float32)[..., None]


def _courses(n: int, columns: int, shifts: Array) -> tuple[Array, Array]:
    """Rows of blocks, each row shifted: every texel's block, and its distance from a joint."""
    u, v = _texel_coordinates(n)
    rows = len(shifts)
    row = (v * rows).astype(int)
    x = u * columns + shifts.astype(np.float32)[row]
    joint = np.minimum((0.5 - np.abs(x % 1 - 0.5)) / columns, (0.5 - np.abs(v * rows % 1 - 0.5)) / rows)
    return row * columns + x.astype(int) % columns, joint


def _plaster(rng: Generator, n: int) -> Array:
    return 0.93 + 0.017 * _noise(rng, n, 0.9)


def _fabric(rng: Generator, n: int) -> Array:
    return 0.88 + 0.045 * _noise(rng, n, 0.7, 6) + 0.025 * _noise(rng, n, 0.4, stretch=12)


def _wood(rng: Generator, n: int) -> Array:
    rings = np.sin(7 * _noise(rng, n, 2.2, 4, 6))
    return 0.84 + 0.035 * rings + 0.055 * _noise(rng, n, 0.9, 10, 9)


def _planks(rng: Generator, n: int) -> Array:
    block, joint = _courses(n, 3, rng.random(24))
    v, u = np.indices((n, n))
    grain = _wood(rng, n)[(v + 97 * block) % n, (u + 211 * block) % n]
    tones = rng.normal(1, 0.06, (72, 1)) + rng.normal(0, 0.018, (72, 1)) * [0, 1, 2]
    return tones[block] * (grain * np.clip(0.45 + joint * 450, 0, 1))[..., None]


def _brick(rng: Generator, n: int) -> Array:
    block, joint = _courses(n, 11, np.arange(32) % 2 / 2 + rng.uniform(0, 0.12, 32))
    clay = _mix((0.60, 0.33, 0.25), (0.80, 0.54, 0.40), rng.random(352)) * rng.normal(1, 0.08, (352, 1))
    rough = _noise(rng, n, 0.9, 12)
    wall = _mix((0.80, 0.75, 0.68), clay[block], (joint - 0.002 + 0.0006 * rough) * n + 0.5)
    return _mix(wall, _CREAM, 0.2 * _noise(rng, n, 1.1) - 0.15) * (1 + 0.06 * rough)[..., None]


def _tiles(rng: Generator, n: int) -> Array:
    block, joint = _courses(n, 8, np.zeros(8))
    veins = np.exp(-np.abs(6 * np.sin(_noise(rng, n, 1.7) + rng.uniform(0, 6, 64)[block])))
    stone = rng.uniform(0.76, 0.95, 64)[block] - 0.13 * veins + 0.025 * _noise(rng, n, 0.9)
    return stone * np.clip(0.4 + joint * 300, 0, 1)


def _motifs(rng: Generator, n: int, cells: int) -> Array:
    """Woven diamonds, each in colours of its own."""
    u, v = _texel_coordinates(n)
    x, y = (u + v) * cells, (u - v + 1) * cells
    ring = (np.maximum(np.abs(x % 1 - 0.5), np.abs(y % 1 - 0.5)) * 9.99).astype(int)
    threads = rng.integers(0, len(PALETTE), (2 * cells + 1, 2 * cells + 1, 5))
    threads[..., 4], threads[..., 2] = rng.choice([0, 3, 6]), 4
    return PALETTE[threads[x.astype(int), y.astype(int), ring]]


def _weave(rng: Generator, n: int) -> Array:
    return _motifs(rng, n, 4) * (_fabric(rng, n) + 0.08)[..., None]


def _rug(rng: Generator, n: int) -> Array:
    u, v = _texel_coordinates(n)
    border = 0.5 - np.maximum(np.abs(u - 0.5), np.abs(v - 0.5))
    rug = np.where((border > 0.13)[..., None], _motifs(rng, n, 11), _motifs(rng, n, 20))
    for middle, width, colour in ((0, 0.025, _RUST), (0.03, 0.005, _CREAM), (0.125, 0.016, _CREAM)):
        rug[np.abs(border - middle) < width] = colour
    rug[np.abs(border - 0.125) < 0.007] = _NAVY
    return _mix(rug, (0.62, 0.45, 0.36), 0.3 + 0.09 * _noise(rng, n, 0.9)) * _fabric(rng, n)[..., None]


def _spines(rng: Generator, n: int) -> Array:
    shelf = np.empty((n, n, 3), np.float32)
    for book in np.array_split(np.arange(n), SPINES):
        cover = PALETTE[rng.integers(len(PALETTE))] * rng.uniform(0.75, 1.08)
        ink = _NAVY if cover.mean() > 0.55 else _CREAM
        shelf[:, book] = cover
        for top in rng.choice([0.06, 0.1, 0.16, 0.78, 0.86, 0.92], 3):
            shelf[int(top * n) : int((top + rng.uniform(0.01, 0.05)) * n), book] = ink
        middle = book[len(book) // 3 : -len(book) // 3]
        for top in np.arange(0.26, rng.uniform(0.4, 0.72), 0.04):
            shelf[int(top * n) : int((top + rng.uniform(0.015, 0.035)) * n), middle] = ink
    return shelf


def _hills(rng: Generator, n: int, sky: ArrayLike, haze: ArrayLike, land: ArrayLike) -> Array:
    _, v = _texel_coordinates(n)
    rough = _noise(rng, n, 1.2, 14)
    view = _mix(_mix(sky, haze, v * 1.9), (1, 0.98, 0.94), 0.6 * _noise(rng, n, 1.6, 4, 2.5) - 0.2)
    for ridge, outline in enumerate(_noise(rng, n, 2.1, 2)[:: n // 4]):
        slope = _mix(haze, land, 0.35 + 0.18 * ridge + 0.03 * (1 + ridge) * rough)
        view = _mix(view, slope, (v - 0.44 - 0.13 * ridge + 0.045 * outline) * n)
    return view


def _landscape(rng: Generator, n: int) -> Array:
    u, v = _texel_coordinates(n)
    view = _hills(rng, n, PALETTE[rng.choice([0, 2, 3, 7])], (0.98, 0.82, 0.58), PALETTE[rng.choice([2, 3])])
    return _mix(view, (1, 0.95, 0.78), (0.07 - np.hypot(u - rng.uniform(0.2, 0.8), v - 0.24)) * n)


def _garden(rng: Generator, n: int) -> Array:
    u, v = _texel_coordinates(n)
    view = _hills(rng, n, (0.42, 0.62, 0.92), (0.80, 0.87, 0.92), (0.33, 0.45, 0.19))
    leaves = _noise(rng, n, 1.2, 22)
    crowns = _mix((0.13, 0.25, 0.12), (0.56, 0.62, 0.26), 0.45 + 0.25 * leaves)
    for x, y, radius in rng.uniform((0, 0.7, 0.08), (1, 1.05, 0.2), (5, 3)):
        view = _mix(view, crowns * (1.9 - y), (radius - np.hypot(u - x, v - y) + 0.02 * leaves) * n)
    return view


def _abstract(rng: Generator, n: int) -> Array:
    canvas = np.full((n, n, 3), 255 * _CREAM, np.uint8)
    for size in np.geomspace(0.3, 0.04, 26) * n:
        x, y = (int(place) for place in rng.uniform(0.12, 0.88, 2) * n)
        colour = (255 * PALETTE[rng.integers(len(PALETTE))]).tolist()
        angle, sweep = 45 * int(rng.integers(8)), int(rng.choice([90, 180, 360]))
        stroke = -1 if rng.random() < 0.75 else n // 80 + 1
        cv2.ellipse(canvas, (x, y), (int(size), int(size)), angle, 0, sweep, colour, stroke, cv2.LINE_AA)
    return canvas / 255 * (_fabric(rng, n) / 2 + 0.55)[..., None]


def _globe(rng: Generator, n: int) -> Array:
    height = _noise(rng, n, 1.7, 3)
    return _mix(_TEAL, _mix(_CREAM, _OCHRE, height - 0.3), (height - 0.3) * 20)


def _sign(rng: Generator, n: int) -> Array:
    """Three times as wide as high, once fitted."""
    board = Image.new("L", (3 * n, n))
    draw = ImageDraw.Draw(board)
    draw.rounded_rectangle((0.07 * n, 0.07 * n, 2.93 * n, 0.93 * n), 0.06 * n, None, 255, n // 60 + 1)
    draw.text(
        (1.5 * n, 0.6 * n), "stereoviz", 255, ImageFont.load_default(0.58 * n), "ms", stroke_width=n // 120
    )
    draw.text((1.5 * n, 0.81 * n), "two views, one room", 220, ImageFont.load_default(0.15 * n), "ms")
    ink = np.asarray(board.resize((n, n), Image.Resampling.BOX)) / 255
    return _mix(_wood(rng, n)[..., None] * (0.13, 0.27, 0.31), (1, 0.93, 0.76), ink)


_GENERATORS: dict[str, Callable[[Generator, int], Array]] = {
    "plaster": _plaster,
    "fabric": _fabric,
    "wood": _wood,
    "planks": _planks,
    "brick": _brick,
    "tiles": _tiles,
    "weave": _weave,
    "rug": _rug,
    "spines": _spines,
    "landscape": _landscape,
    "garden": _garden,
    "abstract": _abstract,
    "globe": _globe,
    "sign": _sign,
}
