from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import stereoviz as sv
from stereoviz.api.pursuit import whitened_steps
from stereoviz.progress import finish
from stereoviz.pursuit.approximate import LOW_FREQUENCIES, sequence_steps
from stereoviz.sphere.ground_truth import ground_truth_error
from stereoviz.sphere.pair import View

ROWS = 96


@pytest.fixture(scope="module")
def sequence(room):
    return finish(sequence_steps(finish(whitened_steps(room, ROWS)), sv.Dictionary.default(), 16, 1.0))


def error(rebuilt, view):
    return np.sqrt(np.mean((rebuilt - view.image.level(ROWS).grey)[10:-10] ** 2))


def test_atoms_lead_from_a_blurred_photograph_to_a_sharp_one(room, sequence):
    stages = [sequence.approximation(count) for count in (0, 100, 1000, None)]
    grey = room.left.image.level(ROWS).grey
    blurred = gaussian_filter(grey, 1 / (np.sqrt(2) * np.pi * LOW_FREQUENCIES), mode=("reflect", "wrap"))
    assert np.abs(stages[0].left - blurred).max() < 0.01
    for side in ("left", "right"):
        errors = [error(getattr(stage, side), getattr(room, side)) for stage in stages]
        assert errors == sorted(errors, reverse=True) and errors[-1] < 0.4 * errors[0]
    captured = [stage.energy_captured for stage in stages]
    assert captured == sorted(captured) and captured[0] == 0 and captured[-1] < 1
    assert [stage.atom_pairs for stage in stages] == [0, 100, 1000, 16 * len(sequence.coded)]


def test_cutting_and_blending_lose_no_more_than_interpolation_does(sequence):
    patches = sequence.whitened.patches
    for view, uncoded in zip(sequence.whitened.views, (patches.left, patches.right), strict=True):
        assert view.rebuilt(uncoded)[1] < 0.04 * view.energy


def test_the_order_is_that_of_a_greedy_choice_among_all_patches(sequence):
    coded, (left, right) = sequence.coded, sequence.whitened.views
    removed = (left.gains[:, None] * coded.left.coefficient) ** 2
    removed += (right.gains[:, None] * coded.right.coefficient) ** 2
    taken, patches = np.zeros(len(coded), int), np.arange(len(coded))
    for flat in sequence.order[:300]:
        best = removed[patches, taken].argmax()
        assert divmod(flat, 16) == (best, taken[best])
        taken[best] += 1


def test_the_first_atom_pairs_show_the_same_things(room, sequence):
    left, right = sequence.atoms(slice(30))
    assert np.median(ground_truth_error(room, left.ray, right.ray)) < 1.5 * np.pi / ROWS


def test_a_mask_is_nan_and_its_outline_is_not_drawn(room):
    valid = np.ones((ROWS, 2 * ROWS), bool)
    valid[:, :70] = False
    masked = replace(room, right=replace(room.right, image=room.right.image.masked(valid)))
    rebuilt = sv.approximate(masked, atoms=12, rows=ROWS)
    assert np.isnan(rebuilt.right[:, :70]).all() and np.isfinite(rebuilt.left).all()
    beside = (rebuilt.right - room.right.image.level(ROWS).grey)[20:-20, 71:75]
    assert np.sqrt(np.mean(beside**2)) < 0.04


def test_bad_input_is_refused(room):
    for wrong in ({"atoms": 0}, {"rows": 10**5}, {"rho": -1}, {"dictionary": "absent"}):
        with pytest.raises(sv.InputError):
            sv.approximate(room, **wrong)
    blank = View.from_panorama(np.full((64, 128, 3), 90, np.uint8))
    with pytest.raises(sv.NoAnswerError, match="blank"):
        finish(whitened_steps(sv.StereoPair(blank, blank, sv.Pose(np.eye(3), [0, 0, 0])), 32))
