import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.rays import fibonacci_rays, lonlat_from_ray, random_rays
from stereoviz.gui.canvas.thinning import Thinning

RNG = np.random.default_rng(0)
ATOMS = Atom.at(*lonlat_from_ray(random_rays(RNG, 20_000)), 0, 60, 50)
STRENGTH = RNG.random(len(ATOMS))


def test_a_few_hundred_strong_marks_cover_the_sphere():
    rows = Thinning.of(ATOMS, STRENGTH).rows(0.1)
    assert 200 < len(rows) < 900
    assert np.median(STRENGTH[rows]) > 0.95
    assert np.arccos((fibonacci_rays(500) @ ATOMS.ray[rows].T).max(axis=1)).max() < 0.3


def test_zooming_in_only_adds_marks_and_ends_with_all():
    thinning = Thinning.of(ATOMS, STRENGTH)
    assert set(thinning.rows(0.1)) < set(thinning.rows(0.05))
    assert len(thinning.rows(0.004)) == len(ATOMS)


def test_new_marks_leave_the_rest_of_the_sphere_alone():
    north = np.flatnonzero(ATOMS.ray[:, 1] < 0)
    early = north[Thinning.of(ATOMS[north], STRENGTH[north]).rows(0.1)]
    late = Thinning.of(ATOMS, STRENGTH).rows(0.1)
    assert set(early[ATOMS.ray[early, 1] < -0.3]) == set(late[ATOMS.ray[late, 1] < -0.3])
