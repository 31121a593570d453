"""The residuals of a batch of patches and their correlations with every atom, as a pursuit goes on."""

import numpy as np

from stereoviz.kernels import kernel
from stereoviz.pursuit.correlator import Correlator
from stereoviz.records import Array


class Residuals:
    """With a Gram matrix, correlations are updated by its rows; without, by another product."""

    def __init__(self, patches: Array, correlator: Correlator, gram: Array | None = None) -> None:
        self.values = np.array(patches, np.float32, order="C")
        self._correlator = correlator
        self._gram = gram
        self._correlations = correlator.correlate(self.values)
        self._removed: tuple[Array, Array] | None = None

    def correlations(self) -> Array:
        """(patches, atoms). They are brought up to date only here, as the last step needs none."""
        if self._removed is not None:
            if self._gram is None:
                self._correlator.correlate(self.values, self._correlations)
            else:
                _subtract_rows(self._correlations, self._gram, *self._removed)
            self._removed = None
        return self._correlations

    def remove(self, index: Array) -> Array:
        """Subtract one atom from each patch (28), and return the coefficients (29)."""
        coefficients = self.correlations()[np.arange(len(index)), index]
        _subtract_rows(self.values, self._correlator.waveforms, index, coefficients)
        self._removed = index, coefficients
        return coefficients


@kernel
def _subtract_rows(target: Array, table: Array, index: Array, factors: Array) -> None:
    for row in range(len(target)):
        values, source, factor = target[row], table[index[row]], factors[row]
        for column in range(len(values)):
            values[column] -= factor * source[column]
