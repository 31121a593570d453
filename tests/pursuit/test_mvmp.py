import re
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stereoviz as sv
from stereoviz import parallel
from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.atoms.epipolar_distance import FLIP_BELOW, NODE_WEIGHTS, distance_in_frames, jacobian, nodes
from stereoviz.atoms.functions import register_function
from stereoviz.atoms.table import atom_tables
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import random_rays, upright_frame
from stereoviz.pursuit.correlator import Correlator
from stereoviz.pursuit.energy import Variances, Weights
from stereoviz.pursuit.mvmp import Pursuit, mvmp
from stereoviz.sphere.patches import PatchPairs

DICTIONARY = Dictionary([[30, 12], [14, 25], [38, 36]], [[20, 9], [33, 30]])


def random_patches(seed, count, baseline=1.0):
    rng = np.random.default_rng(seed)
    pose = Pose(Rotation.from_rotvec(rng.normal(size=3)).as_matrix(), baseline * rng.normal(size=3))
    frames = upright_frame(random_rays(rng, count))
    nudged = pose.R @ frames @ Rotation.from_rotvec(rng.normal(0, 0.03, (count, 3))).as_matrix()
    left, right = rng.normal(0, 0.3, (2, count, 25)).astype(np.float32)
    return PatchPairs.posed(left, right, frames, nudged, pose, PAPER_PITCH)


@pytest.mark.parametrize("expected", [0, 10_000], ids=["products", "gram"])
@pytest.mark.parametrize(("rho", "baseline"), [(0, 1), (0.3, 1), (1, 1), (5, 1), (100, 1), (2, 0)])
def test_every_step_is_as_good_as_brute_force(rho, baseline, expected):
    patches = random_patches(int(10 * rho) + expected, 8, baseline)
    patches.left[:2] = patches.right[1:3] = 0
    weights = Weights.of(rho, Variances(), PAPER_PITCH)
    pursuit = Pursuit(DICTIONARY, 5, PAPER_PITCH, 4, expected)
    coded, (phi, psi) = pursuit.code(patches, weights), pursuit.tables
    lefts, rights = phi.atoms(np.arange(len(phi))[:, None]), psi.atoms(np.arange(len(psi))[None])
    for row in range(len(patches)):
        W = distance_in_frames(lefts, rights, patches.essential[row], patches.rotation[row])
        left, right = patches.left[row].astype(float), patches.right[row].astype(float)
        energy = weights.fidelity * (left @ left + right @ right)
        for i, j in zip(coded.left_index[row], coded.right_index[row], strict=True):
            a, b = (phi.waveforms @ left)[:, None], psi.waveforms @ right
            change = weights.epipolar * W - weights.fidelity * (a**2 + b**2)
            change += weights.coefficient * (b - a * np.sqrt(jacobian(lefts, rights))) ** 2
            assert change[i, j] == pytest.approx(change.min(), abs=1e-4)
            energy += change[i, j] + 1
            left, right = left - a[i] * phi.waveforms[i], right - b[j] * psi.waveforms[j]
        assert coded.energy.total[row] == pytest.approx(energy, rel=1e-4)


def test_a_registered_function_codes_its_own_atoms_in_one_step():
    register_function("blob", lambda u, v: np.exp(-u * u - v * v))
    dictionary, patches = Dictionary([[30, 12]], [[30, 12]], function="blob"), random_patches(0, 1)
    sites = atom_tables(dictionary, 5, PAPER_PITCH)[0].sites
    patches.left[0] = np.exp(-((30 * sites.x[41]) ** 2) - (12 * sites.y[41]) ** 2)
    coded = mvmp(patches, dictionary, atoms=1, rho=0)
    assert coded.left_index[0, 0] == 41
    assert np.abs(coded.left_residual).max() < 1e-5


def test_an_empty_batch_gives_no_pairs():
    assert mvmp(random_patches(0, 1)[:0], DICTIONARY).W.shape == (0, 3)


def test_the_thread_count_does_not_change_the_result():
    patches, energies = random_patches(1, 700), []
    for threads in (1, 5, 2):
        parallel.set_threads(threads)
        energies.append(mvmp(patches, DICTIONARY).energy.total)
    assert (np.array(energies) == energies[0]).all()


@pytest.mark.parametrize("size", [5, 12])
def test_folded_tables_and_products_equal_the_plain_ones(size):
    table = atom_tables(DICTIONARY, size, PAPER_PITCH)[0]
    u, v = (
        table.scales[:, axis, None, None] * part for axis, part in enumerate((table.sites.x, table.sites.y))
    )
    plain = ((2 - 4 * u**2) * np.exp(-(u**2) - v**2)).reshape(len(table), -1)
    plain /= np.linalg.norm(plain, axis=1, keepdims=True)
    patches = np.random.default_rng(0).normal(size=(150, size * size)).astype(np.float32)
    np.testing.assert_allclose(table.waveforms, plain, atol=1e-5)
    np.testing.assert_allclose(Correlator(table).correlate(patches), patches @ plain.T, atol=1e-4)


def test_the_manuals_listing_chooses_the_same_atoms_in_real_patches(shared_data):
    manual = (Path(__file__).parents[2] / "docs" / "method.md").read_text("utf-8")
    listing = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], listing)
    folder = shared_data / "hall"
    pair = sv.open_pair(folder / "left.png", folder / "right.png", folder / "pose-estimated.json")
    patches, dictionary = sv.sample_patches(pair, count=3), Dictionary.paper()
    coded, (phi, psi) = sv.mvmp(patches, dictionary, rho=3), atom_tables(dictionary, 12, PAPER_PITCH)
    lefts, rights = phi.atoms(np.arange(len(phi))), psi.atoms(np.arange(len(psi)))
    for row, patch in enumerate(patches):
        left_nodes, right_nodes = nodes(lefts) @ patch.essential.T, nodes(rights)
        # Each (l · r)² is the inner product of two outer products.
        ours, *theirs = (
            np.einsum("k,nki,nkj->nkij", np.sqrt(2 * NODE_WEIGHTS), each, each).reshape(len(each), -1)
            for each in (left_nodes, right_nodes, right_nodes[:, ::-1])
        )
        as_is, flipped = (ours @ each.T for each in theirs)
        W = np.where(lefts.across @ patch.rotation.T @ rights.across.T < FLIP_BELOW, flipped, as_is)
        J = jacobian(lefts[:, None], rights[None])
        chosen, left, _ = listing["mvmp"](patch.left, patch.right, phi.waveforms, psi.waveforms, W, J, rho=3)
        assert chosen == list(zip(coded.left_index[row], coded.right_index[row], strict=True))
        np.testing.assert_allclose(coded.left_residual[row], left, atol=1e-5)
