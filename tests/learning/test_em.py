from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from stereoviz import parallel
from stereoviz.api.inputs import open_pair
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.atoms.epipolar_distance import jacobian
from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import frame_from
from stereoviz.io.results.dictionary import read_run, run_fields, write_run
from stereoviz.learning.em import changed_patches_notice, continue_run, learn_steps
from stereoviz.learning.records import Run
from stereoviz.learning.sampler import PatchSampler
from stereoviz.learning.settings import LearnSettings
from stereoviz.pursuit.mvmp import mvmp
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.patches import PatchPairs

TRUE_SCALES = np.array([(6, 6), (12, 5), (10, 14), (22, 8), (24, 22)], float)
SMALL = LearnSettings(iterations=5, patches=20, held_out=20)


def learned(pair, settings, resume=None):
    run = replace(resume, settings=settings) if resume else Run(settings, Dictionary.paper())
    return reduce(Run.extended, learn_steps([pair], run.start, settings, resume), run)


def one_atom_patches(count, rng):
    """Atoms of the true scales at random pixels and orientations, with variance 0.1, plus noise."""
    rays, total = patch_rays(12, PAPER_PITCH), 2 * count
    angles = rng.integers(4, size=total) * np.pi / 4
    frames = frame_from(rng.choice(rays, total), np.stack([np.cos(angles), np.sin(angles), 0 * angles], -1))
    alpha, beta = rng.choice(TRUE_SCALES, total).T
    u, v = Atom(frames[..., 2], frames[..., 0], alpha, beta, alpha).coordinates_of(rays)
    signals = (2 - 4 * u**2) * np.exp(-(u**2) - v**2) * rng.choice([-1, 1], (total, 1))
    signals *= np.sqrt(0.1) / signals.std(axis=1, keepdims=True)
    left, right = (signals + rng.normal(0, 0.03, signals.shape)).astype(np.float32).reshape(2, count, -1)
    upright = np.tile(np.eye(3), (count, 1, 1))
    return PatchPairs.posed(left, right, upright, upright, Pose(np.eye(3), [-1, 0, 0]), PAPER_PITCH)


@pytest.mark.parametrize("seed", [0, 1])
def test_known_scales_are_recovered_from_a_start_a_quarter_off(seed):
    left, right = TRUE_SCALES * np.random.default_rng(seed).choice([0.75, 1.25], (2, 5, 2))
    run = Run(LearnSettings(rho=0, atoms=1, iterations=50, seed=seed), Dictionary(left, right))
    *_, last = continue_run(run, one_atom_patches)
    np.testing.assert_allclose([last.dictionary.left, last.dictionary.right], [TRUE_SCALES] * 2, rtol=0.05)


@pytest.mark.parametrize("name", ["hall", "stairs"])
def test_fifty_iterations_lower_the_held_out_energy_of_photographs(shared_data, name):
    folder = shared_data / name
    pair = open_pair(
        next(folder.glob("left.*")), next(folder.glob("right.*")), folder / "pose-estimated.json"
    )
    steps = learned(pair, LearnSettings()).steps
    assert len(steps) == 50
    assert steps[-1].held_out.total < 0.9 * steps[0].held_out_before.total
    assert all(step.energy.total <= step.energy_before.total for step in steps)


@pytest.mark.parametrize("placement", ["same-centre", "guided"])
def test_a_step_describes_its_batch(room, placement):
    settings = replace(SMALL, placement=placement, rows=200, iterations=2)
    first, step = learn_steps([room], Dictionary.paper(), settings)
    coded = mvmp(step.batch.patches, first.dictionary)
    assert (step.iteration, len(coded), step.held_out_before) == (2, 20, first.held_out)
    assert step.energy.total < step.energy_before.total == pytest.approx(coded.energy.total.mean(), rel=1e-4)
    assert step.spread.fidelity == pytest.approx(coded.energy.fidelity.std(), rel=0.3)
    scaled = step.dictionary.at_pitch(np.pi / 200)
    for scales, atoms, uses in zip(
        (scaled.left, scaled.right), (step.batch.left_after, step.batch.right_after), step.uses, strict=True
    ):
        assert uses.tolist() == [np.isclose(atoms.alpha, alpha).sum() for alpha in scales[:, 0]]
        assert uses.sum() == 60


def test_the_result_depends_on_the_seed_and_not_on_the_threads(room):
    results = []
    for threads, seed in [(1, 0), (5, 0), (2, 1)]:
        parallel.set_threads(threads)
        results.append(run_fields(learned(room, replace(SMALL, seed=seed))))
    assert results[0] == results[1]
    assert results[0]["left"] != results[2]["left"]


@pytest.mark.parametrize("estimate", [False, True])
def test_a_run_resumed_from_its_file_equals_an_unbroken_one(room, tmp_path, estimate):
    settings = replace(SMALL, estimate_variances=estimate, placement="guided")
    write_run(tmp_path / "part.json", learned(room, replace(settings, iterations=2)))
    resumed = learned(room, settings, read_run(tmp_path / "part.json"))
    assert run_fields(resumed) == run_fields(learned(room, settings))


def test_resuming_on_other_images_is_refused(room):
    with pytest.raises(InputError, match="other images"):
        learned(room.swapped(), SMALL, learned(room, replace(SMALL, iterations=1)))


def test_a_new_pose_mask_or_jpeg_decoder_does_not_strand_a_run(room):
    run = learned(room, replace(SMALL, iterations=1))
    valid = np.ones((64, 128), bool)
    valid[40:] = False
    noise = np.random.default_rng(0).integers(-2, 3, room.left.image.colour.shape)
    decoded = SphereImage((room.left.image.colour + noise).clip(0, 255).astype(np.uint8))
    for pair, changed in [
        (room, False),
        (
            room.with_pose(Pose(Rotation.from_rotvec([0, 0.01, 0]).as_matrix() @ room.pose.R, room.pose.t)),
            True,
        ),
        (replace(room, left=replace(room.left, image=decoded.masked(valid))), True),
    ]:
        step = next(learn_steps([pair], run.start, SMALL, run))
        assert step.iteration == 2 and run.extended(step).fingerprint is run.fingerprint
        assert bool(changed_patches_notice(run, step)) == changed


def test_a_run_stored_without_a_fingerprint_continues_with_a_notice(room):
    run = replace(learned(room, replace(SMALL, iterations=1)), fingerprint=None)
    step = next(learn_steps([room.swapped()], run.start, SMALL, run))
    assert "images, poses" in changed_patches_notice(run, step)
    assert run.extended(step).fingerprint is None


def test_estimated_variances_are_what_a_first_pursuit_leaves(room):
    found = learned(room, replace(SMALL, iterations=1, estimate_variances=True, rho=3)).steps[0].variances
    coded = mvmp(
        PatchSampler([room], "same-centre", PAPER_PITCH).draw(800, np.random.default_rng(9)),
        Dictionary.paper(),
    )
    mismatch = coded.right.coefficient - coded.left.coefficient * np.sqrt(jacobian(coded.left, coded.right))
    expected = [
        np.mean(np.square([coded.left_residual, coded.right_residual])),
        coded.W.mean(),
        np.mean(mismatch**2),
    ]
    np.testing.assert_allclose([found.image, found.epipolar, found.coefficient], expected, rtol=0.2)


def test_cameras_that_only_turned_have_no_epipolar_term(room):
    pair = room.with_pose(Pose(room.pose.R, [0, 0, 0]))
    last = learned(pair, replace(SMALL, estimate_variances=True)).steps[-1]
    assert last.energy.epipolar == 0 < last.energy.coefficient


@pytest.mark.parametrize(
    "wrong",
    [
        {"rho": -1},
        {"rho": np.nan},
        {"iterations": 0},
        {"iterations": 2.5},
        {"seed": -1},
        {"patch_size": 99},
        {"rows": 8},
    ],
)
def test_a_wrong_setting_is_refused_with_its_range(wrong):
    with pytest.raises(InputError, match=r"from \d+ to \d+"):
        LearnSettings(**wrong)
