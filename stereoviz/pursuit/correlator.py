"""Correlating patches with all atoms of a table, at half the cost of the plain product.

Turning a patch by half a turn takes each atom to its twin at the opposite pixel. So with e and o the
products of the even and of the odd parts of patch and atom, the atom has e + o and its twin e − o.
"""

import numpy as np

from stereoviz.atoms.table import AtomTable
from stereoviz.parallel import kernel
from stereoviz.records import Array

_ROWS_AT_ONCE = 128


class Correlator:
    def __init__(self, table: AtomTable) -> None:
        self.waveforms = table.waveforms
        self._twins = table.sites.twins.astype(np.uint32)
        pixels = self.waveforms.shape[1]
        firsts = self.waveforms.reshape(len(table.scales), -1, pixels)[:, : len(self._twins)]
        # Pixel by pixel, the order in which BLAS takes a table without repacking much.
        self._parts = np.ascontiguousarray(_folded(firsts.reshape(-1, pixels)).swapaxes(1, 2))
        self._parts *= 0.5
        if pixels % 2:
            self._parts[0, -1] *= 0.5

    def correlate(self, patches: Array, out: Array | None = None) -> Array:
        """(patches, atoms) float32."""
        if out is None:
            out = np.empty((len(patches), len(self.waveforms)), np.float32)
        for start in range(0, len(patches), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            _unfold(_folded(patches[rows]) @ self._parts, self._twins, out[rows])
        return out


def _folded(rows: Array) -> Array:
    """Each pixel of the first half plus its opposite, and minus it: (2, rows, half the pixels)."""
    half = (rows.shape[1] + 1) // 2
    first, opposite = rows[:, :half], rows[:, : -half - 1 : -1]
    return np.array([first + opposite, first - opposite])


@kernel
def _unfold(products: Array, twins: Array, out: Array) -> None:
    half, scales = len(twins), products.shape[2] // len(twins)
    sites = out.shape[1] // scales
    for row in range(len(out)):
        for scale in range(scales):
            source, target = np.uint64(scale * half), np.uint64(scale * sites)
            for site in range(np.uint64(half)):
                out[row, target + site] = products[0, row, source + site] + products[1, row, source + site]
            for site in range(np.uint64(half)):
                out[row, target + twins[site]] = (
                    products[0, row, source + site] - products[1, row, source + site]
                )
