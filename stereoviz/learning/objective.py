"""The energy of a coded batch as a function of the scales (equation 30); the rest stays fixed."""

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.table import atom_tables
from stereoviz.atoms.waveforms import with_derivatives
from stereoviz.learning import terms
from stereoviz.pursuit.coded import CodedPatches
from stereoviz.pursuit.energy import Energy
from stereoviz.records import Array
from stereoviz.sphere.patches import PatchPairs

# ‖∂φ/∂log α‖² and ‖∂φ/∂log β‖² of a unit atom, roughly; only the speed of the search depends on them.
_DERIVATIVE_NORMS = np.array([1.0, 0.45])


class Objective:
    """Scales are the dictionary's left rows and then its right rows, at the dictionary's own pitch."""

    def __init__(self, patches: PatchPairs, coded: CodedPatches, dictionary: Dictionary) -> None:
        table = atom_tables(dictionary, patches.size, patches.pitch)[0]
        self.scale_index, site = table.scale_and_site(np.array([coded.left_index, coded.right_index]))
        self.scale_index[1] += len(dictionary.left)
        self.start = np.vstack([dictionary.left, dictionary.right])
        self.zoom = dictionary.pitch / patches.pitch
        self._function = dictionary.function
        self._x, self._y = table.sites.x[site.ravel()], table.sites.y[site.ravel()]
        self._signals = np.array([patches.left, patches.right], np.float32)
        self._coefficients = np.array([coded.left.coefficient, coded.right.coefficient], float)
        essential = patches.right_frames @ patches.essential @ np.swapaxes(patches.left_frames, -1, -2)
        self._essential = np.swapaxes(coded.right.frame, -1, -2) @ essential[:, None] @ coded.left.frame
        self._weights = coded.weights

    def __call__(self, scales: Array) -> tuple[Energy[Array], Array]:
        """The terms of each patch pair, and the gradient of their mean total in log-scales."""
        scales, weights, scale_index = scales * self.zoom, self._weights, self.scale_index
        shapes = with_derivatives(self._function, scales[scale_index.ravel()], self._x, self._y).reshape(
            3, *scale_index.shape, -1
        )
        _, patches, atoms = scale_index.shape
        energy, gradient = np.full((4, patches), float(atoms)), np.zeros(scales.shape)
        terms.fidelity(
            self._signals, *shapes, self._coefficients, scale_index, weights.fidelity, energy[0], gradient
        )
        terms.epipolar(scales, self._essential, scale_index, weights.epipolar, energy[1], gradient)
        terms.coefficient(scales, self._coefficients, scale_index, weights.coefficient, energy[2], gradient)
        return Energy(*energy), gradient / patches

    @property
    def curvature(self) -> Array:
        """A guess at the second derivative along each log-scale; zero for a scale that no patch chose."""
        power = np.bincount(self.scale_index.ravel(), self._coefficients.ravel() ** 2, len(self.start))
        stiffness = 2 * self._weights.fidelity * _DERIVATIVE_NORMS + self._weights.coefficient / 2
        return power[:, None] * stiffness / self.scale_index.shape[1]
