"""The pursuit's residual, and the local search for the atom that removes the most of it per bit."""

from copy import copy

import numpy as np

from stereoviz.coding.grid import TILE, grid_of
from stereoviz.coding.shapes import GOLDEN, ORIENTATIONS, Shapes
from stereoviz.coding.waves import Layout, Vector, add_wave, f32, fill_wave, inner_products, site_frame
from stereoviz.kernels import kernel
from stereoviz.records import Array

_MAX_TRIALS = 256
_LIKE_SHAPES = 6
# How many sites are tried for the atom's own shape, and for each shape like it.
_OWN_SITES, _OTHER_SITES = 7, 2


@kernel
def _nearest_sites(table: Array, shape: int, frame: tuple[Vector, Vector, Vector], sites: Array) -> None:
    """Fill `sites` with the shape's nearest ones, in units of its width and length; −1 for none."""
    across, along, centre = frame
    alpha, beta, total = table[shape, 0] * (2.0 if table[shape, 2] else 1.0), table[shape, 1], table[shape, 3]
    radius = min(np.sqrt((6 + 4 * len(sites)) * alpha / beta / total), 1.0)
    lat, lon = np.arcsin(-centre[1]), np.arctan2(centre[0], centre[2])
    first = int((1 - np.sin(min(lat + radius, np.pi / 2))) * total / 2)
    last = min(int((1 - np.sin(max(lat - radius, -np.pi / 2))) * total / 2) + 1, int(total))
    window = np.arcsin(np.sin(radius) / np.cos(lat)) if abs(lat) + radius < 1.57 else np.pi
    start, width = int((lon - window) / (2 * np.pi) * 2.0**32), int(window / np.pi * 2.0**32)
    costs = np.full(len(sites), 1e30)
    for place in range(len(sites)):
        sites[place] = -1
    for site in range(first, last):
        phase = site * GOLDEN
        if (phase - start) & 0xFFFFFFFF > width:
            continue
        angle, y = f32((phase & 0xFFFFFFFF) * (2 * np.pi / 2.0**32)), (2 * site + 1) / total - 1
        x, z = np.sqrt(1 - y * y) * np.sin(angle), np.sqrt(1 - y * y) * np.cos(angle)
        u = alpha * (across[0] * x + across[1] * y + across[2] * z)
        v = beta * (along[0] * x + along[1] * y + along[2] * z)
        cost, entrant = u * u + v * v, site
        for place in range(len(sites)):
            if cost < costs[place]:
                cost, costs[place] = costs[place], cost
                entrant, sites[place] = sites[place], entrant


@kernel
def _turn_at(table: Array, shape: int, site: int, across: Vector) -> int:
    """The orientation at a site that is nearest to a direction."""
    east, south, _ = site_frame(site, table[shape, 3], np.int64(0))
    x = east[0] * across[0] + east[1] * across[1] + east[2] * across[2]
    y = south[0] * across[0] + south[1] * across[1] + south[2] * across[2]
    return int(np.floor(np.arctan2(y, x) * ORIENTATIONS / np.pi + 0.5))


@kernel
def _climb(
    layout: Layout,
    table: Array,
    alike: Array,
    image: Array,
    code: Array,
    found: Array,
    wave: Array,
    steps: int,
) -> tuple[float, float]:
    """Move `code` to better neighbours, at most `steps` times; return its score and its coefficient."""
    tried, trials = np.empty(_MAX_TRIALS, np.int64), 0
    sites = np.empty(_OWN_SITES, np.int64)
    best = coefficient = -1.0
    for step in range(steps + 1):
        own, own_site, own_turn, before = code[0], code[1], code[2], best
        frame = site_frame(own_site, table[own, 3], own_turn)
        for shape in alike[own, : alike.shape[1] if step else 1]:
            near = sites[: 1 if step == 0 else _OWN_SITES if shape == own else _OTHER_SITES]
            if step:
                _nearest_sites(table, shape, frame, near)
            else:
                near[0] = own_site
            for rank, site in enumerate(near):
                if site < 0:
                    break
                middle, turns = _turn_at(table, shape, site, frame[0]), int(table[shape, 4])
                sway = 1 if step and rank == 0 and shape == own else 0
                if step and rank == 0 and table[own, 4] == 1:
                    sway = ORIENTATIONS // 2
                for turned in range(middle - sway, middle + sway + 1):
                    turn = turned % turns
                    key = (site * len(table) + shape) * ORIENTATIONS + turn
                    known = trials == _MAX_TRIALS
                    for earlier in range(trials):
                        known |= tried[earlier] == key
                    if known:
                        continue
                    tried[trials] = key
                    trials += 1
                    count = fill_wave(layout, table, shape, site, turn, found, wave)
                    product, norm = inner_products(layout[0], image, found, wave, count)
                    score = abs(product) / np.sqrt(norm * table[shape, 6])
                    if score > best:
                        best, coefficient = score, product / norm
                        code[0], code[1], code[2] = shape, site, turn
        if best == before:
            break
    return best, coefficient


class Residual:
    """What the atoms so far leave of an image. An atom's score² is the energy that it removes per bit."""

    def __init__(self, shapes: Shapes, tiled: Array) -> None:
        self.shapes, self.tiled = shapes, tiled
        self._layout = grid_of(shapes.rows).layout
        self._found, self._wave = np.empty(len(tiled), np.int32), np.empty((len(tiled), TILE), np.float32)
        logs = np.column_stack([1.5 * np.log(shapes.alpha), np.log(shapes.beta), 100 * shapes.ridge])
        apart = np.linalg.norm(logs[:, None] - logs, axis=-1).round(6)
        nearest = np.argsort(apart, axis=1, kind="stable")[:, : 1 + _LIKE_SHAPES]
        self._alike = np.ascontiguousarray(nearest, np.int64)

    def shared(self) -> "Residual":
        """The same residual with scratch space of its own, for another thread to search."""
        twin = copy(self)
        twin._found, twin._wave = np.empty_like(self._found), np.empty_like(self._wave)
        return twin

    def climb(self, code: Array, steps: int = 12) -> tuple[float, float]:
        """Improve `code` in place; return its score and its coefficient."""
        table = self.shapes.table
        return _climb(self._layout, table, self._alike, self.tiled, code, self._found, self._wave, steps)

    def add(self, code: Array, coefficient: float) -> None:
        shape, site, turn = code
        count = fill_wave(self._layout, self.shapes.table, shape, site, turn, self._found, self._wave)
        add_wave(self.tiled, self._found, self._wave, count, coefficient)

    def revisit(self, codes: Array, coefficients: Array, steps: int) -> None:
        """Choose each atom afresh, in place, given all the others; with no `steps`, only its coefficient."""
        for index, code in enumerate(codes):
            self.add(code, coefficients[index])
            coefficients[index] = self.climb(code, steps)[1]
            self.add(code, -coefficients[index])
