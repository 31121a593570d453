"""The pursuit's residual image, and a greedy local search for the atom that removes most energy per bit."""

from copy import copy

import numpy as np

from stereoviz.coding.atom_kernels import (
    ALPHA,
    BETA,
    BITS,
    IS_RIDGE,
    ORIENTATION_COUNT,
    POSITION_COUNT,
    Layout,
    Vector,
    add_atom,
    atom_frame,
    evaluate_atom,
    f32,
    inner_products,
)
from stereoviz.coding.grid import TILE, pixel_grid
from stereoviz.coding.shapes import GOLDEN_ANGLE, ORIENTATIONS, Shapes
from stereoviz.kernels import kernel
from stereoviz.records import Array

_MAX_EVALUATIONS = 256
_SIMILAR_SHAPES = 6
# How many nearby positions are tried for the atom's own shape, and for each similar shape.
_OWN_POSITIONS, _OTHER_POSITIONS = 7, 2


@kernel
def _nearest_positions(table: Array, shape: int, frame: tuple[Vector, Vector, Vector], out: Array) -> None:
    """Fill `out` with the shape's positions nearest to the frame's centre, or −1 where there are too few.

    Distances are in units of the atom's width and length.
    """
    across, along, centre = frame
    alpha = table[shape, ALPHA] * (2.0 if table[shape, IS_RIDGE] else 1.0)
    beta, total = table[shape, BETA], table[shape, POSITION_COUNT]
    radius = min(np.sqrt((6 + 4 * len(out)) * alpha / beta / total), 1.0)
    lat, lon = np.arcsin(-centre[1]), np.arctan2(centre[0], centre[2])
    first = int((1 - np.sin(min(lat + radius, np.pi / 2))) * total / 2)
    last = min(int((1 - np.sin(max(lat - radius, -np.pi / 2))) * total / 2) + 1, int(total))
    window = np.arcsin(np.sin(radius) / np.cos(lat)) if abs(lat) + radius < 1.57 else np.pi
    start, width = int((lon - window) / (2 * np.pi) * 2.0**32), int(window / np.pi * 2.0**32)
    distances = np.full(len(out), 1e30)
    for rank in range(len(out)):
        out[rank] = -1
    for position in range(first, last):
        phase = position * GOLDEN_ANGLE
        if (phase - start) & 0xFFFFFFFF > width:
            continue
        angle, y = f32((phase & 0xFFFFFFFF) * (2 * np.pi / 2.0**32)), (2 * position + 1) / total - 1
        x, z = np.sqrt(1 - y * y) * np.sin(angle), np.sqrt(1 - y * y) * np.cos(angle)
        u = alpha * (across[0] * x + across[1] * y + across[2] * z)
        v = beta * (along[0] * x + along[1] * y + along[2] * z)
        distance, candidate = u * u + v * v, position
        for rank in range(len(out)):
            if distance < distances[rank]:
                distance, distances[rank] = distances[rank], distance
                candidate, out[rank] = out[rank], candidate


@kernel
def _nearest_orientation(table: Array, shape: int, position: int, across: Vector) -> int:
    """The orientation at a position that is nearest to the direction `across`."""
    east, south, _ = atom_frame(position, table[shape, POSITION_COUNT], np.int64(0))
    x = east[0] * across[0] + east[1] * across[1] + east[2] * across[2]
    y = south[0] * across[0] + south[1] * across[1] + south[2] * across[2]
    return int(np.floor(np.arctan2(y, x) * ORIENTATIONS / np.pi + 0.5))


@kernel
def _local_search(
    layout: Layout,
    table: Array,
    similar: Array,
    image: Array,
    index: Array,
    support: Array,
    values: Array,
    steps: int,
) -> tuple[float, float]:
    """Move `index` to its best neighbour up to `steps` times; return its score and its coefficient."""
    visited, evaluations = np.empty(_MAX_EVALUATIONS, np.int64), 0
    positions = np.empty(_OWN_POSITIONS, np.int64)
    best = coefficient = -1.0
    # Step 0 evaluates only the starting atom.
    for step in range(steps + 1):
        own_shape, own_position, own_orientation, before = index[0], index[1], index[2], best
        frame = atom_frame(own_position, table[own_shape, POSITION_COUNT], own_orientation)
        for shape in similar[own_shape, : similar.shape[1] if step else 1]:
            near = positions[: 1 if step == 0 else _OWN_POSITIONS if shape == own_shape else _OTHER_POSITIONS]
            if step:
                _nearest_positions(table, shape, frame, near)
            else:
                near[0] = own_position
            for rank, position in enumerate(near):
                if position < 0:
                    break
                nearest = _nearest_orientation(table, shape, position, frame[0])
                orientation_count = int(table[shape, ORIENTATION_COUNT])
                max_offset = 1 if step and rank == 0 and shape == own_shape else 0
                # An isotropic atom has no orientation to start from, so all are tried.
                if step and rank == 0 and table[own_shape, ORIENTATION_COUNT] == 1:
                    max_offset = ORIENTATIONS // 2
                for unwrapped in range(nearest - max_offset, nearest + max_offset + 1):
                    orientation = unwrapped % orientation_count
                    key = (position * len(table) + shape) * ORIENTATIONS + orientation
                    skip = evaluations == _MAX_EVALUATIONS
                    for earlier in range(evaluations):
                        skip |= visited[earlier] == key
                    if skip:
                        continue
                    visited[evaluations] = key
                    evaluations += 1
                    count = evaluate_atom(layout, table, shape, position, orientation, support, values)
                    product, norm = inner_products(layout[0], image, support, values, count)
                    score = abs(product) / np.sqrt(norm * table[shape, BITS])
                    if score > best:
                        best, coefficient = score, product / norm
                        index[0], index[1], index[2] = shape, position, orientation
        if best == before:
            break
    return best, coefficient


class ResidualImage:
    """An image minus the atoms selected so far. An atom's score² is the energy that it removes per bit."""

    def __init__(self, shapes: Shapes, tiled: Array) -> None:
        self.shapes, self.tiled = shapes, tiled
        self._layout = pixel_grid(shapes.rows).layout
        self._support, self._values = np.empty(len(tiled), np.int32), np.empty((len(tiled), TILE), np.float32)
        features = np.column_stack([1.5 * np.log(shapes.alpha), np.log(shapes.beta), 100 * shapes.is_ridge])
        distances = np.linalg.norm(features[:, None] - features, axis=-1).round(6)
        nearest = np.argsort(distances, axis=1, kind="stable")[:, : 1 + _SIMILAR_SHAPES]
        self._similar = np.ascontiguousarray(nearest, np.int64)

    def with_own_buffers(self) -> "ResidualImage":
        """A view of the same residual that another thread can search."""
        view = copy(self)
        view._support, view._values = np.empty_like(self._support), np.empty_like(self._values)
        return view

    def search(self, index: Array, steps: int = 12) -> tuple[float, float]:
        """Improve an atom's `index` in place; return its score and its coefficient."""
        buffers = self._support, self._values
        return _local_search(
            self._layout, self.shapes.table, self._similar, self.tiled, index, *buffers, steps
        )

    def add(self, index: Array, coefficient: float) -> None:
        shape, position, orientation = index
        buffers = self._support, self._values
        count = evaluate_atom(self._layout, self.shapes.table, shape, position, orientation, *buffers)
        add_atom(self.tiled, *buffers, count, coefficient)

    def refine(self, indices: Array, coefficients: Array, steps: int) -> None:
        """Re-select each atom in place with the others fixed. With no `steps`, refit only its coefficient."""
        for row, index in enumerate(indices):
            self.add(index, coefficients[row])
            coefficients[row] = self.search(index, steps)[1]
            self.add(index, -coefficients[row])
