"""One exact step of MVMP (equation 27), by branch and bound. Of all pairs it finds the one that maximises

    a² + b² − c (b − a√J)² − e W.

W is at least zero, so the other terms bound a pair's gain. The search sets a level a little below
the highest bound, lists the atoms that could reach it, and lowers the level until a pair does. Each listed
left atom is screened against the right list in vector instructions, with the term of W's middle node only;
the whole W is computed for the few pairs that pass.

For a left and a right scale, √J = k is fixed, and a pair's gain before W is a quadratic form:

    F(a, b) = a² + b² − c (b − ka)² = p a² + 2m ab + n b².

Each scale's correlations lie in a range, so F over the box of two ranges bounds all of their pairs.
"""

import numpy as np

from stereoviz.atoms.epipolar_distance import FLIP_BELOW, NODE_U, NODE_V, NODE_WEIGHTS
from stereoviz.atoms.table import AtomTable
from stereoviz.geometry.rays import ray_from_plane
from stereoviz.kernels import kernel
from stereoviz.records import Array

f32 = np.float32

# How far the first level lies below the highest bound, as a fraction of the largest a² + b², and the factor
# by which that gap grows. They affect only speed.
_FIRST_DEPTH, _DEPTH_GROWTH = 0.02, 2.5
# The right list is padded with NaN to a multiple of this, so that no scalar loop is left to finish it.
_LANES = 8
_NODES = len(NODE_WEIGHTS)
_DOUBLED_WEIGHTS = 2 * NODE_WEIGHTS
# Columns of an atom's row in `atom_geometry`. The middle node is the centre, whichever way an atom faces.
_MIDDLE, _ACROSS, _ROOT_AREA = 3 * (_NODES // 2), 3 * _NODES, 3 * _NODES + 3


def atom_geometry(table: AtomTable) -> Array:
    """All that the kernel needs of each atom, by scale and site: nodes, direction and 1/√(αβ)."""
    geometry = np.empty((len(table.scales), len(table.sites.frames), _ROOT_AREA + 1))
    _fill_geometry(
        ray_from_plane(NODE_U / table.scales[:, :1], NODE_V / table.scales[:, 1:]),
        table.sites.frames,
        geometry,
    )
    geometry[..., _ROOT_AREA] = table.scales.prod(axis=1, keepdims=True) ** -0.5
    return geometry


@kernel
def _fill_geometry(nodes: Array, frames: Array, geometry: Array) -> None:
    for scale in range(len(nodes)):
        for site in range(len(frames)):
            for axis in range(3):
                x, y, z = frames[site, axis, 0], frames[site, axis, 1], frames[site, axis, 2]
                geometry[scale, site, _ACROSS + axis] = x
                for node in range(_NODES):
                    rotated = (
                        x * nodes[scale, node, 0] + y * nodes[scale, node, 1] + z * nodes[scale, node, 2]
                    )
                    geometry[scale, site, 3 * node + axis] = rotated


@kernel
def _shortlist(
    values: Array,
    start: int,
    below: np.float32,
    above: np.float32,
    scratch: tuple[Array, Array, Array],
    found: Array,
    count: int,
) -> int:
    """Add to `found` the sites outside the thresholds, of the scale whose atoms begin at `start`."""
    flags, words, work = scratch
    for site in range(len(work)):
        value = values[np.uint64(start + site)]
        flags[site] = (value <= below) | (value >= above)
    # Few flags are set, so they are skipped eight at a time, with no branch to mispredict.
    busy = 0
    for word in range(len(words)):
        work[np.uint32(busy)] = word
        busy += words[word] != 0
    for word in range(busy):
        for bit in range(8):
            found[np.uint32(count)] = flagged = np.uint32(8 * work[word] + bit)
            count += flags[flagged]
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
        residual = 0.0
        for axis in range(3):
            residual += moved[3 * node + axis] * atoms[index, other + axis]
        total += _DOUBLED_WEIGHTS[node] * residual * residual
    return total


@kernel
def _screen(listed: Array, count: int, left: tuple[np.float32, ...], floor: np.float32, bounds: Array) -> int:
    """Bound what each listed right atom adds to a left one's a², and count the bounds above `floor`."""
    scaled_a, normal_x, normal_y, normal_z, coefficient_weight = left
    passed = np.int32(0)
    for j in range((count + _LANES - 1) // _LANES * _LANES):
        b = listed[0, j]
        mismatch = b - scaled_a * listed[1, j]
        residual = normal_x * listed[2, j] + normal_y * listed[3, j] + normal_z * listed[4, j]
        bound = b * b - coefficient_weight * mismatch * mismatch - residual * residual
        bounds[j] = bound
        passed = np.int32(passed + np.int32(bound > floor))
    return int(passed)


def best_pairs(
    left: Array,
    right: Array,
    left_geometry: Array,
    right_geometry: Array,
    essential: Array,
    rotation: Array,
    epipolar_weight: float,
    coefficient_weight: float,
    chosen: Array,
    distances: Array,
) -> None:
    """Fill `chosen` (2, patches) and `distances` from correlations (patches, atoms).

    An atom whose correlation is `np.nan` is left out. The weights are relative to that of the first term.
    """
    # The kernel allocates nothing, as compiling NumPy's functions would take longer than the kernel itself.
    sites, listable = left_geometry.shape[1], right.shape[1] + _LANES
    sides = [
        (
            values,
            values.view(np.int32),
            geometry.reshape(values.shape[1], -1),
            *np.empty((2, len(geometry), 2)),
        )
        for values, geometry in ((left, left_geometry), (right, right_geometry))
    ]
    flags, scales = np.zeros(8 * (sites // 8 + 1), np.uint8), (len(left_geometry), len(right_geometry))
    _search(
        *sides, left_geometry[0, :, _MIDDLE : _MIDDLE + 3].copy(), essential, rotation,
        float(epipolar_weight), float(coefficient_weight), np.empty((*scales, 3)), np.empty(scales),
        (flags, flags.view(np.uint64), np.empty(sites, np.uint32)),
        np.empty((2, max(sites + 1, listable)), np.uint32), np.zeros((6, listable), f32),
        np.empty(_ROOT_AREA), chosen, distances,
    )  # fmt: skip


@kernel
def _search(
    left_side: tuple[Array, ...],
    right_side: tuple[Array, ...],
    centres: Array,
    essential: Array,
    rotation: Array,
    epipolar_weight: float,
    coefficient_weight: float,
    forms: Array,
    upper_bound: Array,
    scratch: tuple[Array, Array, Array],
    lists: Array,
    listed: Array,
    moved: Array,
    chosen: Array,
    distances: Array,
) -> None:
    left, left_bits, left_atoms, left_ranges, left_least = left_side
    right, right_bits, right_atoms, right_ranges, right_least = right_side
    sites, left_sites, right_list, bounds = len(centres), lists[0], lists[1], listed[5]
    for g in range(len(left_ranges)):
        for h in range(len(right_ranges)):
            k = right_atoms[h * sites, _ROOT_AREA] / left_atoms[g * sites, _ROOT_AREA]
            forms[g, h, 0], forms[g, h, 1] = 1 - coefficient_weight * k * k, coefficient_weight * k
            forms[g, h, 2] = 1 - coefficient_weight
    middle_root = np.sqrt(epipolar_weight * _DOUBLED_WEIGHTS[_NODES // 2])
    for patch in range(len(left)):
        lefts, rights, E, R = left[patch], right[patch], essential[patch], rotation[patch]
        tops = correlation_ranges(left_bits[patch], left_ranges)
        tops += correlation_ranges(right_bits[patch], right_ranges)
        highest, depth = (
            upper_bounds(forms, left_ranges, right_ranges, upper_bound),
            _FIRST_DEPTH * tops + 1e-4,
        )
        # Lists and screen work in single precision, so they let through what rounding might have excluded.
        rounding = 1e-5 * ((1 + coefficient_weight) * tops + middle_root * np.sqrt(tops)) + 1e-12
        gain, level, best_l, best_r, best_distance = -np.inf, np.inf, np.int64(0), 0, 0.0
        while gain < level and depth < np.inf:
            level, depth = max(gain, highest - depth), depth * _DEPTH_GROWTH
            thresholds(
                forms, upper_bound, (left_ranges, right_ranges), level - rounding, (left_least, right_least)
            )
            count = np.int64(0)
            for h in range(len(right_ranges)):
                if min(right_least[h, 0], right_least[h, 1]) < np.inf:
                    first = count
                    below, above = f32(-right_least[h, 0]), f32(right_least[h, 1])
                    count = np.int64(_shortlist(rights, h * sites, below, above, scratch, right_list, count))
                    for j in range(first, count):
                        site = right_list[j]
                        right_list[j] += h * sites
                        listed[0, j], listed[1, j] = rights[right_list[j]], right_atoms[h * sites, _ROOT_AREA]
                        for axis in range(3):
                            listed[2 + axis, j] = middle_root * centres[site, axis]
            for j in range(count, count + _LANES):
                listed[0, j] = np.nan
            for g in range(len(left_ranges)):
                if min(left_least[g, 0], left_least[g, 1]) == np.inf:
                    continue
                below, above = f32(-left_least[g, 0]), f32(left_least[g, 1])
                for i in range(_shortlist(lefts, g * sites, below, above, scratch, left_sites, np.int64(0))):
                    site = left_sites[i]
                    index, is_moved = g * sites + np.int64(site), False
                    a, x, y, z = (
                        np.float64(lefts[index]),
                        centres[site, 0],
                        centres[site, 1],
                        centres[site, 2],
                    )
                    scaled_a = a / left_atoms[index, _ROOT_AREA]
                    terms = (
                        f32(scaled_a),
                        f32(E[0, 0] * x + E[0, 1] * y + E[0, 2] * z),
                        f32(E[1, 0] * x + E[1, 1] * y + E[1, 2] * z),
                        f32(E[2, 0] * x + E[2, 1] * y + E[2, 2] * z),
                        f32(coefficient_weight),
                    )
                    floor = f32(max(gain, level) - a * a - rounding)
                    if not _screen(listed, count, terms, floor, bounds):
                        continue
                    for j in range(count):
                        if bounds[j] <= floor:
                            continue
                        if not is_moved:
                            _into_right_frame(left_atoms, index, E, R, moved)
                            is_moved = True
                        other, b = right_list[j], np.float64(listed[0, j])
                        distance = _distance(moved, right_atoms, other)
                        mismatch = b - scaled_a * right_atoms[other, _ROOT_AREA]
                        score = (
                            a * a
                            + b * b
                            - coefficient_weight * mismatch * mismatch
                            - epipolar_weight * distance
                        )
                        if score > gain:
                            gain, best_l, best_r, best_distance = score, index, other, distance
                            floor = f32(max(gain, level) - a * a - rounding)
        chosen[0, patch], chosen[1, patch], distances[patch] = best_l, best_r, best_distance


_NAN_BITS = np.int32(0x7FC00000)


@kernel
def correlation_ranges(bits: Array, ranges: Array) -> float:
    """Fill `ranges` (scales, 2) with each scale's extremes, zero included; return the largest square.

    The correlations come as their `bits`: integers, which order alike and which the compiler vectorises.
    """
    sites, top = len(bits) // len(ranges), 0.0
    for scale in range(len(ranges)):
        highest, lowest = np.int32(0), np.uint32(0x80000000)
        for site in range(sites):
            value = bits[np.uint64(scale * sites + site)]
            highest = max(highest, value if value < _NAN_BITS else np.int32(0))
            lowest = max(lowest, np.uint32(value))
        ranges[scale, 0] = np.uint32(lowest).view(np.float32)
        ranges[scale, 1] = np.int32(highest).view(np.float32)
        top = max(top, max(-ranges[scale, 0], ranges[scale, 1]))
    return top * top


@kernel
def _best_on_edge(p: float, m: float, n: float, a: float, low: float, high: float) -> float:
    """The largest F for one a, with b from `low` to `high`."""
    if n < 0:
        low = high = min(max(-m * a / n, low), high)
    return p * a * a + max((2 * m * a + n * low) * low, (2 * m * a + n * high) * high)


@kernel
def upper_bounds(forms: Array, left: Array, right: Array, out: Array) -> float:
    """Fill `out` with the largest F of each two scales, whose (p, m, n) is in `forms`; return the top one.

    F always rises in some direction, so its largest value lies on the box's border.
    """
    top = 0.0
    for g in range(len(left)):
        for h in range(len(right)):
            p, m, n, best = forms[g, h, 0], forms[g, h, 1], forms[g, h, 2], 0.0
            for end in range(2):
                best = max(best, _best_on_edge(p, m, n, left[g, end], right[h, 0], right[h, 1]))
                best = max(best, _best_on_edge(n, m, p, right[h, end], left[g, 0], left[g, 1]))
            out[g, h], top = best, max(top, best)
    return top


@kernel
def _min_correlation(p: float, m: float, n: float, low: float, high: float, level: float) -> float:
    """The least a ≥ 0 at which some b from `low` to `high` lifts F to `level`."""
    least = np.inf
    for b in (low, high):
        lack = level - n * b * b
        if lack <= 0 or level <= 0:
            return 0.0
        discriminant = m * m * b * b + p * lack
        if discriminant >= 0 and m * b + np.sqrt(discriminant) > 0:
            least = min(least, lack / (m * b + np.sqrt(discriminant)))
    if n < 0:
        a = np.sqrt(level / (p - m * m / n))
        if low <= -m * a / n <= high:
            least = min(least, a)
    return least


@kernel
def thresholds(
    forms: Array, upper_bound: Array, ranges: tuple[Array, Array], level: float, out: tuple[Array, Array]
) -> None:
    """For each side, scale and sign, the size of correlation short of which F stays below `level`."""
    (left, right), (left_out, right_out) = ranges, out
    for side in out:
        for scale in range(len(side)):
            side[scale, 0] = side[scale, 1] = np.inf
    for g in range(len(left)):
        for h in range(len(right)):
            if upper_bound[g, h] >= level:
                p, m, n = forms[g, h, 0], forms[g, h, 1], forms[g, h, 2]
                for end in range(2):
                    signed = m * (2 * end - 1)
                    left_out[g, end] = min(
                        left_out[g, end], _min_correlation(p, signed, n, right[h, 0], right[h, 1], level)
                    )
                    right_out[h, end] = min(
                        right_out[h, end], _min_correlation(n, signed, p, left[g, 0], left[g, 1], level)
                    )
