"""Kernels that evaluate an atom, on only those tiles of the image that it reaches.

`layout` is `Grid.layout`, `table` is `Shapes.table`, and `found` is scratch space for a number a tile.
"""

import numpy as np

from stereoviz.coding.grid import TILE, TILE_COLUMNS, TILE_ROWS
from stereoviz.coding.shapes import GOLDEN, ORIENTATIONS
from stereoviz.kernels import kernel
from stereoviz.records import Array

f32 = np.float32
Layout = tuple[Array, Array, int]
Vector = tuple[float, float, float]
# An atom is zero where u² + v² exceeds this squared.
REACH = 3.0


@kernel
def site_frame(site: int, sites: float, turn: int) -> tuple[Vector, Vector, Vector]:
    """The across, along and centre axes of an atom."""
    lon = 2 * np.pi * ((site * GOLDEN) & 0xFFFFFFFF) / 2.0**32
    up = 1 - (2 * site + 1) / sites
    out, sin, cos = np.sqrt(1 - up * up), np.sin(lon), np.cos(lon)
    a, b = np.cos(np.pi * turn / ORIENTATIONS), np.sin(np.pi * turn / ORIENTATIONS)
    return (
        (a * cos + b * up * sin, b * out, b * up * cos - a * sin),
        (a * up * sin - b * cos, a * out, a * up * cos + b * sin),
        (out * sin, -up, out * cos),
    )


@kernel
def fill_wave(
    layout: Layout, table: Array, shape: int, site: int, turn: int, found: Array, out: Array
) -> int:
    """List the atom's tiles in `found`, put its values on them in the rows of `out`, and return how many."""
    tiles, bounds, rows = layout
    alpha, beta, height = table[shape, 0], table[shape, 1], table[shape, 5]
    across, along, centre = site_frame(site, table[shape, 3], turn)
    ux, uy, uz = f32(2 * alpha * across[0]), f32(2 * alpha * across[1]), f32(2 * alpha * across[2])
    vx, vy, vz = f32(2 * beta * along[0]), f32(2 * beta * along[1]), f32(2 * beta * along[2])
    cx, cy, cz = f32(centre[0]), f32(centre[1]), f32(centre[2])
    base, bend = (f32(2 * height), f32(4 * height)) if table[shape, 2] else (f32(height), f32(0))

    polar, spread = np.arccos(-centre[1]), 2 * np.arctan(REACH / 2 / min(alpha, beta))
    per_band, bands_per_radian = (2 * rows + TILE_COLUMNS - 1) // TILE_COLUMNS, rows / TILE_ROWS / np.pi
    first = np.uint32(int(max(polar - spread, 0.0) * bands_per_radian) * per_band)
    last = np.uint32(min((int((polar + spread) * bands_per_radian) + 1) * per_band, len(tiles)))
    for tile in range(first, last):
        x, y, z, radius = bounds[0, tile], bounds[1, tile], bounds[2, tile], bounds[3, tile]
        u = max(abs(ux * x + uy * y + uz * z) - f32(2 * alpha) * radius, f32(0))
        v = max(abs(vx * x + vy * y + vz * z) - f32(2 * beta) * radius, f32(0))
        limit = f32(REACH) * min(f32(1) + cx * x + cy * y + cz * z + radius, f32(2))
        # Near the antipode u and v are small again, but 1 − z is not.
        near = (f32(1) - cx * x - cy * y - cz * z - radius) * f32(4 * min(alpha, beta) ** 2 / REACH) < limit
        found[tile] = (u * u + v * v < limit * limit) & near
    count = 0
    for tile in range(first, last):
        hit = found[tile]
        found[np.uint32(count)] = tile
        count += hit

    for index in range(count):
        pixels, values = tiles[found[index]], out[index]
        for i in range(TILE):
            x, y, z = pixels[i], pixels[TILE + i], pixels[2 * TILE + i]
            stretch = f32(1) / max(f32(1) + cx * x + cy * y + cz * z, f32(1e-6))
            u, v = (ux * x + uy * y + uz * z) * stretch, (vx * x + vy * y + vz * z) * stretch
            square = u * u + v * v
            # exp(−square), in a form that compiles to vector instructions.
            e = min(square, f32(REACH**2)) * f32(-1 / 16)
            e = f32(1) + e * (f32(1) + e * (f32(1 / 2) + e * (f32(1 / 6) + e * f32(1 / 24))))
            e *= e
            e *= e
            e *= e
            inside = (square < f32(REACH**2)) & (stretch < f32(8))
            values[i] = (base - bend * u * u) * e * e if inside else f32(0)
    return count


@kernel
def inner_products(tiles: Array, image: Array, found: Array, wave: Array, count: int) -> tuple[float, float]:
    """Of a filled wave with a tiled image, and with itself."""
    product = norm = f32(0)
    for index in range(count):
        tile = np.uint32(found[index])
        # With a constant length, the loop would be unrolled and not vectorised.
        for i in range(wave.shape[1]):
            weighted = wave[index, i] * tiles[tile, 3 * TILE + i]
            product += weighted * image[tile, i]
            norm += weighted * wave[index, i]
    return float(product), max(float(norm), 1e-6)


@kernel
def add_wave(image: Array, found: Array, wave: Array, count: int, coefficient: float) -> None:
    for index in range(count):
        tile = np.uint32(found[index])
        for i in range(wave.shape[1]):
            image[tile, i] += f32(coefficient) * wave[index, i]
