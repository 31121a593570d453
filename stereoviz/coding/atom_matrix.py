"""The selected atoms as a sparse matrix Φ. Atoms have zero mean; an image's mean is coded separately."""

from functools import cached_property

import numpy as np
from scipy import sparse

from stereoviz.coding.atom_kernels import evaluate_atom
from stereoviz.coding.grid import TILE, pixel_grid
from stereoviz.coding.shapes import Shapes
from stereoviz.kernels import kernel
from stereoviz.records import Array


@kernel
def _accumulate_gram(
    tiles: Array, tile: Array, order: Array, atom: Array, values: Array, gram: Array
) -> None:
    """Fill the Gram matrix's lower triangle.

    A block is one atom's values on one tile. `order` sorts the blocks by tile, and then by atom.
    """
    start = 0
    for end in range(len(order)):
        block = order[end]
        if tile[block] != tile[order[start]]:
            start = end
        pixels, own = tiles[tile[block]], values[block]
        for earlier in range(start, end + 1):
            other, total = values[order[earlier]], np.float32(0)
            for i in range(len(own)):
                total += own[i] * pixels[3 * TILE + i] * other[i]
            gram[atom[block], atom[order[earlier]]] += total


class AtomMatrix:
    """Inner products weight each pixel by cos(latitude).

    `matrix` has shape (atoms, pixels). To keep it sparse, the atoms' `means` are subtracted only when used.
    """

    def __init__(self, shapes: Shapes, indices: Array) -> None:
        self.grid = grid = pixel_grid(shapes.rows)
        support, buffer = np.empty(len(grid.tiles), np.int32), np.empty((len(grid.tiles), TILE), np.float32)
        tiles, values = [support[:0]], [buffer[:0]]
        for shape, position, orientation in indices:
            count = evaluate_atom(grid.layout, shapes.table, shape, position, orientation, support, buffer)
            tiles.append(support[:count].copy())
            values.append(buffer[:count].copy())
        self._starts = np.cumsum([len(each) for each in tiles], dtype=np.int32)
        self._tile, self._values = np.concatenate(tiles), np.concatenate(values)
        self._values[grid.tiles[self._tile, 3 * TILE :] == 0] = 0
        self.matrix = sparse.csr_array(
            (self._values.ravel(), grid.pixels[self._tile].ravel(), TILE * self._starts),
            shape=(len(indices), len(grid.area)),
        )
        self.means = self.matrix @ grid.area.astype(np.float32) / grid.area.sum()

    @cached_property
    def gram(self) -> Array:
        """ΦᵀΦ."""
        count = len(self.means)
        lower, atom = np.zeros((count, count)), np.repeat(np.arange(count), np.diff(self._starts))
        order = np.argsort(self._tile, kind="stable")
        _accumulate_gram(self.grid.tiles, self._tile, order, atom, self._values, lower)
        return lower + np.tril(lower, -1).T - self.grid.area.sum() * np.outer(self.means, self.means)

    def analyse(self, image: Array) -> Array:
        """Φᵀy: each atom's inner product with an image."""
        centred = image.ravel() - self.grid.mean(image)
        return (self.matrix @ (self.grid.area * centred).astype(np.float32)).astype(float)

    def synthesise(self, coefficients: Array) -> Array:
        """Φa: the zero-mean image that has these coefficients."""
        total = self.matrix.T @ coefficients.astype(np.float32) - np.sum(self.means * coefficients)
        return total.reshape(self.grid.rows, -1)
