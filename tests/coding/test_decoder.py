import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from stereoviz.coding.decoder import decode_steps, decoded_alone
from stereoviz.coding.encoder import encode_steps
from stereoviz.coding.grid import pixel_grid, working_grey
from stereoviz.coding.metrics import psnr, rate_point_steps, reference_steps, warped_psnr
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.progress import finish
from stereoviz.sphere.ground_truth import range_along


@pytest.fixture(scope="module")
def points(right_pursuit, reference, room):
    kinds = ("alone", "depth", "coset")
    return {kind: finish(rate_point_steps(right_pursuit, 0.05, kind, reference, room.pose)) for kind in kinds}


def test_depth_beats_independent_coding_and_a_constant_depth_warp(points, right_pursuit, reference, room):
    assert points["depth"].psnr > points["alone"].psnr + 2
    assert points["depth"].psnr > warped_psnr(right_pursuit.grey, reference, room.pose) + 1


@pytest.mark.parametrize(("kind", "max_ratio"), [("depth", 0.7), ("coset", 1.0)])
def test_the_depth_map_is_closer_to_the_ground_truth_than_a_constant_depth(points, room, kind, max_ratio):
    ground_truth = range_along(room.right.ranges, pixel_grid(128).rays)
    error = np.median(np.abs(points[kind].decoded.depth.ravel() / ground_truth - 1))
    assert error < max_ratio * np.median(np.abs(np.median(ground_truth) / ground_truth - 1))


def test_coset_sends_more_atoms_and_decodes_many_correctly(points):
    coset = points["coset"]
    assert len(coset.encoded.codes) > len(points["depth"].encoded.codes)
    resolved = coset.decoded.resolved[coset.encoded.stream.partial].mean()
    # Guessing would find one in 32.
    assert 0.3 < coset.correct_fraction <= resolved
    assert coset.correct_fraction > 0.8 * resolved


@pytest.fixture(scope="module", params=["mirrored scene", "blank scene", "inverse pose", "tilted pose"])
def wrong_side_information(request, reference, room):
    if request.param == "inverse pose":
        return reference, room.pose.inverse()
    if request.param == "tilted pose":
        return reference, Pose(Rotation.from_rotvec([0.2, 0.1, 0.1]).as_matrix() @ room.pose.R, room.pose.t)
    grey = working_grey(room.left.image, 64)[:, ::-1] * (request.param == "mirrored scene")
    return finish(reference_steps(grey, bpp=0.4)), room.pose


def test_depth_warns_and_falls_back_with_wrong_side_information(points, wrong_side_information):
    stream = points["depth"].encoded.stream
    last = list(decode_steps(stream, *wrong_side_information))[-1]
    assert "decoded alone" in last.warning
    assert last.value.fell_back
    assert last.value.depth is None
    assert np.array_equal(last.value.image, decoded_alone(stream).image)


def test_coset_has_no_answer_with_wrong_side_information(points, wrong_side_information):
    with pytest.raises(NoAnswerError, match="do not explain"):
        finish(decode_steps(points["coset"].encoded.stream, *wrong_side_information))


def test_coset_refuses_a_pose_that_is_only_partly_wrong(points, reference, room):
    t = Rotation.from_rotvec([0, np.pi / 2, 0]).apply(np.array(room.pose.t))
    with pytest.raises(NoAnswerError, match="do not explain"):
        finish(decode_steps(points["coset"].encoded.stream, reference, Pose(room.pose.R, t)))


def rough(pose, rotation_deg, translation_deg):
    errors = Rotation.from_rotvec(np.outer([rotation_deg, translation_deg], [2, -1, 2]) / 3, degrees=True)
    R, turning_t = errors.as_matrix()
    return Pose(R @ pose.R, turning_t @ pose.t)


@pytest.mark.parametrize("errors_deg", [(3, 0), (5, 5)])
def test_a_pose_that_is_a_few_degrees_off_is_refined(points, right_pursuit, reference, room, errors_deg):
    last = list(decode_steps(points["depth"].encoded.stream, reference, rough(room.pose, *errors_deg)))[-1]
    # The true pose is held to the same gain.
    assert psnr(right_pursuit.grey, last.value.image) > points["alone"].psnr + 2
    assert np.degrees(pose_difference(last.value.pose, room.pose)[0]) < 1
    assert last.value.pose.baseline == pytest.approx(room.pose.baseline)
    assert "it was refined" in last.warning
    assert points["depth"].decoded.pose is room.pose, "the true pose is used as it is"


@pytest.mark.parametrize("error_deg", [2, 5])
def test_coset_refines_a_rough_rotation_and_says_so(points, reference, room, error_deg):
    last = list(decode_steps(points["coset"].encoded.stream, reference, rough(room.pose, error_deg, 0)))[-1]
    assert np.degrees(pose_difference(last.value.pose, room.pose)[0]) < 1
    assert "it was refined" in last.warning and "An exact pose" in last.warning
    assert points["coset"].decoded.pose is room.pose


@pytest.mark.parametrize("kind", ["depth", "coset"])
def test_a_rotation_only_pose_and_a_reference_at_another_resolution_help(room, reference, kind):
    rotated = np.roll(working_grey(room.left.image, 64), 32, axis=1)
    pose = Pose(Rotation.from_rotvec([0, np.pi / 2, 0]).as_matrix(), [0, 0, 0])
    pursuit = finish(pursuit_steps(rotated, 0.1))
    decoded = finish(decode_steps(finish(encode_steps(pursuit, 0.1, kind)).stream, reference, pose))
    assert decoded.depth is None
    assert psnr(rotated, decoded.image) > finish(rate_point_steps(pursuit, 0.1, "alone")).psnr + 4
