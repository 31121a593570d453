"""Kernels that evaluate one atom, on only those tiles of the image that its support overlaps.

`layout` is `PixelGrid.layout` and `table` is `Shapes.table`. An evaluated atom is a list of tile numbers,
`support`, and a row of `values` for each of those tiles. The caller provides both buffers.
"""

import numpy as np

from stereoviz.coding.grid import TILE, TILE_COLUMNS, TILE_ROWS
from stereoviz.coding.shapes import GOLDEN_ANGLE, ORIENTATIONS
from stereoviz.kernels import kernel
from stereoviz.records import Array

f32 = np.float32
Layout = tuple[Array, Array, int]
Vector = tuple[float, float, float]
# The columns of `Shapes.table`.
ALPHA, BETA, IS_RIDGE, POSITION_COUNT, ORIENTATION_COUNT, AMPLITUDE, BITS = range(7)
# An atom is truncated to zero at this radius in its scaled coordinates (u, v) = (αx, βy).
SUPPORT_RADIUS = 3.0


@kernel
def atom_frame(position: int, position_count: float, orientation: int) -> tuple[Vector, Vector, Vector]:
    """An atom's axes: across its ridge, along its ridge, and towards its centre."""
    lon = 2 * np.pi * ((position * GOLDEN_ANGLE) & 0xFFFFFFFF) / 2.0**32
    sin_lat = 1 - (2 * position + 1) / position_count
    cos_lat, sin, cos = np.sqrt(1 - sin_lat * sin_lat), np.sin(lon), np.cos(lon)
    a, b = np.cos(np.pi * orientation / ORIENTATIONS), np.sin(np.pi * orientation / ORIENTATIONS)
    return (
        (a * cos + b * sin_lat * sin, b * cos_lat, b * sin_lat * cos - a * sin),
        (a * sin_lat * sin - b * cos, a * cos_lat, a * sin_lat * cos + b * sin),
        (cos_lat * sin, -sin_lat, cos_lat * cos),
    )


@kernel
def evaluate_atom(
    layout: Layout, table: Array, shape: int, position: int, orientation: int, support: Array, values: Array
) -> int:
    """Fill `support` and `values` with a ridge (equation 31) or a Gaussian; return the number of tiles."""
    tiles, bounds, rows = layout
    alpha, beta, amplitude = table[shape, ALPHA], table[shape, BETA], table[shape, AMPLITUDE]
    across, along, centre = atom_frame(position, table[shape, POSITION_COUNT], orientation)
    ux, uy, uz = f32(2 * alpha * across[0]), f32(2 * alpha * across[1]), f32(2 * alpha * across[2])
    vx, vy, vz = f32(2 * beta * along[0]), f32(2 * beta * along[1]), f32(2 * beta * along[2])
    cx, cy, cz = f32(centre[0]), f32(centre[1]), f32(centre[2])
    constant, quadratic = (
        (f32(2 * amplitude), f32(4 * amplitude)) if table[shape, IS_RIDGE] else (f32(amplitude), f32(0))
    )

    # Within the latitudes of the support, test each tile's bounding sphere against it.
    polar, extent = np.arccos(-centre[1]), 2 * np.arctan(SUPPORT_RADIUS / 2 / min(alpha, beta))
    per_row, rows_per_radian = (2 * rows + TILE_COLUMNS - 1) // TILE_COLUMNS, rows / TILE_ROWS / np.pi
    first = np.uint32(int(max(polar - extent, 0.0) * rows_per_radian) * per_row)
    last = np.uint32(min((int((polar + extent) * rows_per_radian) + 1) * per_row, len(tiles)))
    for tile in range(first, last):
        x, y, z, radius = bounds[0, tile], bounds[1, tile], bounds[2, tile], bounds[3, tile]
        u = max(abs(ux * x + uy * y + uz * z) - f32(2 * alpha) * radius, f32(0))
        v = max(abs(vx * x + vy * y + vz * z) - f32(2 * beta) * radius, f32(0))
        limit = f32(SUPPORT_RADIUS) * min(f32(1) + cx * x + cy * y + cz * z + radius, f32(2))
        # Near the antipode u and v are small again, but 1 − cos(angle from the centre) is not.
        distance = f32(1) - cx * x - cy * y - cz * z - radius
        near = distance * f32(4 * min(alpha, beta) ** 2 / SUPPORT_RADIUS) < limit
        support[tile] = (u * u + v * v < limit * limit) & near
    count = 0
    for tile in range(first, last):
        overlaps = support[tile]
        support[np.uint32(count)] = tile
        count += overlaps

    for index in range(count):
        pixels, out = tiles[support[index]], values[index]
        for i in range(TILE):
            x, y, z = pixels[i], pixels[TILE + i], pixels[2 * TILE + i]
            stereographic = f32(1) / max(f32(1) + cx * x + cy * y + cz * z, f32(1e-6))
            u, v = (ux * x + uy * y + uz * z) * stereographic, (vx * x + vy * y + vz * z) * stereographic
            square = u * u + v * v
            # exp(−square) as a polynomial raised to the 16th power, which compiles to vector instructions.
            e = min(square, f32(SUPPORT_RADIUS**2)) * f32(-1 / 16)
            e = f32(1) + e * (f32(1) + e * (f32(1 / 2) + e * (f32(1 / 6) + e * f32(1 / 24))))
            e *= e
            e *= e
            e *= e
            inside = (square < f32(SUPPORT_RADIUS**2)) & (stereographic < f32(8))
            out[i] = (constant - quadratic * u * u) * e * e if inside else f32(0)
    return count


@kernel
def inner_products(
    tiles: Array, image: Array, support: Array, values: Array, count: int
) -> tuple[float, float]:
    """An evaluated atom's inner products with a tiled image and with itself."""
    product = norm = f32(0)
    for index in range(count):
        tile = np.uint32(support[index])
        # With a constant length, the loop would be unrolled and not vectorised.
        for i in range(values.shape[1]):
            weighted = values[index, i] * tiles[tile, 3 * TILE + i]
            product += weighted * image[tile, i]
            norm += weighted * values[index, i]
    return float(product), max(float(norm), 1e-6)


@kernel
def add_atom(image: Array, support: Array, values: Array, count: int, coefficient: float) -> None:
    for index in range(count):
        tile = np.uint32(support[index])
        for i in range(values.shape[1]):
            image[tile, i] += f32(coefficient) * values[index, i]
