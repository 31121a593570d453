"""Multi-view matching pursuit (equations 27–29). With ρ = 0 it is two independent pursuits."""

from dataclasses import dataclass

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.epipolar_distance import facing
from stereoviz.atoms.table import AtomTable, atom_tables
from stereoviz.errors import InputError, whole_number
from stereoviz.pursuit.coded import CodedPatches
from stereoviz.pursuit.correlator import Correlator
from stereoviz.pursuit.energy import Variances, Weights
from stereoviz.pursuit.residuals import Residuals
from stereoviz.pursuit.search import atom_geometry, best_pairs
from stereoviz.records import Array
from stereoviz.sphere.patches import PatchPairs

MAX_ATOMS = 64
_MAX_TABLE_BYTES = 2**30
_MAX_GRAM_ATOMS = 6000
# Patch pairs per matrix product: enough to amortise BLAS's packing, and few enough to fit in the cache.
_BLOCK = 64
_MAX_PER_TASK = 8 * _BLOCK


@dataclass(frozen=True, eq=False)
class Side:
    """One side's atoms, made ready for `best_pairs`."""

    table: AtomTable
    geometry: Array
    correlator: Correlator
    gram: Array | None

    @classmethod
    def of(cls, table: AtomTable, updates: int) -> "Side":
        correlator = Correlator(table)
        # A Gram matrix costs one correlation per atom, so it pays only if there are many more updates.
        pays = len(table) < min(updates // 2, _MAX_GRAM_ATOMS)
        return cls(
            table, atom_geometry(table), correlator, correlator.correlate(table.waveforms) if pays else None
        )


class Pursuit:
    """A dictionary made ready for patches of one size and pitch.

    `expected` is roughly how many patch pairs it will code; it decides only how the work is done.
    """

    def __init__(
        self, dictionary: Dictionary, size: int, pitch: float, atoms: int = 3, expected: int = 0
    ) -> None:
        whole_number("The number of atoms", atoms, 1, MAX_ATOMS)
        scales = max(len(dictionary.left), len(dictionary.right))
        if 4 * size**4 * dictionary.orientations * scales > _MAX_TABLE_BYTES:
            raise InputError(
                f"{scales} scales at {dictionary.orientations} orientations on {size}×{size} patches need "
                "over 1 GB a side; use fewer of them, or smaller patches."
            )
        self.atoms = atoms
        self.tables = atom_tables(dictionary, size, pitch)
        distinct = dict.fromkeys(self.tables)
        sides = list(parallel.imap(lambda table: Side.of(table, expected * (atoms - 1)), distinct))
        self._left, self._right = sides[0], sides[-1]

    def code(self, patches: PatchPairs, weights: Weights) -> CodedPatches:
        """Code any number of patch pairs, on all threads."""
        per_task = min(max(-(-len(patches) // 2), 16), _MAX_PER_TASK)
        tasks = parallel.chunks(len(patches), per_task)
        return CodedPatches.concatenate(
            list(parallel.imap(lambda rows: self._code(patches[rows], weights), tasks))
        )

    def _code(self, patches: PatchPairs, weights: Weights) -> CodedPatches:
        count = len(patches)
        index = np.empty((2, count, self.atoms), np.intp)
        coefficients, distances = np.empty(index.shape), np.empty(index.shape[1:])
        residuals = np.empty((2, *patches.left.shape), np.float32)
        essential, rotation = np.array(patches.essential, float), np.array(patches.rotation, float)
        for rows in parallel.chunks(count, _BLOCK):
            left = Residuals(patches.left[rows], self._left.correlator, self._left.gram)
            right = Residuals(patches.right[rows], self._right.correlator, self._right.gram)
            for step in range(self.atoms):
                chosen, distance = np.empty((2, len(left.values)), np.intp), np.empty(len(left.values))
                best_pairs(
                    left.correlations(),
                    right.correlations(),
                    self._left.geometry,
                    self._right.geometry,
                    essential[rows],
                    rotation[rows],
                    weights.epipolar / weights.fidelity,
                    weights.coefficient / weights.fidelity,
                    chosen,
                    distance,
                )
                index[:, rows, step], distances[rows, step] = chosen, distance
                coefficients[:, rows, step] = left.remove(chosen[0]), right.remove(chosen[1])
            residuals[:, rows] = left.values, right.values
        left_atoms = self._left.table.atoms(index[0], coefficients[0])
        right_atoms = facing(
            left_atoms, self._right.table.atoms(index[1], coefficients[1]), rotation[:, None]
        )
        return CodedPatches(
            left_atoms.rotated(patches.left_frames[:, None]),
            right_atoms.rotated(patches.right_frames[:, None]),
            distances,
            index[0],
            index[1],
            residuals[0],
            residuals[1],
            weights,
        )


def mvmp(
    patches: PatchPairs,
    dictionary: Dictionary,
    atoms: int = 3,
    rho: float = 1.0,
    *,
    variances: Variances | None = None,
) -> CodedPatches:
    """Choose `atoms` pairs of atoms in each patch pair; every step is the best of all possible pairs."""
    if patches.left.shape != patches.right.shape or patches.size**2 != patches.left.shape[1]:
        raise InputError("The left and right patches must be equally many, square and of one size.")
    if not (np.isfinite(patches.left).all() and np.isfinite(patches.right).all()):
        raise InputError("The patches hold values that are not finite; leave those patches out.")
    weights = Weights.of(rho, variances or Variances(), patches.pitch)
    return Pursuit(dictionary, patches.size, patches.pitch, atoms, len(patches)).code(patches, weights)
