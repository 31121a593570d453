import numpy as np
import pytest
from scipy.stats import binom

import stereoviz as sv
from benchmarks.pose_quality import error_deg
from benchmarks.scenes.samples import sample_pair
from stereoviz.pose.hypotheses import _binomial_tail
from tests.pose.scenes import poster_pair


@pytest.mark.parametrize("name", ["carpet", "passer-by"])
def test_the_largest_consensus_does_not_decide(shared_data, name):
    pair = sample_pair(f"hard/{name}")
    assert error_deg(sv.estimate_pose(pair), pair.pose) < 0.1


def test_one_plane_is_ambiguous_and_the_true_pose_is_a_candidate():
    pair = poster_pair()
    with pytest.raises(sv.NoPoseError, match="is ambiguous") as caught:
        sv.estimate_pose(pair, "sift")
    candidates = caught.value.candidates
    assert caught.value.reason == "ambiguous" and not any(each.confirmed for each in candidates)
    errors = sorted(error_deg(each, pair.true_pose) for each in candidates)
    assert errors[0] < 2 and errors[-1] > 10
    with pytest.warns(UserWarning, match="do not confirm"):
        sv.auto_mask(pair.with_pose(candidates[0]))


def test_a_small_shared_part_is_too_little_overlap(room):
    other = np.ascontiguousarray(room.right.image.colour[::-1, ::-1, ::-1].transpose(1, 0, 2))
    right = other.reshape(room.right.image.colour.shape).copy()
    right[90:170, 200:300] = room.right.image.colour[90:170, 200:300]
    with pytest.raises(sv.NoPoseError, match="too little overlap") as caught:
        sv.estimate_pose(sv.open_pair(room.left.image.colour, right), "sift")
    assert caught.value.candidates


@pytest.mark.parametrize(("successes", "trials", "chance"), [(3, 10, 0.01), (40, 4000, 0.006), (5, 5, 0.5)])
def test_the_binomial_tail_is_scipy_s(successes, trials, chance):
    assert _binomial_tail(successes, trials, chance) == pytest.approx(binom.sf(successes - 1, trials, chance))
