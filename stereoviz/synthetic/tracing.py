"""Ray–solid intersection. Vectors are tuples, so that the kernels allocate nothing."""

import math
from typing import Any

import numpy as np

from stereoviz.kernels import kernel
from stereoviz.records import Array
from stereoviz.synthetic.solids import CONE, ELLIPSOID, Triple

FAR = 1e9
NODE = np.dtype([("low", "f8", 3), ("high", "f8", 3), ("solid", "i8"), ("after", "i8")])
_MISS = (FAR, (0.0, 0.0, 0.0))


def build_bvh(solids: Array) -> Array:
    """A bounding volume hierarchy in depth-first order. A ray that misses a node skips to its `after`."""
    extent = np.einsum("nij,ni->nj", np.abs(solids["axes"]), solids["half"])
    low, high = solids["centre"] - extent, solids["centre"] + extent
    nodes = np.zeros(2 * len(solids) - 1, NODE)
    pending = [(0, np.arange(len(solids)))]
    while pending:
        index, members = pending.pop()
        count = len(members)
        if count == 1:
            nodes[index] = (low[members[0]], high[members[0]], members[0], index + 1)
            continue
        nodes[index] = (low[members].min(axis=0), high[members].max(axis=0), -1, index + 2 * count - 1)
        # Split by the surface area heuristic: each side costs its area times its number of solids.
        orders = members[np.argsort(solids["centre"][members], axis=0, kind="stable")]
        before = _cumulative_cost(low[orders], high[orders])
        behind = _cumulative_cost(low[orders[::-1]], high[orders[::-1]])[::-1]
        last, axis = divmod(int(np.argmin(before + behind)), 3)
        pending += [(index + 1, orders[: last + 1, axis]), (index + 2 * last + 2, orders[last + 1 :, axis])]
    return nodes


def _cumulative_cost(low: Array, high: Array) -> Array:
    x, y, z = (np.maximum.accumulate(high[:-1]) - np.minimum.accumulate(low[:-1])).T
    return ((x * y + y * z + z * x) * np.arange(1, len(low))).T


@kernel
def dot(a: Any, b: Any) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def add_scaled(start: Any, step: Any, distance: float) -> Triple:
    return start[0] + distance * step[0], start[1] + distance * step[1], start[2] + distance * step[2]


@kernel
def normalised(a: Triple) -> Triple:
    scale = 1 / math.sqrt(dot(a, a))
    return a[0] * scale, a[1] * scale, a[2] * scale


@kernel
def direction_to_local(solid: Any, a: Triple) -> Triple:
    m = solid.axes
    return (
        m[0, 0] * a[0] + m[0, 1] * a[1] + m[0, 2] * a[2],
        m[1, 0] * a[0] + m[1, 1] * a[1] + m[1, 2] * a[2],
        m[2, 0] * a[0] + m[2, 1] * a[1] + m[2, 2] * a[2],
    )


@kernel
def direction_to_world(solid: Any, a: Triple) -> Triple:
    m = solid.axes
    return (
        m[0, 0] * a[0] + m[1, 0] * a[1] + m[2, 0] * a[2],
        m[0, 1] * a[0] + m[1, 1] * a[1] + m[2, 1] * a[2],
        m[0, 2] * a[0] + m[1, 2] * a[1] + m[2, 2] * a[2],
    )


@kernel
def point_to_local(solid: Any, point: Triple) -> Triple:
    centre = solid.centre
    return direction_to_local(solid, (point[0] - centre[0], point[1] - centre[1], point[2] - centre[2]))


@kernel
def _slab(low: float, high: float, start: float, inverse_direction: float) -> tuple[float, float]:
    first, second = (low - start) * inverse_direction, (high - start) * inverse_direction
    return min(first, second), max(first, second)


@kernel
def _safe_inverse(step: float) -> float:
    return 1 / step if abs(step) > 1e-12 else 1e12


@kernel
def _intersect_box(half: Triple, radius: float, o: Triple, d: Triple) -> tuple[float, Triple]:
    x, x_out = _slab(-half[0], half[0], o[0], _safe_inverse(d[0]))
    y, y_out = _slab(-half[1], half[1], o[1], _safe_inverse(d[1]))
    z, z_out = _slab(-half[2], half[2], o[2], _safe_inverse(d[2]))
    t = max(x, y, z)
    if max(t, 0.0) > min(x_out, y_out, z_out):
        return _MISS
    if radius == 0:
        if t <= 0:
            return _MISS
        if t == x:
            return t, (-math.copysign(1.0, d[0]), 0.0, 0.0)
        if t == y:
            return t, (0.0, -math.copysign(1.0, d[1]), 0.0)
        return t, (0.0, 0.0, -math.copysign(1.0, d[2]))
    # The distance to a rounded box is convex along the ray, so Newton's steps never overshoot.
    t = max(t, 0.0)
    for _ in range(24):
        p = add_scaled(o, d, t)
        away = (
            math.copysign(max(abs(p[0]) - half[0] + radius, 0.0), p[0]),
            math.copysign(max(abs(p[1]) - half[1] + radius, 0.0), p[1]),
            math.copysign(max(abs(p[2]) - half[2] + radius, 0.0), p[2]),
        )
        length = math.sqrt(dot(away, away))
        if length - radius < 1e-7:
            return (t, away) if t > 0 else _MISS
        slope = dot(away, d) / length
        if slope >= 0:
            break
        t -= (length - radius) / slope
    return _MISS


@kernel
def _intersect_quadric(
    half: Triple, is_ellipsoid: bool, taper: float, o: Triple, d: Triple
) -> tuple[float, Triple]:
    """In units of the half size, the unit ball, or x² + z² = (middle + slope·y)² cut at y = ±1."""
    o = (o[0] / half[0], o[1] / half[1], o[2] / half[2])
    d = (d[0] / half[0], d[1] / half[1], d[2] / half[2])
    middle, slope = 1 - abs(taper) / 2, -taper / 2
    if is_ellipsoid:
        a, b, c = dot(d, d), dot(o, d), dot(o, o) - 1
    else:
        side = -math.copysign(1.0, d[1])
        t = (side - o[1]) * _safe_inverse(d[1])
        p = add_scaled(o, d, t)
        if t > 0 and p[0] ** 2 + p[2] ** 2 <= (middle + slope * side) ** 2:
            return t, (0.0, side, 0.0)
        radius, growth = middle + slope * o[1], slope * d[1]
        a = d[0] ** 2 + d[2] ** 2 - growth**2
        b = o[0] * d[0] + o[2] * d[2] - radius * growth
        c = o[0] ** 2 + o[2] ** 2 - radius**2
    if b * b <= a * c:
        return _MISS
    t = c / (math.sqrt(b * b - a * c) - b)
    p = add_scaled(o, d, t)
    if not (t > 0 and abs(p[1]) <= 1):
        return _MISS
    rise = p[1] if is_ellipsoid else -slope * (middle + slope * p[1])
    return t, (p[0] / half[0], rise / half[1], p[2] / half[2])


@kernel
def intersect(solid: Any, origin: Triple, direction: Triple) -> tuple[float, Triple]:
    """For a ray in the solid's axes: the distance to the hit (FAR if none), and the unscaled normal."""
    half = (solid.half[0], solid.half[1], solid.half[2])
    if solid.kind in (ELLIPSOID, CONE):
        return _intersect_quadric(half, solid.kind == ELLIPSOID, solid.form, origin, direction)
    return _intersect_box(half, solid.form, origin, direction)


@kernel
def first_hit(
    nodes: Array, solids: Array, origin: Triple, direction: Triple, max_distance: float
) -> tuple[int, float, Triple]:
    """The first solid within `max_distance` (-1 if none), its distance, and its unscaled local normal."""
    inverse = (_safe_inverse(direction[0]), _safe_inverse(direction[1]), _safe_inverse(direction[2]))
    found, normal, index = -1, (0.0, 0.0, 0.0), 0
    while index < len(nodes):
        node = nodes[index]
        x, x_out = _slab(node.low[0], node.high[0], origin[0], inverse[0])
        y, y_out = _slab(node.low[1], node.high[1], origin[1], inverse[1])
        z, z_out = _slab(node.low[2], node.high[2], origin[2], inverse[2])
        if max(x, y, z, 0.0) > min(x_out, y_out, z_out, max_distance):
            index = node.after
            continue
        index += 1
        if node.solid >= 0:
            solid = solids[node.solid]
            distance, local_normal = intersect(
                solid, point_to_local(solid, origin), direction_to_local(solid, direction)
            )
            if distance < max_distance:
                found, max_distance, normal = node.solid, distance, local_normal
    return found, max_distance, normal
