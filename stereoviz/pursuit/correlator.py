"""Correlating patches with all atoms of a table, at half the cost of the plain product.

Rotating a patch by 180° takes each atom to the one at the opposite pixel. So with e and o the
products of the even and of the odd parts of patch and atom, the atom has e + o and its opposite e − o.
"""

import numpy as np

from stereoviz.atoms.table import AtomTable
from stereoviz.kernels import kernel
from stereoviz.records import Array

_ROWS_AT_ONCE = 128
# Rows that are transposed together, so that they stay in the cache.
_TILE = 32


class Correlator:
    def __init__(self, table: AtomTable) -> None:
        self.waveforms = table.waveforms
        self._twins = table.sites.opposites.astype(np.uint32)
        pixels = self.waveforms.shape[1]
        firsts = np.arange(len(table)).reshape(len(table.scales), -1)[:, : len(self._twins)]
        # Pixel by pixel, the order in which BLAS takes a table without repacking much.
        self._parts = np.empty((2, (pixels + 1) // 2, firsts.size), np.float32)
        _fold(self.waveforms, firsts.ravel(), 0.5, self._parts)
        if pixels % 2:
            self._parts[0, -1] *= 0.5

    def correlate(self, patches: Array, out: Array | None = None) -> Array:
        """(patches, atoms) float32."""
        if out is None:
            out = np.empty((len(patches), len(self.waveforms)), np.float32)
        for start in range(0, len(patches), _ROWS_AT_ONCE):
            rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(patches)))
            folded = np.empty((*self._parts.shape[:2], len(rows)), np.float32)
            _fold(patches, rows, 1.0, folded)
            _unfold(folded.mT @ self._parts, self._twins, out[start : start + len(rows)])
        return out


@kernel
def _fold(patches: Array, rows: Array, factor: float, out: Array) -> None:
    """Each pixel of the first half plus its opposite, and minus it: (2, half the pixels, rows)."""
    weight, last = np.float32(factor), patches.shape[1] - 1
    for start in range(0, len(rows), _TILE):
        for pixel in range(out.shape[1]):
            opposite = np.uint64(last - pixel)
            for column in range(np.uint64(start), np.uint64(min(start + _TILE, len(rows)))):
                row = np.uint64(rows[column])
                out[0, pixel, column] = weight * (patches[row, pixel] + patches[row, opposite])
                out[1, pixel, column] = weight * (patches[row, pixel] - patches[row, opposite])


@kernel
def _unfold(products: Array, opposites: Array, out: Array) -> None:
    half, scales = len(opposites), products.shape[2] // len(opposites)
    sites = out.shape[1] // scales
    for row in range(len(out)):
        for scale in range(scales):
            source, target = np.uint64(scale * half), np.uint64(scale * sites)
            for site in range(np.uint64(half)):
                out[row, target + site] = products[0, row, source + site] + products[1, row, source + site]
            for site in range(np.uint64(half)):
                out[row, target + opposites[site]] = (
                    products[0, row, source + site] - products[1, row, source + site]
                )
