import numpy as np
import pytest

from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.atoms.functions import register_function
from stereoviz.atoms.table import atom_tables
from stereoviz.pursuit.mp import matching_pursuit

register_function("sheared", lambda u, v: np.cos(3 * u + v) * np.exp(-np.minimum(u * u + v * v, 40)))


@pytest.mark.parametrize(
    ("size", "scales", "orientations", "function"),
    [(40, 1, 4, "ridge"), (14, 5, 4, "ridge"), (10, 3, 3, "ridge"), (12, 2, 4, "sheared")],
)
def test_it_chooses_the_atoms_of_a_plain_pursuit(size, scales, orientations, function):
    rows = Dictionary.paper().left[:scales]
    table = atom_tables(Dictionary(rows, rows, PAPER_PITCH, orientations, function), size, PAPER_PITCH)[0]
    patches = np.random.default_rng(0).standard_normal((6, size * size), np.float32)
    found = matching_pursuit(patches, rows, PAPER_PITCH, orientations, function, 10)
    for step in range(10):
        correlations = patches @ table.waveforms.T
        index = np.abs(correlations).argmax(axis=1)
        plain, ours = table.atoms(index, correlations[np.arange(6), index]), found[:, step]
        patches = patches - plain.coefficient[:, None] * table.waveforms[index]
        np.testing.assert_allclose(ours.ray, plain.ray, atol=1e-12)
        np.testing.assert_allclose(np.abs((ours.across * plain.across).sum(axis=1)), 1)
        np.testing.assert_array_equal([ours.alpha, ours.beta], [plain.alpha, plain.beta])
        np.testing.assert_allclose(ours.coefficient, plain.coefficient, rtol=1e-4)
