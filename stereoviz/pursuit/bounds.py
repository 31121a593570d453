"""What the correlations alone allow a pair to gain, scale by scale.

For a left and a right scale, √J = k is fixed, and a pair's gain before W is a quadratic form:

    F(a, b) = a² + b² − c (b − ka)² = p a² + 2m ab + n b².

Each scale's correlations lie in a range, so F over the box of two ranges bounds all of their pairs.
"""

import numpy as np

from stereoviz.parallel import kernel
from stereoviz.records import Array

_NAN_BITS = np.int32(0x7FC00000)


@kernel
def correlation_ranges(correlations: Array, ranges: Array) -> float:
    """Fill `ranges` (scales, 2) with each scale's extremes, zero included; return the largest square.

    Floats are compared as integers, which order alike and which the compiler vectorises.
    """
    sites, bits, top = len(correlations) // len(ranges), correlations.view(np.int32), 0.0
    for scale in range(len(ranges)):
        highest, lowest = np.int32(0), np.uint32(0x80000000)
        for site in range(sites):
            value = bits[np.uint64(scale * sites + site)]
            highest = max(highest, value if value < _NAN_BITS else np.int32(0))
            lowest = max(lowest, np.uint32(value))
        ranges[scale, 0] = np.uint32(lowest).view(np.float32)
        ranges[scale, 1] = np.int32(highest).view(np.float32)
        top = max(top, ranges[scale, 0] ** 2, ranges[scale, 1] ** 2)
    return top


@kernel
def _best_on_edge(p: float, m: float, n: float, a: float, low: float, high: float) -> float:
    """The largest F for one a, with b from `low` to `high`."""
    if n < 0:
        low = high = min(max(-m * a / n, low), high)
    return p * a * a + max((2 * m * a + n * low) * low, (2 * m * a + n * high) * high)


@kernel
def ceilings(forms: Array, left: Array, right: Array, out: Array) -> float:
    """Fill `out` with the largest F of each two scales, whose (p, m, n) is in `forms`; return the top one.

    F always rises in some direction, so its largest value lies on the box's rim.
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
def _least(p: float, m: float, n: float, low: float, high: float, level: float) -> float:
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
    forms: Array, ceiling: Array, ranges: tuple[Array, Array], level: float, out: tuple[Array, Array]
) -> None:
    """For each side, scale and sign, the size of correlation short of which F stays below `level`."""
    (left, right), (left_out, right_out) = ranges, out
    left_out[:], right_out[:] = np.inf, np.inf
    for g in range(len(left)):
        for h in range(len(right)):
            if ceiling[g, h] >= level:
                p, m, n = forms[g, h, 0], forms[g, h, 1], forms[g, h, 2]
                for end in range(2):
                    signed = m * (2 * end - 1)
                    left_out[g, end] = min(
                        left_out[g, end], _least(p, signed, n, right[h, 0], right[h, 1], level)
                    )
                    right_out[h, end] = min(
                        right_out[h, end], _least(n, signed, p, left[g, 0], left[g, 1], level)
                    )
