import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from stereoviz.coding.decoder import decode_steps, decoded_alone
from stereoviz.coding.encoder import encode_steps
from stereoviz.coding.grid import grid_of, working_grey
from stereoviz.coding.measures import psnr, rate_point_steps, reference_steps, warped_psnr
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.pose import Pose
from stereoviz.progress import finish
from stereoviz.sphere.ground_truth import range_along


@pytest.fixture(scope="module")
def points(right_pursuit, reference, room):
    kinds = ("alone", "depth", "coset")
    return {kind: finish(rate_point_steps(right_pursuit, 0.05, kind, reference, room.pose)) for kind in kinds}


def test_depth_beats_coding_alone_and_warping_at_one_depth(points, right_pursuit, reference, room):
    assert points["depth"].psnr > points["alone"].psnr + 2
    assert points["depth"].psnr > warped_psnr(right_pursuit.grey, reference, room.pose) + 1


@pytest.mark.parametrize(("kind", "share"), [("depth", 0.7), ("coset", 1.0)])
def test_the_depth_map_is_nearer_the_ray_traced_one_than_a_constant_is(points, room, kind, share):
    truth = range_along(room.right.ranges, grid_of(128).rays)
    error = np.median(np.abs(points[kind].decoded.depth.ravel() / truth - 1))
    assert error < share * np.median(np.abs(np.median(truth) / truth - 1))


def test_coset_sends_more_atoms_and_finds_many_of_them(points):
    coset = points["coset"]
    assert len(coset.encoded.codes) > len(points["depth"].encoded.codes)
    found = coset.decoded.resolved[coset.encoded.stream.partial].mean()
    # Guessing would find one in 32.
    assert 0.3 < coset.share_right <= found
    assert coset.share_right > 0.8 * found


@pytest.fixture(scope="module", params=["mirrored scene", "blank scene", "inverse pose", "tilted pose"])
def misleading(request, reference, room):
    if request.param == "inverse pose":
        return reference, room.pose.inverse()
    if request.param == "tilted pose":
        return reference, Pose(Rotation.from_rotvec([0.2, 0.1, 0.1]).as_matrix() @ room.pose.R, room.pose.t)
    grey = working_grey(room.left.image, 64)[:, ::-1] * (request.param == "mirrored scene")
    return finish(reference_steps(grey, bpp=0.4)), room.pose


def test_depth_warns_and_falls_back_when_misled(points, misleading):
    stream = points["depth"].encoded.stream
    last = list(decode_steps(stream, *misleading))[-1]
    assert "decoded alone" in last.warning
    assert last.value.fell_back
    assert last.value.depth is None
    assert np.array_equal(last.value.image, decoded_alone(stream).image)


def test_coset_has_no_answer_when_misled(points, misleading):
    with pytest.raises(NoAnswerError, match="do not explain"):
        finish(decode_steps(points["coset"].encoded.stream, *misleading))


@pytest.mark.parametrize(("turn", "travel_turn"), [(0.05, 0), (0, np.pi / 2)])
def test_coset_refuses_a_pose_that_is_only_partly_wrong(points, reference, room, turn, travel_turn):
    R = Rotation.from_rotvec([turn] * 3).as_matrix() @ room.pose.R
    t = Rotation.from_rotvec([0, travel_turn, 0]).apply(np.array(room.pose.t))
    with pytest.raises(NoAnswerError, match="do not explain"):
        finish(decode_steps(points["coset"].encoded.stream, reference, Pose(R, t)))


@pytest.mark.parametrize("kind", ["depth", "coset"])
def test_a_pure_turn_and_a_reference_of_other_rows_help_too(room, reference, kind):
    turned = np.roll(working_grey(room.left.image, 64), 32, axis=1)
    pose = Pose(Rotation.from_rotvec([0, np.pi / 2, 0]).as_matrix(), [0, 0, 0])
    pursuit = finish(pursuit_steps(turned, 0.1))
    decoded = finish(decode_steps(finish(encode_steps(pursuit, 0.1, kind)).stream, reference, pose))
    assert decoded.depth is None
    assert psnr(turned, decoded.image) > finish(rate_point_steps(pursuit, 0.1, "alone")).psnr + 4
