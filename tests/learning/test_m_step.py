from dataclasses import replace

import numpy as np
import pytest

from stereoviz.atoms.dictionary import SCALE_RANGE, Dictionary
from stereoviz.atoms.epipolar_distance import epipolar_distance
from stereoviz.atoms.functions import register_function
from stereoviz.learning.m_step import minimise_energy
from stereoviz.learning.objective import Objective
from stereoviz.learning.sampler import PatchSampler
from stereoviz.pursuit.energy import Weights
from stereoviz.pursuit.mvmp import mvmp

register_function("test-wave", lambda u, v: np.cos(2 * u) * np.exp(-np.minimum(u * u + v * v, 40)))


def batch(room, dictionary, rho=1.0, rows=128, seed=0, count=30):
    patches = PatchSampler([room], "same-centre", np.pi / rows).draw(count, np.random.default_rng(seed))
    return patches, mvmp(patches, dictionary, 3, rho)


@pytest.mark.parametrize("function", ["ridge", "test-wave"])
@pytest.mark.parametrize("rows", [128, 200])
@pytest.mark.parametrize("weights", [Weights(10, 0, 0), Weights(0, 200, 0), Weights(0, 0, 10)])
def test_each_terms_gradient_matches_finite_differences(room, function, rows, weights):
    dictionary = replace(Dictionary.paper(), function=function)
    patches, coded = batch(room, dictionary, rows=rows)
    objective = Objective(patches, replace(coded, weights=weights), dictionary)
    scales = objective.start * np.random.default_rng(1).uniform(0.6, 1.6, objective.start.shape)
    step = 3e-3
    nudges = np.exp(step * np.eye(scales.size)).reshape(-1, *scales.shape)
    differences = [(objective(scales * n)[0].total - objective(scales / n)[0].total).mean() for n in nudges]
    gradient = objective(scales)[1].ravel()
    assert np.abs(gradient).max() > 0.01
    np.testing.assert_allclose(
        gradient, np.array(differences) / (2 * step), atol=1e-3 * np.abs(gradient).max()
    )


def test_the_objective_starts_at_the_pursuits_energy_and_follows_w(room):
    patches, coded = batch(room, Dictionary.paper(), rho=2.0, rows=200)
    objective = Objective(patches, coded, Dictionary.paper())
    for name, term in vars(objective(objective.start)[0]).items():
        np.testing.assert_allclose(term, getattr(coded.energy, name), rtol=1e-4, err_msg=name)
    moved = objective.start * [0.5, 1.5]
    left, right = (
        replace(atom, alpha=0.5 * atom.alpha, beta=1.5 * atom.beta) for atom in (coded.left, coded.right)
    )
    expected = coded.weights.epipolar * epipolar_distance(left, right, room.pose).sum(axis=1)
    np.testing.assert_allclose(objective(moved)[0].epipolar, expected, rtol=1e-6)


@pytest.mark.parametrize(("seed", "rho"), [(0, 0.0), (1, 1.0), (2, 5.0), (3, 20.0)])
def test_an_m_step_lowers_the_energy_to_a_minimum(room, seed, rho):
    dictionary = Dictionary.random(seed)
    objective = Objective(*batch(room, dictionary, rho, seed=seed), dictionary)
    before, after = minimise_energy(objective, dictionary.pitch)
    assert objective(after.scales)[0].total.mean() == after.total < before.total
    nearby = after.scales * np.random.default_rng(0).uniform(0.95, 1.05, (20, *after.scales.shape))
    assert min(objective(scales)[0].total.mean() for scales in nearby) > after.total - 0.02


def test_an_unused_scale_stays_as_it_is(room):
    objective = Objective(*batch(room, Dictionary.paper(), count=1), Dictionary.paper())
    used = np.isin(np.arange(10), objective.scale_index)
    moved = (minimise_energy(objective, Dictionary.paper().pitch)[1].scales != objective.start).any(axis=1)
    assert not used.all()
    assert (moved == used).all()


def test_scales_stop_at_their_limit_and_can_leave_it(room):
    patches, _ = batch(room, Dictionary.paper())
    spikes = 3 * np.eye(144, dtype=np.float32)[40 : 40 + len(patches)]

    def learned(signals, start):
        dictionary = Dictionary([[start, start]], [[start, start]])
        objective = Objective(signals, mvmp(signals, dictionary, 1, 0.0), dictionary)
        return minimise_energy(objective, dictionary.pitch)[1].scales

    assert learned(replace(patches, left=spikes, right=spikes), 35.0).max() == SCALE_RANGE[1]
    assert learned(patches, SCALE_RANGE[1]).min() < 0.9 * SCALE_RANGE[1]
