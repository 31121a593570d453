import json

import numpy as np
import pytest

import stereoviz as sv
from stereoviz.sphere.pair import View

SMALL = {"iterations": 3, "patches": 10}


def test_learn_yields_a_record_for_each_iteration_and_keeps_its_file(room, tmp_path):
    path = tmp_path / "dictionary.json"
    whole = list(sv.learn([room], rho=2, seed=4, init="random", **SMALL))
    assert [step.iteration for step in whole] == [1, 2, 3]
    for step in sv.learn([room], rho=2, seed=4, init="random", output=path, **SMALL):
        if step.iteration == 2:
            break
    assert len(json.loads(path.read_text())["history"]) == 2
    (last,) = sv.learn(room, rho=2, seed=4, output=path, resume=True, **SMALL)
    assert np.array_equal(last.dictionary.left, whole[-1].dictionary.left)
    assert last.energy.total == whole[-1].energy.total


def test_sample_patches_gives_exactly_the_count_and_estimates_a_missing_pose(room):
    patches = sv.sample_patches([room.with_pose(None)], count=333, placement="same-centre", seed=0)
    assert patches.left.shape == patches.right.shape == (333, 144)
    np.testing.assert_allclose(patches.right_frames, room.pose.R @ patches.left_frames, atol=0.02)


@pytest.mark.parametrize("posed", [True, False])
def test_blank_pairs_are_left_out_with_a_warning_and_alone_have_no_answer(room, posed):
    view = View.from_panorama(np.zeros((128, 256, 3), np.uint8))
    blank = sv.StereoPair(view, view, room.pose if posed else None)
    with pytest.warns(UserWarning, match="Image pair 1 is left out"):
        assert len(sv.sample_patches([room, blank], count=20)) == 20
    with pytest.raises(sv.NoAnswerError):
        next(sv.learn([blank]))


def test_an_inverted_pose_is_not_learned_from_in_silence(room):
    with pytest.warns(UserWarning, match="inverse"):
        next(sv.learn([room.with_pose(room.pose.inverse())], **SMALL))


def test_bad_arguments_are_refused_before_any_work(room):
    for call in (
        lambda: sv.learn([]),
        lambda: sv.learn([room], placement="nearby"),
        lambda: sv.learn([room], resume=True),
        lambda: sv.sample_patches([room], count=10**9),
        lambda: sv.sample_patches(["left.png", "right.png"]),
    ):
        with pytest.raises(sv.InputError):
            call()
