"""A set of atoms as a linear map. Each atom has its mean removed, so an image's mean travels apart."""

from functools import cached_property

import numpy as np
from scipy import sparse

from stereoviz.coding.grid import TILE, grid_of
from stereoviz.coding.shapes import Shapes
from stereoviz.coding.waves import fill_wave
from stereoviz.kernels import kernel
from stereoviz.records import Array


@kernel
def _add_products(tiles: Array, tile: Array, order: Array, atom: Array, values: Array, gram: Array) -> None:
    """The lower triangle of the Gram matrix. `order` sorts the blocks by tile, and then by atom."""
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


class Basis:
    """Inner products weigh pixels by cos(lat)."""

    def __init__(self, shapes: Shapes, codes: Array) -> None:
        self.grid = grid = grid_of(shapes.rows)
        found, wave = np.empty(len(grid.tiles), np.int32), np.empty((len(grid.tiles), TILE), np.float32)
        tiles, values = [found[:0]], [wave[:0]]
        for shape, site, turn in codes:
            count = fill_wave(grid.layout, shapes.table, shape, site, turn, found, wave)
            tiles.append(found[:count].copy())
            values.append(wave[:count].copy())
        self._starts = np.cumsum([len(each) for each in tiles], dtype=np.int32)
        self._tile, self._values = np.concatenate(tiles), np.concatenate(values)
        self._values[grid.tiles[self._tile, 3 * TILE :] == 0] = 0
        self.matrix = sparse.csr_array(
            (self._values.ravel(), grid.pixels[self._tile].ravel(), TILE * self._starts),
            shape=(len(codes), len(grid.area)),
        )
        self.means = self.matrix @ grid.area.astype(np.float32) / grid.area.sum()

    @cached_property
    def gram(self) -> Array:
        count = len(self.means)
        lower, atom = np.zeros((count, count)), np.repeat(np.arange(count), np.diff(self._starts))
        order = np.argsort(self._tile, kind="stable")
        _add_products(self.grid.tiles, self._tile, order, atom, self._values, lower)
        return lower + np.tril(lower, -1).T - self.grid.area.sum() * np.outer(self.means, self.means)

    def products(self, image: Array) -> Array:
        """Of each atom with an image."""
        centred = image.ravel() - self.grid.mean(image)
        return (self.matrix @ (self.grid.area * centred).astype(np.float32)).astype(float)

    def image(self, coefficients: Array) -> Array:
        total = self.matrix.T @ coefficients.astype(np.float32) - np.sum(self.means * coefficients)
        return total.reshape(self.grid.rows, -1)
