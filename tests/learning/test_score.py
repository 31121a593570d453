from dataclasses import replace

import numpy as np
import pytest

import stereoviz as sv
from stereoviz.atoms.dictionary import PAPER_PITCH
from stereoviz.learning.evaluation.reference import reference_steps
from stereoviz.learning.evaluation.score import Score, verdict
from stereoviz.learning.evaluation.scorer import count_correct, scorer_steps
from stereoviz.progress import finish
from stereoviz.sphere.pair import View


def scorer_of(*pairs):
    return finish(scorer_steps(pairs, PAPER_PITCH, 15, 0))


def test_the_depth_map_judges_as_ground_truth_does(room):
    scorer, dictionary = scorer_of(replace(room, true_pose=None)), sv.Dictionary.default()
    estimated = scorer.score(dictionary)
    exact = replace(scorer, references=(finish(reference_steps(room, 128)),)).score(dictionary)
    assert (estimated.reference, exact.reference) == ("the depth map", "ground truth")
    assert 0.75 * exact.correspondences < estimated.correspondences < 1.05 * exact.correspondences
    unrelated = replace(scorer.patches, right=np.roll(scorer.patches.right, 1, axis=0))
    assert replace(scorer, patches=unrelated).score(dictionary).correspondences < 0.2 * exact.correspondences


@pytest.mark.parametrize(
    ("lon", "lat", "zeta", "correct"), [(0, 0, 0, 1), (0.1, 0, 0, 0), (0, 0.03, 0, 0), (0, 0, np.pi / 4, 0)]
)
def test_with_no_translation_only_the_same_atom_is_correct(room, lon, lat, zeta, correct):
    pose = sv.Pose(room.pose.R, [0, 0, 0])
    reference = finish(reference_steps(sv.StereoPair(room.left, room.left, pose), 128))
    left, right = sv.Atom.at([[0]], 0, 0, 15, 8), sv.Atom.at([[lon]], lat, zeta, 15, 8).rotated(pose.R)
    assert reference.kind == "the rotation"
    assert count_correct(left, right, pose, reference, PAPER_PITCH).tolist() == [correct]


def test_blank_image_pairs_are_left_out_and_alone_cannot_be_scored(room):
    view = View.from_panorama(np.zeros((64, 128, 3), np.uint8))
    blank = sv.StereoPair(view, view, sv.Pose(np.eye(3), [0, 0, 0]))
    assert len(scorer_of(blank, room).references) == 1
    with pytest.raises(sv.NoAnswerError, match="cannot be scored"):
        scorer_of(blank)


def test_the_verdict_admits_a_loss_and_claims_nothing_from_noise():
    counts = np.tile([2, 4], 50)
    learned, half, double, noisy = (
        Score(0.5, each, "ground truth")
        for each in (counts, counts // 2, 2 * counts, np.tile([5, 0], 50) + (np.arange(100) < 40))
    )
    assert verdict(learned, half, double) == (
        "Learning helped: 3.00 correct correspondences per held-out patch, judged by ground truth, which is "
        "100% more than at the start, but 50% fewer than with the dictionary in use (default)."
    )
    assert verdict(learned, double, None).startswith("Learning did harm")
    assert verdict(learned, noisy, noisy).count("about as many") == 2


def test_the_tuned_preset_beats_its_start_and_is_scored_only_on_request(room, tmp_path):
    path = tmp_path / "run.json"
    *_, last = sv.learn(room, preset="tuned", iterations=9, patches=30, output=path)
    assert last.score is None and last.batch.coded.W.shape == (30, 12)
    (last,) = sv.learn(room, preset="tuned", iterations=10, patches=30, output=path, resume=True, score=True)
    assert last.verdict.startswith(f"Learning helped: {last.score.correspondences:.2f}")
    assert next(sv.learn(room, preset="tuned", atoms=2)).batch.coded.W.shape == (50, 2)
    with pytest.raises(sv.InputError, match="paper, tuned"):
        sv.learn(room, preset="best")
