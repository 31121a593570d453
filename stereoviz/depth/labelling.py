"""Choosing one of eight candidate planes at every site of a grid, so that neighbours agree.

It lowers the sum of the sites' costs and of a truncated penalty on each edge, by sequential tree-reweighted
message passing (Kolmogorov's TRW-S). The penalty is the gap between the two planes where the sites meet, plus
their difference in slope, so that a plane of any slant is free.
"""

import numpy as np

from stereoviz.kernels import kernel
from stereoviz.records import Array
from stereoviz.simd import LANES, absolute, load, lowest, minimum, splat, store

f32 = np.float32
_CREASE_WEIGHT = f32(1.3)
_SWEEPS = 2


def choose_planes(
    costs: Array,
    candidates: Array,
    row_trig: Array,
    column_trig: Array,
    weights: Array,
    steepness: Array,
) -> Array:
    """Each site's chosen plane, and after it that plane's cost: (rows, columns, 4).

    `costs` is (rows, columns, 8), and sites may share `candidates` in squares.
    `weights` (rows, columns, 2) are the largest penalties on the edges to the left and above. `steepness`
    is, for each column, the inverse of the gap in inverse depth at which a penalty reaches that.
    """
    rows, columns, _ = costs.shape
    chosen = np.empty((rows, columns, 4), f32)
    messages, scratch = np.zeros((rows, columns, 4, LANES), f32), np.empty((3, LANES), f32)
    shift = (rows // len(candidates)).bit_length() - 1
    _pass_messages(
        costs, candidates, shift, row_trig, column_trig, weights, steepness, messages, scratch, chosen
    )
    return chosen


@kernel
def _pass_messages(
    costs: Array,
    candidates: Array,
    shift: int,
    row_trig: Array,
    column_trig: Array,
    weights: Array,
    steepness: Array,
    messages: Array,
    scratch: Array,
    chosen: Array,
) -> None:
    """A site's messages come from its left, above, right and below. The last sweep sends its choices' own."""
    rows, columns, _ = costs.shape
    blocks = candidates.shape[1]
    for sweep in range(_SWEEPS + 1):
        step, behind = (1, 0) if sweep % 2 == 0 else (-1, 2)
        for count in range(rows * columns):
            site = count if step > 0 else rows * columns - 1 - count
            row, column = (
                np.int64(np.uint32(site) // np.uint32(columns)),
                np.int64(np.uint32(site) % np.uint32(columns)),
            )
            belief = load(costs, site)
            for side in range(4):
                belief += load(messages, 4 * site + side)
            first, end = 0, LANES
            if sweep == _SWEEPS:
                store(scratch, 0, belief)
                for lane in range(1, LANES):
                    first = lane if scratch[0, lane] < scratch[0, first] else first
                end, chosen[row, column, 3] = first + 1, costs[row, column, first]
                for axis in range(3):
                    chosen[row, column, axis] = candidates[row >> shift, column >> shift, axis, first]
            block = 3 * ((row >> shift) * blocks + (column >> shift))
            px, py, pz = load(candidates, block), load(candidates, block + 1), load(candidates, block + 2)
            sin = column_trig[column, 1]
            x, y, z = row_trig[row, 0] * sin, row_trig[row, 1] * sin, column_trig[column, 0]
            for vertical in range(2):
                next_row, next_column = row + step * vertical, column + step * (1 - vertical)
                if not (0 <= next_row < rows and 0 <= next_column < columns):
                    continue
                weight = weights[max(row, next_row), max(column, next_column), vertical]
                slope, sin = weight * steepness[column], column_trig[next_column, 1]
                dx, dy = row_trig[next_row, 0] * sin - x, row_trig[next_row, 1] * sin - y
                dz = column_trig[next_column, 0] - z
                mx, my, mz = (
                    slope * (x + dx * f32(0.5)),
                    slope * (y + dy * f32(0.5)),
                    slope * (z + dz * f32(0.5)),
                )
                dx, dy, dz = (
                    dx * slope * _CREASE_WEIGHT,
                    dy * slope * _CREASE_WEIGHT,
                    dz * slope * _CREASE_WEIGHT,
                )
                block = 3 * ((next_row >> shift) * blocks + (next_column >> shift))
                qx, qy, qz = load(candidates, block), load(candidates, block + 1), load(candidates, block + 2)
                height, tilt = qx * mx + qy * my + qz * mz, qx * dx + qy * dy + qz * dz
                sent = belief * 0.5 - load(messages, 4 * site + 2 - behind + vertical)
                sent = sent - lowest(sent) if sweep < _SWEEPS else splat(0)
                store(scratch, 0, sent)
                store(scratch, 1, px * mx + py * my + pz * mz)
                store(scratch, 2, px * dx + py * dy + pz * dz)
                message = splat(weight)
                for lane in range(first, end):
                    penalty = absolute(height - scratch[1, lane]) + absolute(tilt - scratch[2, lane])
                    message = minimum(penalty + scratch[0, lane], message)
                store(messages, 4 * (next_row * columns + next_column) + behind + vertical, message)
