"""What the pursuit returns for a batch of patch pairs."""

from dataclasses import dataclass

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.epipolar_distance import jacobian
from stereoviz.geometry.rays import dot
from stereoviz.pursuit.energy import Energy, Weights
from stereoviz.records import Array, Rows


@dataclass(frozen=True, eq=False)
class CodedPatches(Rows):
    """The atom pairs that MVMP chose in n patch pairs, in the order of choice. It indexes by patch pair.

    Attributes
    ----------
    left, right : Atom, shape (n, atoms)
        ``left.ray`` has shape (n, atoms, 3), in the left camera's frame; ``left.coefficient`` is a.
    W : ndarray, shape (n, atoms)
        The epipolar distance of each atom pair, in radians²; zero without a translation.
    left_index, right_index : ndarray of int, shape (n, atoms)
        Each atom's number in its dictionary: (scale · size² + pixel) · orientations + orientation.
    left_residual, right_residual : ndarray, shape (n, size²)
        What the atoms leave of the whitened patches.
    weights : record
        The factors of the ``fidelity``, ``epipolar`` and ``coefficient`` terms.
    energy : Energy
        The terms of each patch pair, of shape (n,).

    Examples
    --------
    >>> coded = sv.mvmp(sv.sample_patches(sv.open_pair("left.jpg", "right.jpg", "pose.json"), count=10))
    >>> coded.left.ray.shape, coded.energy.total.shape
    ((10, 3, 3), (10,))
    """

    left: Atom
    right: Atom
    W: Array
    left_index: Array
    right_index: Array
    left_residual: Array
    right_residual: Array
    weights: Weights

    @property
    def energy(self) -> Energy[Array]:
        """The terms of each patch pair."""
        left, right = self.left_residual.astype(float), self.right_residual.astype(float)
        mismatch = self.right.coefficient - self.left.coefficient * np.sqrt(jacobian(self.left, self.right))
        return Energy(
            self.weights.fidelity * (dot(left, left) + dot(right, right)),
            self.weights.epipolar * self.W.sum(axis=1),
            self.weights.coefficient * dot(mismatch, mismatch),
            np.full(len(self), float(self.W.shape[1])),
        )
