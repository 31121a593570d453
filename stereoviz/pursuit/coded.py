"""What the pursuit returns for a batch of patch pairs."""

from dataclasses import dataclass

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.distance import jacobian
from stereoviz.geometry.rays import dot
from stereoviz.pursuit.energy import Energy, Weights
from stereoviz.records import Array, Rows


@dataclass(frozen=True, eq=False)
class CodedPatches(Rows):
    """The chosen pairs, (patches, atoms), with the atoms in their cameras' axes.

    The indices number atoms as `AtomTable` does. `W` is zero where the cameras did not move.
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
