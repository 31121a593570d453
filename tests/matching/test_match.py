import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from benchmarks.scenes.samples import sample_pair
from stereoviz import parallel
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.epipolar_distance import epipolar_distance
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.cameras import pixel_rays
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, dot, lonlat_from_ray, unit
from stereoviz.matching import match as match_module
from stereoviz.matching.match import ATOMS_PER_PATCH, match_steps, patches_of
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import finish
from stereoviz.pursuit.mvmp import mvmp
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error, range_along
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.synthetic.pairs import room_pair


def match(pair, rows=256, **settings):
    return finish(match_steps(pair, Dictionary.default(), MatchSettings(rows=rows, **settings)))


def errors_of(pair, pairs):
    good = pairs[pairs.verified]
    return ground_truth_error(pair, good.left.ray, good.right.ray)


@pytest.fixture(scope="module")
def pairs(room):
    return match(room)


@pytest.fixture(scope="module")
def wide_pairs(wide_room):
    return match(wide_room, 512)


def test_verified_pairs_are_true_and_truer_than_mvmp_left_them(room, pairs):
    errors = errors_of(room, pairs)
    assert len(errors) > 1500
    assert np.mean(errors < CORRECT_WITHIN) > 0.97
    good = pairs[pairs.verified]
    assert np.median(errors) < 0.1 * np.pi / 256
    assert np.mean(errors) < 0.5 * np.mean(ground_truth_error(room, good.left.ray, good.mvmp_right.ray))


def test_a_wide_baseline_and_a_large_rotation(wide_room, wide_pairs):
    errors = errors_of(wide_room, wide_pairs)
    assert len(errors) > 5000
    assert np.mean(errors < CORRECT_WITHIN) > 0.98
    assert np.degrees(np.median(errors)) < 0.05


def test_rejected_pairs_keep_mvmps_position_and_a_reason(room, pairs):
    rejected, good = pairs[~pairs.verified], pairs[pairs.verified]
    np.testing.assert_array_equal(rejected.right.ray, rejected.mvmp_right.ray)
    assert {"ambiguous along the circle", "poor alignment", "off the circle"} < set(rejected.reason)
    assert set(good.reason) == {""}
    assert np.isinf(rejected.depth).all()
    np.testing.assert_allclose(pairs.W, epipolar_distance(pairs.left, pairs.right, room.pose), atol=1e-9)
    np.testing.assert_allclose(dot(good.right.ray, good.right.across), 0, atol=1e-9)
    assert not KDTree(good.left.ray).query_pairs(1.99 * np.pi / 256)


def test_depths_are_in_metres_and_their_uncertainty_is_of_the_right_size(room, pairs):
    good = pairs[pairs.verified & np.isfinite(pairs.depth)]
    truth = range_along(room.left.ranges, good.left.ray)
    assert np.median(np.abs(good.depth / truth - 1)) < 0.02
    # Half of a normal distribution lies within 0.67 standard deviations.
    assert 0.3 < np.median(np.abs(good.depth - truth) / good.depth_sigma) < 1.2


def test_another_exposure_and_size_change_little(room, pairs):
    darker = (255 * 0.6 * (room.right.image.colour / 255) ** 1.3).astype(np.uint8)
    other = replace(
        room, right=View.from_panorama(cv2.resize(darker, (900, 450), interpolation=cv2.INTER_CUBIC))
    )
    errors = errors_of(room, match(other))
    assert len(errors) > 0.7 * pairs.verified.sum()
    assert np.mean(errors < CORRECT_WITHIN) > 0.97


def test_no_atom_lies_in_a_mask(room):
    valid = pixel_rays(room.left.camera)[..., 0] > 0.2
    masked = replace(room, left=replace(room.left, image=room.left.image.masked(valid)))
    found = match(masked)
    assert found.verified.sum() > 300
    assert found.left.ray[:, 0].min() > 0.2


def test_pure_rotation_gives_pairs_but_no_depth():
    pair = room_pair(1, baseline=0, rotation_deg=60, rows=128)
    found = match(pair, 128)
    good = found[found.verified]
    assert found.W is None and found.depth is None
    assert len(good) > 300
    assert np.median(angle_between(good.left.ray @ pair.pose.R.T, good.right.ray)) < 0.15 * np.pi / 128


def test_identical_images_are_too_far_to_measure(room):
    found = match(StereoPair(room.left, room.left, Pose(np.eye(3), [0.3, 0, 0])), 128)
    assert found.verified.sum() > 300
    assert np.isinf(found.depth).mean() > 0.999


def test_blank_images_have_no_answer(room):
    blank = View.from_panorama(np.full((128, 256, 3), 90, np.uint8))
    for placement in ("guided", "same-centre"):
        with pytest.raises(NoAnswerError, match="texture"):
            match(replace(room, right=blank), 128, placement=placement)


def test_threads_and_snapshots_do_not_change_the_result(room, pairs, monkeypatch):
    monkeypatch.setattr(match_module, "_SNAPSHOT_SECONDS", 0)
    parallel.set_threads(1)
    try:
        records = list(match_steps(room, Dictionary.default(), MatchSettings(rows=256)))
    finally:
        parallel.set_threads(2)
    snapshots = [record.value for record in records if record.value is not None]
    assert len(snapshots) > 1
    np.testing.assert_array_equal(snapshots[0].left.ray, pairs.left.ray[: len(snapshots[0])])
    np.testing.assert_array_equal(snapshots[-1].right.ray, pairs.right.ray)
    np.testing.assert_array_equal(snapshots[-1].verdict, pairs.verdict)


def test_a_pairs_origin_is_enough_to_run_its_pursuit_again(room, pairs):
    some = pairs[-60:]
    coded = mvmp(patches_of(room, some.origin), Dictionary.default(), ATOMS_PER_PATCH)
    again = coded.left.ray[np.arange(len(some)), some.origin.step]
    np.testing.assert_allclose(again, some.left.ray, atol=1e-9)


def test_half_of_mvmps_guided_pairs_are_true_also_at_the_poles_and_the_seam(shared_data):
    pair = sample_pair("room-near")
    found = match(pair, 512)
    true = ground_truth_error(pair, found.left.ray, found.mvmp_right.ray) < CORRECT_WITHIN
    lon, lat = np.degrees(lonlat_from_ray(found.left.ray))
    # The ceiling is burnt out, and so flat, from about 60° up.
    for region in (np.full(len(true), True), lat > 55, lat < -75, np.abs(lon) > 175):
        assert region.sum() > 30
        assert true[region].mean() > 0.5


def test_right_atoms_show_the_foreshortening_of_the_ray_traced_surface(wide_room, wide_pairs):
    pair, good = wide_room, wide_pairs[wide_pairs.verified]
    step = 2 * np.pi / 512

    def true_partner(rays):
        return unit((rays * range_along(pair.left.ranges, rays)[:, None]) @ pair.pose.R.T + pair.pose.t)

    centre = true_partner(good.left.ray)
    sides = [true_partner(unit(good.left.ray + step * good.left.frame[..., k])) - centre for k in (0, 1)]
    true_area = np.linalg.norm(np.cross(*sides), axis=-1) / step**2
    area = good.left.alpha * good.left.beta / (good.right.alpha * good.right.beta)
    changed = np.abs(np.log(true_area)) > np.log(1.5)
    assert changed.sum() > 500
    assert np.median(np.abs(np.log(area / true_area))[changed]) < 0.15


def test_a_pose_that_is_slightly_off_widens_the_uncertainty_and_draws_a_warning(room):
    error = Rotation.from_rotvec(np.radians(0.5) * unit(np.array([0.3, 1, 0.5]))).as_matrix()
    off = room.with_pose(Pose(error @ room.pose.R, room.pose.t))
    last = list(match_steps(off, Dictionary.default(), MatchSettings(rows=256)))[-1]
    good = last.value[last.value.verified & np.isfinite(last.value.depth)]
    truth = range_along(room.left.ranges, good.left.ray)
    assert np.mean(np.abs(good.depth - truth) < 3 * good.depth_sigma) > 0.9
    assert float(re.search(r"rotation differs by (.*?)°", last.warning)[1]) == pytest.approx(0.5, abs=0.05)
