"""Candidate planes: from neighbours, from robust fits, at random, and from a search along the row."""

import numpy as np

from stereoviz.depth.rectify import CELL
from stereoviz.kernels import kernel
from stereoviz.records import Array
from stereoviz.simd import LANES

f32 = np.float32

# What a lane of candidates holds. A larger number n stands for the fit to a block of n × n cells.
KEPT, GIVEN, NEIGHBOUR, PERTURBED, RANDOM = -4, -3, -2, -1, 0
FIT_POINTS, _FIT_TRIALS = 24, 6
# Pixels of disparity by which two planes must differ to be worth a lane each.
_DISTINCT = f32(0.6)
_PER_INTEGER = f32(2.0**-31)
_AROUND = np.array(
    sorted(((y, x) for y in range(-2, 3) for x in range(-2, 3)), key=lambda step: np.hypot(*step))
    + [(4 * y, 4 * x) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y]
)


@kernel
def _random(state: np.uint32) -> tuple[np.uint32, np.float32]:
    """The next state of a hash, and a number from −1 to 1. Seeded by the cell, it suits any order of work."""
    state = np.uint32(state * np.uint32(747796405) + np.uint32(2891336453))
    bits = np.uint32(np.uint32(state ^ (state >> np.uint32(15))) * np.uint32(2246822519))
    return np.uint32(bits ^ (bits >> np.uint32(13))), f32(np.int32(bits)) * _PER_INTEGER


@kernel
def _cell_ray(row_trig: Array, column_trig: Array, i: int, j: int) -> tuple[float, float, float]:
    sin = column_trig[j, 1]
    return sin * row_trig[i, 0], sin * row_trig[i, 1], column_trig[j, 0]


@kernel
def _fit(
    planes: Array,
    confidence: Array,
    row_trig: Array,
    column_trig: Array,
    i: float,
    j: float,
    reach: float,
    pitch: float,
    state: np.uint32,
    points: Array,
) -> tuple[float, float, float]:
    """RANSAC and then least squares, on confident cells up to `reach` cells from (i, j)."""
    rows, columns = confidence.shape
    for n in range(FIT_POINTS):
        best = f32(-1)
        for _ in range(3):
            state, down = _random(state)
            state, across = _random(state)
            column = min(max(int(j + across * reach), 0), columns - 1)
            row = int(i + down * min(reach / max(column_trig[column, 1], 0.25), rows / 2) + 2 * rows) % rows
            if confidence[row, column] > best:
                best = confidence[row, column]
                x, y, z = _cell_ray(row_trig, column_trig, row, column)
                inverse_depth = (
                    planes[row, column, 0] * x + planes[row, column, 1] * y + planes[row, column, 2] * z
                )
                points[n, 0], points[n, 1], points[n, 2], points[n, 3] = x, y, z, inverse_depth
                points[n, 4], points[n, 5] = best + f32(0.01), max(column_trig[column, 1], f32(0.3)) / pitch
            if best > 0.5:
                break
    px = py = pz = 0.0
    most = -1.0
    for trial in range(_FIT_TRIALS + 2):
        xx = xy = xz = yy = yz = zz = xs = ys = zs = 0.0
        for n in range(FIT_POINTS):
            x, y, z, value = (
                np.float64(points[n, 0]),
                np.float64(points[n, 1]),
                np.float64(points[n, 2]),
                points[n, 3],
            )
            if trial < _FIT_TRIALS:
                if n // 3 != trial:
                    continue
                weight = 1.0
            else:
                residual = (px * x + py * y + pz * z - value) * points[n, 5]
                weight = points[n, 4] * max(1 - residual * residual, 0.0)
            xx, xy, xz = xx + weight * x * x, xy + weight * x * y, xz + weight * x * z
            yy, yz, zz = yy + weight * y * y, yz + weight * y * z, zz + weight * z * z
            xs, ys, zs = xs + weight * x * value, ys + weight * y * value, zs + weight * z * value
        xx, yy, zz = xx + 1e-7, yy + 1e-7, zz + 1e-7
        a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
        d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
        scale = 1 / (xx * a + xy * b + xz * c)
        qx, qy = (a * xs + b * ys + c * zs) * scale, (b * xs + d * ys + e * zs) * scale
        qz, support = (c * xs + e * ys + f * zs) * scale, 0.0
        for n in range(FIT_POINTS):
            residual = qx * points[n, 0] + qy * points[n, 1] + qz * points[n, 2] - points[n, 3]
            residual *= points[n, 5]
            support += points[n, 4] * max(1 - residual * residual, 0.0)
        if support > most:
            px, py, pz, most = qx, qy, qz, support
    return px, py, pz


@kernel
def propose(
    planes: Array,
    given: Array,
    confidence: Array,
    row_trig: Array,
    column_trig: Array,
    pitch: float,
    kinds: Array,
    seed: int,
    cell_rows: Array,
    points: Array,
    candidates: Array,
) -> None:
    """Fill `candidates` (cell rows, cell columns, 3, 8), each lane by its kind. `points` is scratch space."""
    rows, columns = confidence.shape
    for lane in range(LANES):
        kind = kinds[lane]
        size = max(kind, 1)
        state, down = _random(np.uint32(seed * LANES + lane))
        state, across = _random(state)
        top, left = int(abs(down) * size), int(abs(across) * size)
        for band_row in range(len(cell_rows)):
            i = cell_rows[band_row]
            px = py = pz = f32(0)
            for j in range(columns):
                block_row, block_column = (i + top) // size, (j + left) // size
                state, first = _random(
                    np.uint32(((seed * LANES + lane) * rows + block_row) * columns + block_column)
                )
                state, second = _random(state)
                state, third = _random(state)
                row, column = i, j
                if kind > 0:
                    if band_row and (cell_rows[band_row - 1] + top) // size == block_row:
                        px, py = candidates[band_row - 1, j, 0, lane], candidates[band_row - 1, j, 1, lane]
                        pz = candidates[band_row - 1, j, 2, lane]
                    elif j == 0 or (j + left) % size == 0:
                        middle_row, middle = (
                            (block_row + 0.5) * size - top,
                            (block_column + 0.5) * size - left,
                        )
                        fit = _fit(
                            planes,
                            confidence,
                            row_trig,
                            column_trig,
                            middle_row,
                            middle,
                            size * (0.75 + 0.25 * first),
                            pitch,
                            state,
                            points,
                        )
                        px, py, pz = f32(fit[0]), f32(fit[1]), f32(fit[2])
                elif kind == GIVEN:
                    px, py, pz = given[i, j, 0], given[i, j, 1], given[i, j, 2]
                else:
                    if kind == NEIGHBOUR:
                        reach = f32(1.5) + f32(6) * third * third * third * third
                        row = int(i + rows + f32(0.5) + first * reach) % rows
                        column = min(max(int(j + f32(0.5) + second * reach), 0), columns - 1)
                    px, py, pz = planes[row, column, 0], planes[row, column, 1], planes[row, column, 2]
                if kind in (PERTURBED, RANDOM):
                    cos_phi, sin_phi, cos, sin = (
                        row_trig[i, 0],
                        row_trig[i, 1],
                        column_trig[j, 0],
                        column_trig[j, 1],
                    )
                    state, amount = _random(state)
                    inverse_depth = (px * cos_phi + py * sin_phi) * sin + pz * cos
                    if kind == RANDOM:
                        px = py = pz = f32(0)
                        inverse_depth = outward = f32(2.5) * abs(first) * first * first
                        tilt = f32(1.5) * inverse_depth
                    else:
                        outward = first * amount * amount * f32(2) * pitch / max(sin, f32(0.2))
                        tilt = amount * amount * (abs(inverse_depth) + pitch)
                    radial = outward * sin + second * tilt * cos
                    px += radial * cos_phi - third * tilt * sin_phi
                    py += radial * sin_phi + third * tilt * cos_phi
                    pz += outward * cos - second * tilt * sin
                candidates[band_row, j, 0, lane], candidates[band_row, j, 1, lane] = px, py
                candidates[band_row, j, 2, lane] = pz


@kernel
def nearby_planes(
    planes: Array,
    row_trig: Array,
    column_trig: Array,
    pitch: float,
    cell_rows: Array,
    seen: Array,
    candidates: Array,
) -> None:
    """For each cell, the nearest cells' planes that differ from each other there."""
    rows, columns, _ = planes.shape
    for band_row in range(len(cell_rows)):
        i = cell_rows[band_row]
        for j in range(columns):
            x, y, z = _cell_ray(row_trig, column_trig, i, j)
            count, step = 0, _DISTINCT * pitch / max(column_trig[j, 1], f32(0.3))
            for n in range(len(_AROUND)):
                row = i + _AROUND[n, 0]
                row = row + rows if row < 0 else row - rows if row >= rows else row
                column = min(max(j + _AROUND[n, 1], 0), columns - 1)
                value = planes[row, column, 0] * x + planes[row, column, 1] * y + planes[row, column, 2] * z
                gap = f32(np.inf)
                for lane in range(count):
                    gap = min(gap, abs(seen[lane] - value))
                if gap > step:
                    seen[count] = value
                    for lane in range(count, LANES):
                        for axis in range(3):
                            candidates[band_row, j, axis, lane] = planes[row, column, axis]
                    count += 1
                    if count == LANES:
                        break


@kernel
def search_rows(
    own: Array, other: Array, wanted: Array, ends: Array, first_row: int, sums: Array, partners: Array
) -> None:
    """For each `wanted` cell, the column of the other view, up to `ends`, whose 5×5 window differs least."""
    _, rows, columns = own.shape
    for band_row in range(len(partners)):
        i = first_row + band_row
        row = min(CELL * i + CELL // 2, rows - 3)
        for j in range(len(ends)):
            column, count = (
                min(CELL * j + CELL // 2, columns - 3),
                np.uint64(max(min(ends[j], other.shape[2] - 2) - 2, 0)),
            )
            if not wanted[i, j] or count == 0:
                continue
            for x in range(count):
                sums[x] = 0
            for n in range(15):
                channel, y = (0, row + n - 2) if n < 5 else (1 + n % 2, row + (n - 5) // 2 - 2)
                if n >= 5 and abs(y - row) == 2:
                    continue
                a, b, c = own[channel, y, column + 2], own[channel, y, column + 1], own[channel, y, column]
                d, e = own[channel, y, column - 1], own[channel, y, column - 2]
                values = other[channel, y]
                for x in range(count):
                    sums[x] += (
                        min(abs(values[x] - a), f32(20))
                        + min(abs(values[x + np.uint64(1)] - b), f32(20))
                        + min(abs(values[x + np.uint64(2)] - c), f32(20))
                        + min(abs(values[x + np.uint64(3)] - d), f32(20))
                        + min(abs(values[x + np.uint64(4)] - e), f32(20))
                    )
            least = f32(np.inf)
            for x in range(count):
                if sums[x] < least:
                    least, partners[band_row, j] = sums[x], x + 2


@kernel
def transfer_planes(theirs: Array, partners: Array, costs: Array, best: Array, planes: Array) -> None:
    """Put the other view's planes into the cells where they land; the cheapest, where several do."""
    for i in range(len(theirs)):
        for j in range(theirs.shape[1]):
            column, away = (partners[i, j] + f32(0.5)) / CELL, 1 - theirs[i, j, 2]
            if 0 <= column < planes.shape[1] and away > 0.02 and costs[i, j] < best[i, int(column)]:
                k = int(column)
                best[i, k] = costs[i, j]
                planes[i, k, 0], planes[i, k, 1] = theirs[i, j, 0] / away, theirs[i, j, 1] / away
                planes[i, k, 2] = -theirs[i, j, 2] / away
