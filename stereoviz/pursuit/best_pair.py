"""One exact step of MVMP (27), by branch and bound. Of all pairs it finds the one that maximises

    a² + b² − c (b − a√J)² − e W.

Both penalties are at least zero, so a² + b² bounds a pair's gain. The search lists the atoms whose
squares are within some reach of the largest, and visits them largest first. It widens the reach until
no atom beyond could beat the best pair. W is computed last, after the term of its middle node.
"""

import numpy as np

from stereoviz.atoms.distance import FLIP_BELOW, NODE_WEIGHTS
from stereoviz.parallel import kernel
from stereoviz.records import Array

_BINS = 32
# The first reach, as a share of the largest a² + b², and how fast it widens. They affect only speed.
_FIRST_REACH, _WIDENING = 0.08, 2.5
# Gains closer than this are equal.
_TIE = 1e-12
_NODES = len(NODE_WEIGHTS)
_DOUBLED_WEIGHTS = 2 * NODE_WEIGHTS
# Columns of an atom's row in `atom_geometry`. The middle node is the same whichever way an atom faces.
_MIDDLE, _ACROSS, _ROOT_AREA = 3 * (_NODES // 2), 3 * _NODES, 3 * _NODES + 3


def atom_geometry(nodes: Array, across: Array, alpha: Array, beta: Array) -> Array:
    """All that the kernel needs of each atom, in one row: nodes, direction and 1/√(αβ)."""
    return np.column_stack([nodes.reshape(len(nodes), -1), across, (alpha * beta) ** -0.5])


@kernel
def _largest_square(correlations: Array) -> float:
    """Magnitudes are compared as integers, which order alike and which the compiler vectorises."""
    bits, peak = correlations.view(np.int32), np.int32(0)
    for i in range(len(bits)):
        peak = max(peak, np.int32(bits[i] & np.int32(0x7FFFFFFF)))
    return np.float64(np.int32(peak).view(np.float32)) ** 2


@kernel
def _shortlist(correlations: Array, top: float, reach: float, flags: Array, work: Array, order: Array) -> int:
    """Put in `order` the atoms whose square is within `reach` of `top`, in bins of falling size.

    A counting sort: no later atom's square exceeds an earlier one's by more than `reach / _BINS`.
    """
    floor, count = np.float32(np.sqrt(max(top - reach, 0.0))), 0
    for i in range(len(correlations)):
        flags[i] = abs(correlations[i]) >= floor
    flags[len(correlations) :] = 0
    words, found, bins, starts = flags.view(np.uint64), work[0], work[1], work[2]
    # Few flags are set, so they are skipped eight at a time, with no branch to mispredict.
    busy = 0
    for word in range(len(words)):
        bins[np.uint32(busy)] = word
        busy += words[word] != 0
    for word in range(busy):
        for bit in range(8):
            index = np.uint32(8 * bins[word] + bit)
            found[np.uint32(count)] = index
            count += flags[index]
    starts[: _BINS + 1] = 0
    for i in range(count):
        value = np.float64(correlations[found[i]])
        bins[i] = max(0, min(int((top - value * value) * (_BINS / reach)), _BINS - 1))
        starts[bins[i] + np.uint32(1)] += 1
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
    room = 8 * (max(left.shape[1], right.shape[1], _BINS) // 8 + 1)
    flags, work = np.empty(room, np.uint8), np.empty((3, room), np.uint32)
    left_order, right_order = np.empty(room, np.uint32), np.empty(room, np.uint32)
    listed, moved = np.empty((room, 5)), np.empty(_ROOT_AREA)
    middle_weight = epipolar_weight * _DOUBLED_WEIGHTS[_NODES // 2]
    for patch in range(len(left)):
        lefts, rights, E, R = left[patch], right[patch], essential[patch], rotation[patch]
        top_a, top_b = _largest_square(lefts), _largest_square(rights)
        gain, searched, reach = -1e300, -1.0, _FIRST_REACH * (top_a + top_b) + _TIE
        best_l, best_r, best_distance = 0, 0, 0.0
        while True:
            left_count = _shortlist(lefts, top_a, reach, flags, work, left_order)
            right_count = _shortlist(rights, top_b, reach, flags, work, right_order)
            for j in range(right_count):
                other = right_order[j]
                listed[j, 0], listed[j, 1] = rights[other], right_atoms[other, _ROOT_AREA]
                for axis in range(3):
                    listed[j, 2 + axis] = right_atoms[other, _MIDDLE + axis]
            disorder = 1.001 * reach / _BINS - _TIE
            for i in range(left_count):
                index, is_moved = left_order[i], False
                a = np.float64(lefts[index])
                if a * a + top_b + disorder <= gain:
                    break
                scaled_a = a / left_atoms[index, _ROOT_AREA]
                x, y, z = (
                    left_atoms[index, _MIDDLE],
                    left_atoms[index, _MIDDLE + 1],
                    left_atoms[index, _MIDDLE + 2],
                )
                normal_x = E[0, 0] * x + E[0, 1] * y + E[0, 2] * z
                normal_y = E[1, 0] * x + E[1, 1] * y + E[1, 2] * z
                normal_z = E[2, 0] * x + E[2, 1] * y + E[2, 2] * z
                for j in range(right_count):
                    b = listed[j, 0]
                    squares = a * a + b * b
                    if squares + disorder <= gain:
                        break
                    bound = squares - coefficient_weight * (b - scaled_a * listed[j, 1]) ** 2
                    miss = normal_x * listed[j, 2] + normal_y * listed[j, 3] + normal_z * listed[j, 4]
                    if bound - middle_weight * miss * miss <= gain:
                        continue
                    if top_a + top_b - squares < searched - _TIE:
                        continue
                    if not is_moved:
                        _into_right_frame(left_atoms, index, E, R, moved)
                        is_moved = True
                    distance = _distance(moved, right_atoms, right_order[j])
                    if bound - epipolar_weight * distance > gain:
                        gain = bound - epipolar_weight * distance
                        best_l, best_r, best_distance = index, right_order[j], distance
            shortfall = top_a + top_b - gain
            if not reach < min(shortfall, max(top_a, top_b)):
                break
            searched, reach = reach, min(shortfall, _WIDENING * reach)
        chosen[0, patch], chosen[1, patch], distances[patch] = best_l, best_r, best_distance
