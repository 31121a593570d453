import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.epipolar_distance import epipolar_distance, facing, jacobian, transform
from stereoviz.atoms.functions import PAPER_FUNCTION, function_named
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import dot, fibonacci_rays


@pytest.mark.parametrize(
    ("left", "right", "turn", "W", "root_j"),
    [
        ((0, 0, 0, 10, 5), (-0.1, 0, 0, 10, 5), 0, 1.0710e-6, 1),
        ((0, 0, 0, 10, 5), (-0.1, 0.05, 0, 10, 5), 0, 4.9918e-3, 1),
        ((0, 0, 0, 10, 5), (-0.1, 0, 0, 20, 10), 0, 9.5882e-3, 0.5),
        ((0, 0, 0.05, 10, 5), (-0.1, 0, np.pi - 0.05, 10, 5), 0, 9.1561e-6, 1),
        ((0.3, 0.4, 1, 12, 6), (0.9, 0.42, 1.1, 9, 7), 0.7, 1.3691e-3, 1.0690),
    ],
)
def test_distance_matches_known_values_a_dense_sum_and_its_reverse(left, right, turn, W, root_j):
    left, right = Atom.at(*left), Atom.at(*right)
    pose = Pose(Rotation.from_rotvec([0, turn, 0]).as_matrix(), [-1, 0, 0])
    u, v = np.mgrid[-1.5:1.5:81j, -5:5:81j].reshape(2, -1)
    rays = left.rays_at(u, v)
    misses = dot(transform(left, facing(left, right, pose.R), rays), rays @ pose.essential.T)
    found = epipolar_distance(left, right, pose)
    assert found == pytest.approx(W, rel=0.01)
    assert found == pytest.approx(2 * np.average(misses**2, weights=np.exp(-12 * u**2 - v**2)), rel=0.01)
    assert found == pytest.approx(epipolar_distance(right, left, pose.inverse()))
    assert np.sqrt(jacobian(left, right)) == pytest.approx(root_j, rel=1e-3)


def test_warping_an_image_scales_its_coefficient_by_root_j():
    left, right = Atom.at(0.2, 0.1, 0.4, 12, 8), Atom.at(-0.5, 0.7, 1.0, 24, 16)
    rays = fibonacci_rays(100_000)

    def coefficient(atom, seen):
        waveform = function_named(PAPER_FUNCTION)(*atom.coordinates_of(rays))
        return np.cos(25 * (seen - left.ray) @ left.across + 0.3) @ waveform / np.linalg.norm(waveform)

    a, b = coefficient(left, rays), coefficient(right, transform(right, left, rays))
    assert b / a == pytest.approx(np.sqrt(jacobian(left, right)), rel=0.02)
