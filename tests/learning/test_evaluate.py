from dataclasses import replace

import numpy as np
import pytest

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.epipolar_distance import epipolar_distance
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.pose import Pose
from stereoviz.learning.evaluation.curves import THRESHOLDS, CurveSettings, at_threshold
from stereoviz.learning.evaluation.evaluate import curves_steps, patches_steps
from stereoviz.progress import finish
from stereoviz.pursuit.mvmp import mvmp
from stereoviz.sphere.ground_truth import ground_truth_error
from stereoviz.sphere.pair import StereoPair, View

SMALL = CurveSettings(patches=21, patch_size=12, atoms=4)
PAPER = {"paper": Dictionary.paper()}


def test_curves_equal_those_counted_from_mvmp_without_stereo_terms(room):
    curves = finish(curves_steps([room, room], PAPER, SMALL))
    patches = finish(patches_steps([room, room], SMALL))
    assert sorted(np.bincount(patches.source)) == [10, 11]
    coded = mvmp(patches, Dictionary.paper(), atoms=4, rho=0)
    left, right = coded.left[:, :, None], coded.right[:, None, :]
    close = (epipolar_distance(left, right, room.pose) / 2)[..., None] <= THRESHOLDS
    true = ground_truth_error(room, left.ray, right.ray) <= 2 * np.pi / 128
    np.testing.assert_array_equal(curves.found[0], close.sum(axis=(1, 2)))
    np.testing.assert_array_equal(curves.true[0], (close & true[..., None]).sum(axis=(1, 2)))
    assert 0 < curves.true.sum() < curves.found.sum()
    left_over = np.square([coded.left_residual, coded.right_residual]).sum(axis=(0, 2))
    np.testing.assert_allclose(curves.energy[0, :, -1], left_over / (2 * 144 * 0.1), rtol=1e-3)
    assert at_threshold(THRESHOLDS) == pytest.approx(1e-4)


def test_unusable_pairs_pass_their_patches_on(room):
    blank = View.from_panorama(np.full((128, 256, 3), 90, np.uint8))
    unusable = [StereoPair(blank, blank, room.pose), room.with_pose(Pose(np.eye(3), np.zeros(3)))]
    records = list(curves_steps([*unusable, replace(room, true_pose=None)], PAPER, SMALL))
    assert sum(record.warning is not None for record in records) == 2
    assert records[-1].value.found.shape == (1, 21, len(THRESHOLDS))
    assert records[-1].value.true is None
    with pytest.raises(NoAnswerError, match="texture"):
        finish(curves_steps(unusable[:1], PAPER, SMALL))


@pytest.mark.parametrize("wrong", [{"patch_size": 13}, {"patch_size": 50}, {"patches": 1}, {"atoms": 0}])
def test_bad_settings_are_refused_with_their_range(wrong):
    with pytest.raises(InputError, match=r"from \d+ to \d+"):
        CurveSettings(**wrong)
