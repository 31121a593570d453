import numpy as np

from stereoviz.atoms.dictionary import DEFAULT_FILE, Dictionary
from stereoviz.io.results.dictionary import read_dictionary
from stereoviz.learning.evaluation.curves import CurveSettings, at_threshold
from stereoviz.learning.evaluation.evaluate import curves_steps
from stereoviz.progress import finish


def test_the_shipped_file_is_an_ordinary_dictionary_file():
    read, default = read_dictionary(DEFAULT_FILE), Dictionary.default()
    np.testing.assert_array_equal([read.left, read.right], [default.left, default.right])
    assert read.pitch == default.pitch


def test_it_pairs_more_atoms_than_the_papers_start_and_leaves_less_energy(room):
    dictionaries = {"start": Dictionary.paper(), "default": Dictionary.default()}
    curves = finish(curves_steps([room], dictionaries, CurveSettings(patches=150, patch_size=28)))
    close, energy = at_threshold(curves.found).mean(axis=1), curves.energy[..., -1].mean(axis=1)
    assert close[1] > 1.25 * close[0]
    assert energy[1] < energy[0]
