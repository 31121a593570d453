"""One exact step of MVMP (27), by branch and bound. Of all pairs it finds the one that minimises

    −f (a² + b²) + c (b − a√J)² + e W.

Both penalties are at least zero, so the first term alone bounds a pair's score from below. Only atoms
that could still beat the best pair so far are visited, largest first, and W is computed last.
"""

import numpy as np

from stereoviz.atoms.distance import FLIP_BELOW, NODE_WEIGHTS
from stereoviz.parallel import kernel
from stereoviz.records import Array

_BINS = 64
_BLOCK = 48
_NODES = len(NODE_WEIGHTS)
_DOUBLED_WEIGHTS = 2 * NODE_WEIGHTS
# Columns of an atom's row in `atom_geometry`, after its nodes' coordinates.
_ACROSS, _ROOT_AREA = 3 * _NODES, 3 * _NODES + 3


def atom_geometry(nodes: Array, across: Array, alpha: Array, beta: Array) -> Array:
    """All that the kernel needs of each atom, in one row: nodes, direction and 1/√(αβ)."""
    return np.column_stack([nodes.reshape(len(nodes), -1), across, (alpha * beta) ** -0.5])


@kernel
def _block_peaks(correlations: Array, peaks: Array) -> int:
    """Fill `peaks` with each block's largest magnitude, and return the index of the largest of all.

    Magnitudes are compared as integers, which order alike and which the compiler vectorises.
    """
    bits, peak_bits = correlations.view(np.int32), peaks.view(np.int32)
    mask, top = np.int32(0x7FFFFFFF), 0
    for block in range(len(peaks)):
        values = bits[block * _BLOCK : (block + 1) * _BLOCK]
        peak = np.int32(0)
        for i in range(len(values)):
            peak = max(peak, np.int32(values[i] & mask))
        peak_bits[block] = peak
        if peak > peak_bits[top]:
            top = block
    index = top * _BLOCK
    while bits[index] & mask != peak_bits[top]:
        index += 1
    return index


@kernel
def _shortlist(
    correlations: Array, peaks: Array, top: float, slack: float, work: Array, starts: Array
) -> int:
    """Put in `work[0]` the atoms whose square is within `slack` of `top`, in bins of falling size.

    A counting sort: no later atom's square exceeds an earlier one's by more than `slack / _BINS`.
    """
    order, found, bins = work[0], work[1], work[2]
    floor, count = np.sqrt(max(top - slack, 0.0)), 0
    starts[:] = 0
    for block in range(len(peaks)):
        if peaks[block] >= floor:
            for index in range(block * _BLOCK, min((block + 1) * _BLOCK, len(correlations))):
                found[count] = index
                count += abs(correlations[index]) >= floor
    for i in range(count):
        value = float(correlations[found[i]])
        bins[i] = max(0, min(int((top - value * value) * (_BINS / slack)), _BINS - 1))
        starts[bins[i] + 1] += 1
    for position in range(_BINS):
        starts[position + 1] += starts[position]
    for i in range(count):
        order[starts[bins[i]]] = found[i]
        starts[bins[i]] += 1
    return count


@kernel
def _into_right_frame(atoms: Array, index: int, essential: Array, rotation: Array, out: Array) -> None:
    """E times each node of a left atom, then R times its direction."""
    for start in range(0, _ROOT_AREA, 3):
        x, y, z = atoms[index, start], atoms[index, start + 1], atoms[index, start + 2]
        for row in range(3):
            if start == _ACROSS:
                out[start + row] = rotation[row, 0] * x + rotation[row, 1] * y + rotation[row, 2] * z
            else:
                out[start + row] = essential[row, 0] * x + essential[row, 1] * y + essential[row, 2] * z


@kernel
def _distance(moved: Array, atoms: Array, index: int) -> float:
    agreement = 0.0
    for axis in range(_ACROSS, _ROOT_AREA):
        agreement += moved[axis] * atoms[index, axis]
    total = 0.0
    for node in range(_NODES):
        other = 3 * (_NODES - 1 - node if agreement < FLIP_BELOW else node)
        miss = 0.0
        for axis in range(3):
            miss += moved[3 * node + axis] * atoms[index, other + axis]
        total += _DOUBLED_WEIGHTS[node] * miss * miss
    return total


@kernel
def best_pairs(
    left: Array,
    right: Array,
    left_atoms: Array,
    right_atoms: Array,
    essential: Array,
    rotation: Array,
    epipolar_weight: float,
    coefficient_weight: float,
    chosen: Array,
    distances: Array,
) -> None:
    """Fill `chosen` (2, patches) and `distances` from correlations (patches, atoms).

    The weights are relative to that of the first term.
    """
    left_peaks = np.empty(-(-left.shape[1] // _BLOCK), np.float32)
    right_peaks = np.empty(-(-right.shape[1] // _BLOCK), np.float32)
    left_work, right_work = (
        np.empty((3, left.shape[1] + 1), np.int32),
        np.empty((3, right.shape[1] + 1), np.int32),
    )
    starts, moved = np.empty(_BINS + 1, np.int32), np.empty(_ROOT_AREA)
    right_values, right_scaled = np.empty(right.shape[1]), np.empty(right.shape[1])
    for patch in range(len(left)):
        best_l, best_r = _block_peaks(left[patch], left_peaks), _block_peaks(right[patch], right_peaks)
        a, b = float(left[patch, best_l]), float(right[patch, best_r])
        top_a, top_b = a * a, b * b
        _into_right_frame(left_atoms, best_l, essential[patch], rotation[patch], moved)
        best_distance = _distance(moved, right_atoms, best_r)
        mismatch = b - a * right_atoms[best_r, _ROOT_AREA] / left_atoms[best_l, _ROOT_AREA]
        slack = coefficient_weight * mismatch * mismatch + epipolar_weight * best_distance
        gain = top_a + top_b - slack
        if slack > 1e-12:
            left_count = _shortlist(left[patch], left_peaks, top_a, slack, left_work, starts)
            right_count = _shortlist(right[patch], right_peaks, top_b, slack, right_work, starts)
            disorder = 1.001 * slack / _BINS
            for j in range(right_count):
                right_values[j] = right[patch, right_work[0, j]]
                right_scaled[j] = right_atoms[right_work[0, j], _ROOT_AREA]
            for i in range(left_count):
                index, is_moved = left_work[0, i], False
                a = float(left[patch, index])
                if a * a + disorder + top_b < gain:
                    break
                scaled_a = a / left_atoms[index, _ROOT_AREA]
                for j in range(right_count):
                    b = right_values[j]
                    bound = a * a + b * b
                    if bound + disorder < gain:
                        break
                    mismatch = b - scaled_a * right_scaled[j]
                    bound -= coefficient_weight * mismatch * mismatch
                    if bound <= gain:
                        continue
                    if not is_moved:
                        _into_right_frame(left_atoms, index, essential[patch], rotation[patch], moved)
                        is_moved = True
                    distance = _distance(moved, right_atoms, right_work[0, j])
                    if bound - epipolar_weight * distance > gain:
                        gain = bound - epipolar_weight * distance
                        best_l, best_r, best_distance = index, right_work[0, j], distance
        chosen[0, patch], chosen[1, patch], distances[patch] = best_l, best_r, best_distance
