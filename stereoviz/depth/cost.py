"""How well a plane explains the images: in the window round a cell, and at a single pixel."""

import numpy as np

from stereoviz.depth.rectify import CELL
from stereoviz.kernels import kernel
from stereoviz.records import Array
from stereoviz.simd import (
    Vector,
    absolute,
    interpolate,
    load,
    maximum,
    minimum,
    splat,
    store,
    where_less,
)
from stereoviz.sphere.sampling import arctan2

f32 = np.float32

# Where a window is sampled, as (row, column) from its centre: a chequerboard, thinner further out.
_OFFSETS = np.array(
    [
        (y, x)
        for y in range(-6, 7)
        for x in range(-6, 7)
        if (x * x + y * y <= 10 and (x + y) % 2 == 0)
        or (x * x + y * y <= 40 and x % 2 == y % 2 == 0 and (x + y) % 4 == 0)
    ],
    f32,
)
_SAMPLES = len(_OFFSETS)
# The columns of a template, after each sample's weight and weighted value.
VARIANCE, _MEAN_X, _MEAN_Y, _RAMP_XX, _RAMP_XY, _RAMP_YY, TEMPLATE_SIZE = range(
    2 * _SAMPLES, 2 * _SAMPLES + 7
)
# In grey levels: samples that differ from the centre by this much probably lie on another surface.
_EDGE = f32(8)
# Twice the variance of noise, below which a window's pattern counts for little.
_NOISE = f32(1.4)
# The share of a window's linear ramp that is taken for shading, and ignored.
_SHADING = f32(0.98)
NO_MATCH = f32(1.2)
# What a window or a pixel costs where its partner is masked.
_MASKED, _PIXEL_MASKED = f32(0.45), f32(0.48)
_COLOUR_WEIGHT, _COLOUR_RANGE, _GREY_WEIGHT = f32(0.18), f32(38), f32(0.5)
_MAX_STRETCH = f32(6)
# The differences at which a pixel's two terms reach their most. At an edge, a share of its step is added.
_PIXEL_COLOUR, _PIXEL_GRADIENT, _STEP_SHARE = f32(14), f32(3.5), f32(0.36)
_PIXEL_COLOUR_WEIGHT = f32(0.55)
# The weight of its cell's window in a pixel's cost.
_WINDOW_WEIGHT = f32(0.16)


@kernel
def _load_planes(candidates: Array, site: int) -> tuple[Vector, Vector, Vector]:
    """The x, y and z of a site's eight candidate planes."""
    return load(candidates, 3 * site), load(candidates, 3 * site + 1), load(candidates, 3 * site + 2)


@kernel
def _partner_columns(inverse_depth: Vector, cos: float, sin: float, origin: float, pitch: float) -> Vector:
    """atan2(sin θ, inverse depth − cos θ) in columns, where `origin` is the angle of column 0."""
    x = inverse_depth - cos
    size = absolute(x)
    ratio = minimum(size, sin) / maximum(size, sin)
    square = ratio * ratio
    series = ((square * -0.0117212 + 0.05265332) * square - 0.11643287) * square + 0.19354346
    angle = ((series * square - 0.33262347) * square + 0.99997726) * ratio
    angle = where_less(size, sin, np.pi / 2 - angle, angle)
    return (where_less(x, 0, np.pi - angle, angle) - origin) * (1 / pitch)


@kernel
def _row_at(row: int, rows: int) -> int:
    return row + rows if row < 0 else row - rows if row >= rows else row


@kernel
def fill_templates(channels: Array, row_offsets: Array, templates: Array) -> None:
    """The adaptive weights, and the weighted grey less its linear ramp, of each cell's window."""
    _, rows, columns = channels.shape
    for i in range(len(templates)):
        for j in range(templates.shape[1]):
            row, column = CELL * i + CELL // 2, CELL * j + CELL // 2
            total = mean = mean_x = mean_y = f32(0)
            for n in range(_SAMPLES):
                y = _row_at(row + row_offsets[j, n], rows)
                x = min(max(column + int(_OFFSETS[n, 1]), 0), columns - 1)
                value = channels[0, y, x] - channels[0, row, column]
                distance = abs(value) + (
                    abs(channels[1, y, x] - channels[1, row, column])
                    + abs(channels[2, y, x] - channels[2, row, column])
                )
                weight = f32(1) / (f32(1) + distance * (f32(0.25) / _EDGE))
                weight = weight * weight * weight * weight
                if not weight > 0:
                    weight = value = f32(0)
                templates[i, j, n], templates[i, j, _SAMPLES + n] = weight, value
                total += weight
                mean += weight * value
                mean_x += weight * _OFFSETS[n, 1]
                mean_y += weight * f32(row_offsets[j, n])
            scale = f32(1) / total
            mean, mean_x, mean_y = mean * scale, mean_x * scale, mean_y * scale
            xx, yy, xy, along_x, along_y = f32(0.1), f32(0.1), f32(0), f32(0), f32(0)
            for n in range(_SAMPLES):
                templates[i, j, n] = weight = templates[i, j, n] * scale
                dx, dy = _OFFSETS[n, 1] - mean_x, f32(row_offsets[j, n]) - mean_y
                xx, xy, yy = xx + weight * dx * dx, xy + weight * dx * dy, yy + weight * dy * dy
                along_x += weight * dx * templates[i, j, _SAMPLES + n]
                along_y += weight * dy * templates[i, j, _SAMPLES + n]
            scale = _SHADING / (xx * yy - xy * xy)
            xx, xy, yy = yy * scale, -xy * scale, xx * scale
            ramp_x, ramp_y, variance = xx * along_x + xy * along_y, xy * along_x + yy * along_y, f32(0)
            for n in range(_SAMPLES):
                value = templates[i, j, _SAMPLES + n] - mean
                ramp = ramp_x * (_OFFSETS[n, 1] - mean_x) + ramp_y * (f32(row_offsets[j, n]) - mean_y)
                templates[i, j, _SAMPLES + n] = templates[i, j, n] * (value - ramp)
                variance += templates[i, j, _SAMPLES + n] * value
            templates[i, j, VARIANCE], templates[i, j, _MEAN_X], templates[i, j, _MEAN_Y] = (
                variance,
                mean_x,
                mean_y,
            )
            templates[i, j, _RAMP_XX], templates[i, j, _RAMP_XY], templates[i, j, _RAMP_YY] = xx, xy, yy


def window_row_offsets(sines: Array, rows_per_pixel: float, rows: int) -> Array:
    """Rows crowd together towards the epipoles, so windows there take in more of them: (cells, samples)."""
    zoom = np.clip(rows_per_pixel / sines, 1, min(8, rows // 12))
    return np.rint(zoom[:, None] * _OFFSETS[:, 0]).astype(np.int32)


@kernel
def window_costs(
    own: Array,
    other: Array,
    tolerance: float,
    templates: Array,
    row_offsets: Array,
    row_trig: Array,
    column_trig: Array,
    angles: tuple[float, float, float, float],
    cell_rows: Array,
    candidates: Array,
    costs: Array,
) -> None:
    """Fill `costs` (cell rows, cell columns, 8) for the `candidates` (cell rows, cell columns, 3, 8).

    The cost is one less the structure term of SSIM, plus a little for a difference in colour. Across a
    window, a plane's warp is taken as affine. `own` holds the cells' colours. `angles` are the θ of the other
    view's first column, the pitch, φ's step and the largest disparity.
    """
    origin, pitch, phi_step, max_disparity = angles
    _, rows, columns = other.shape
    last, cells = f32(columns - 1.001), templates.shape[1]
    for band_row in range(len(cell_rows)):
        i = cell_rows[band_row]
        row = CELL * i + CELL // 2
        cos_phi, sin_phi = row_trig[row, 0], row_trig[row, 1]
        for j in range(cells):
            site, column = band_row * cells + j, CELL * j + CELL // 2
            if not templates[i, j, VARIANCE] >= 0:
                store(costs, site, splat(0))
                continue
            cos, sin = column_trig[column, 0], column_trig[column, 1]
            px, py, pz = _load_planes(candidates, site)
            inverse_depth = (px * cos_phi + py * sin_phi) * sin + pz * cos
            centre = _partner_columns(inverse_depth, cos, sin, origin, pitch)
            scale = 1 / ((inverse_depth - cos) * (inverse_depth - cos) + sin * sin)
            by_column = (pz - 1) * scale
            by_row = (px * sin_phi - py * cos_phi) * scale * (sin * sin * phi_step / pitch)

            at = minimum(maximum(centre, 0), last)
            grey = interpolate(other, row * columns, at)
            total = squares = product = along_x = along_y = splat(0)
            for n in range(_SAMPLES):
                dx, dy = _OFFSETS[n, 1], row_offsets[j, n]
                position = minimum(maximum(centre + by_column * dx + by_row * f32(dy), 0), last)
                value = interpolate(other, _row_at(row + dy, rows) * columns, position) - grey
                weighted = value * templates[i, j, n]
                total += weighted
                squares += weighted * value
                along_x += weighted * dx
                along_y += weighted * f32(dy)
                product += value * templates[i, j, _SAMPLES + n]
            along_x -= total * templates[i, j, _MEAN_X]
            along_y -= total * templates[i, j, _MEAN_Y]
            variance = squares - total * total - along_y * along_y * templates[i, j, _RAMP_YY]
            variance -= along_x * (
                along_x * templates[i, j, _RAMP_XX] + along_y * 2 * templates[i, j, _RAMP_XY]
            )
            cost = 1 - (product * 2 + _NOISE) / (variance + templates[i, j, VARIANCE] + _NOISE)
            cost = where_less(cost, np.inf, minimum(cost, NO_MATCH), NO_MATCH * _MASKED)

            colour = absolute(grey - own[0, i, j]) * _GREY_WEIGHT
            for channel in range(1, 3):
                seen = interpolate(other, (channel * rows + row) * columns, at)
                colour += absolute(seen - own[channel, i, j])
            cost += (
                where_less(colour, np.inf, minimum(colour / (_COLOUR_RANGE + tolerance), 1), _MASKED)
                * _COLOUR_WEIGHT
            )

            # A surface that the other camera sees from behind, or nearly edge-on, cannot match.
            stretch = maximum(by_column * -1, -1 / minimum(by_column, -1e-6))
            cost = where_less(
                maximum(stretch, absolute(by_row) * 2), _MAX_STRETCH, cost, NO_MATCH + _COLOUR_WEIGHT
            )
            beyond_infinity = maximum(inverse_depth * (-sin / pitch) - 1, 0)
            too_near = maximum((np.pi - arctan2(sin, cos) - origin - max_disparity) / pitch - centre, 0)
            store(costs, site, cost + minimum(beyond_infinity + too_near, 2))


@kernel
def pixel_costs(
    own: Array,
    other: Array,
    tolerance: float,
    row_trig: Array,
    column_trig: Array,
    angles: tuple[float, float, float, float],
    cell_rows: Array,
    candidates: Array,
    cell_costs: Array,
    costs: Array,
) -> None:
    """The same for those cells' pixels: truncated differences of colour and of its gradient along the row."""
    origin, pitch, _, _ = angles
    _, rows, columns = other.shape
    last, width = f32(columns - 1.001), own.shape[2]
    for band_row in range(len(costs)):
        row = CELL * cell_rows[band_row // CELL] + band_row % CELL
        cos_phi, sin_phi = row_trig[row, 0], row_trig[row, 1]
        for column in range(width):
            site = band_row // CELL * (width // CELL) + column // CELL
            cos, sin = column_trig[column, 0], column_trig[column, 1]
            px, py, pz = _load_planes(candidates, site)
            inverse_depth = (px * cos_phi + py * sin_phi) * sin + pz * cos
            centre = _partner_columns(inverse_depth, cos, sin, origin, pitch)
            step = (pz - 1) / ((inverse_depth - cos) * (inverse_depth - cos) + sin * sin)
            at = minimum(maximum(centre, 0), last)
            colour = splat(0)
            for channel in range(3):
                colour += absolute(
                    interpolate(other, (channel * rows + row) * columns, at) - own[channel, row, column]
                )
            gradient = interpolate(other, row * columns, minimum(maximum(centre + step, 0), last))
            gradient -= interpolate(other, row * columns, minimum(maximum(centre - step, 0), last))
            slope = own[0, row, min(column + 1, width - 1)] - own[0, row, max(column - 1, 0)]
            gradient = absolute(gradient - slope) / (_PIXEL_GRADIENT + _STEP_SHARE * abs(slope))
            cost = minimum(
                colour / (_PIXEL_COLOUR + tolerance + _STEP_SHARE * abs(slope)), 1
            ) * _PIXEL_COLOUR_WEIGHT + minimum(gradient, 1) * (1 - _PIXEL_COLOUR_WEIGHT)
            cost = where_less(colour, np.inf, cost, _PIXEL_MASKED)
            store(costs, band_row * width + column, cost + load(cell_costs, site) * _WINDOW_WEIGHT)
