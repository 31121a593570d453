import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.pose_quality import error_deg, with_tripod
from stereoviz import parallel
from stereoviz.api.inputs import open_pair
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose
from stereoviz.io.results.pose import read_pose, write_pose
from stereoviz.pose import validate as check
from stereoviz.pose.dense import evidence_steps
from stereoviz.pose.eight_point import eight_point_pose
from stereoviz.pose.estimate import estimate_pose_steps
from stereoviz.pose.scene import Scene
from stereoviz.progress import finish
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.synthetic.pairs import room_pair

METHODS = ["auto", "atoms", "sift", "eight-point"]
CAMERA = Equirectangular(512, 256)
TURN = Rotation.from_rotvec([1.5, -2.0, 0.7]).as_matrix()


def estimate(pair, method="auto", **options):
    return finish(estimate_pose_steps(pair, method, **options))


def turned(view, rotation):
    pixels = CAMERA.pixel_from_ray(pixel_rays(CAMERA) @ rotation).astype(np.float32)
    return View.from_panorama(
        cv2.remap(view.image.colour, pixels, None, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
    )


def facing_one_way(pair):
    pose = Pose(np.eye(3), pair.pose.R.T @ pair.pose.t)
    return StereoPair(pair.left, turned(pair.right, pair.pose.R.T), pose, pose)


@pytest.fixture(scope="module")
def other_room():
    return room_pair(1, baseline=0.03, rotation_deg=10, rows=256)


@pytest.mark.parametrize(("method", "within"), [("auto", 0.1), ("atoms", 0.5), ("sift", 0.5)])
def test_any_rotation_exposure_and_size(room, method, within):
    dark = (0.4 * 255 * (turned(room.right, TURN).image.colour / 255) ** 1.3).astype(np.uint8)
    pair = StereoPair(
        room.left, View.from_panorama(cv2.resize(dark, (800, 400), interpolation=cv2.INTER_CUBIC))
    )
    pose = estimate(pair, method)
    assert error_deg(pose, Pose(TURN @ room.pose.R, TURN @ room.pose.t)) < within
    assert pose.method == method
    assert pose.support.matches >= pose.support.inliers > 100
    assert f"{pose.support.inliers:,} of" in pose.summary


def test_atoms_uses_no_sift(room, monkeypatch):
    monkeypatch.delattr(cv2, "SIFT")
    assert error_deg(estimate(room, "atoms"), room.pose) < 0.5


@pytest.mark.parametrize("method", ["auto", "atoms"])
def test_views_that_cover_part_of_the_sphere(room, method):
    left, right = (
        replace(view, image=view.image.masked(pixel_rays(CAMERA)[..., 2] > 0.1))
        for view in (room.left, room.right)
    )
    assert error_deg(estimate(StereoPair(left, right), method), room.pose) < 1


@pytest.mark.parametrize("turning", [True, False])
def test_a_large_tripod_does_not_move_the_pose(room, turning):
    pair = room if turning else facing_one_way(room)
    # The tripod hides a third of the view, and so does this mask.
    above = pixel_rays(CAMERA)[..., 1] < np.cos(np.radians(70))
    masked = StereoPair(*(replace(view, image=view.image.masked(above)) for view in (pair.left, pair.right)))
    assert error_deg(estimate(with_tripod(pair, 70)), estimate(masked)) < 0.1


def test_a_large_tripod_does_not_count_as_texture_that_the_pose_fails_to_explain(room):
    above = pixel_rays(CAMERA)[..., 1] < np.cos(np.radians(70))
    views = (replace(view, image=view.image.masked(above)) for view in (room.left, room.right))
    covered, masked = (
        finish(evidence_steps(Scene(pair), pair)).share_off_plane
        for pair in (with_tripod(room, 70), StereoPair(*views, room.pose))
    )
    assert covered > 0.6 * masked


@pytest.mark.parametrize("method", METHODS)
def test_pure_rotation_and_identical_images(room, method):
    for right, rotation in ((turned(room.left, TURN), TURN), (room.left, np.eye(3))):
        assert error_deg(estimate(StereoPair(room.left, right), method), Pose(rotation, [0, 0, 0])) < 0.05


@pytest.mark.parametrize("method", ["auto", "atoms"])
def test_a_small_baseline_is_not_a_pure_rotation(other_room, method):
    assert error_deg(estimate(other_room, method), other_room.pose) < 3


@pytest.mark.parametrize("method", METHODS)
def test_unrelated_images_on_one_tripod_have_no_pose(room, other_room, method):
    with pytest.raises(NoAnswerError, match="unrelated"):
        estimate(with_tripod(StereoPair(room.left, other_room.left), 40), method)


@pytest.mark.parametrize("method", METHODS)
def test_blank_and_masked_images_have_no_pose(room, method):
    blank = View.from_panorama(np.full((64, 128, 3), 90, np.uint8))
    hidden = replace(room.left, image=room.left.image.masked(np.zeros((8, 16), bool)))
    with pytest.raises(NoAnswerError, match="right image is blank"):
        estimate(StereoPair(room.left, blank), method)
    with pytest.raises(NoAnswerError, match="left image is masked"):
        estimate(StereoPair(hidden, room.right), method)


def test_noise_a_ramp_and_a_keyhole_have_no_pose(room):
    noise = np.random.default_rng(0).integers(0, 256, (2, 16, 32, 3), np.uint8)
    ramp = View.from_panorama(
        np.broadcast_to(np.arange(100, 132, dtype=np.uint8)[:, None, None], (32, 64, 3)).copy()
    )
    keyhole = replace(room.left, image=room.left.image.masked(pixel_rays(CAMERA)[..., 2] > 0.995))
    for left, right in (map(View.from_panorama, noise), (ramp, room.right), (keyhole, room.right)):
        with pytest.raises(NoAnswerError):
            estimate(StereoPair(left, right))


@pytest.mark.parametrize("method", ["atoms", "sift"])
def test_features_limits_the_matches(room, method):
    pose = estimate(room, method, features=200)
    assert pose.support.matches <= 200 < estimate(room, method).support.matches
    assert error_deg(pose, room.pose) < 3


def test_eight_point_is_within_degrees_and_warns_when_it_is_not(room):
    pair = facing_one_way(room)
    assert error_deg(estimate(pair, "eight-point"), pair.pose) < 15
    assert error_deg(eight_point_pose(pair, Dictionary.log_spaced(), 16, ransac=False), pair.pose) < 45
    *_, last = estimate_pose_steps(
        StereoPair(room.left, turned(room.right, TURN)), "eight-point", ransac=False
    )
    assert "face the same way" in last.warning


def test_the_same_seed_gives_the_same_pose_on_any_number_of_threads(room, monkeypatch):
    first = estimate(room, seed=3)
    monkeypatch.setattr(parallel, "imap", map)
    assert np.array_equal(estimate(room, seed=3).matrix, first.matrix)


@pytest.mark.parametrize("options", [{"method": "orb"}, {"features": 3}, {"seed": -1}, {"ransac": False}])
def test_bad_options_are_refused(room, options):
    with pytest.raises(InputError):
        estimate(room, **options)


def checked(pair, pose):
    return finish(check.check_pose_steps(pair.with_pose(pose)))


def test_a_sound_pose_is_cleared_without_features(room, monkeypatch):
    monkeypatch.delattr(check, "choose_steps")
    assert checked(room, room.pose) == check.PoseCheck()


@pytest.mark.parametrize("turning", [True, False])
def test_an_inverted_pose_is_named(room, turning):
    pair = room if turning else facing_one_way(room)
    result = checked(pair, pair.pose.inverse())
    assert result.inverse_fits
    assert "inverse" in result.warning


def test_other_wrong_poses_say_what_is_wrong(room):
    R, t = room.pose.R, room.pose.t
    for pose, words in (
        (Pose(R, -t), "sign of t"),
        (Pose(Rotation.from_euler("x", 5, degrees=True).as_matrix() @ R, t), "5.0°"),
        (Pose(R, [0, 0, 0]), "a translation"),
    ):
        result = checked(room, pose)
        assert words in result.warning
        assert not result.inverse_fits


@pytest.mark.parametrize("axis", "xyz")
def test_a_pose_a_degree_or_so_off_is_warned_of(room, axis):
    turn = Rotation.from_euler(axis, 1.5, degrees=True).as_matrix()
    assert "1.5°" in checked(room, Pose(turn @ room.pose.R, room.pose.t)).warning


def test_a_pose_for_unrelated_images_is_warned_of(room, other_room):
    assert "unrelated" in checked(StereoPair(room.left, other_room.left), room.pose).warning


def test_clouds_do_not_reverse_the_travel(shared_data):
    folder = shared_data / "plaza"
    pair = open_pair(folder / "left.jpg", folder / "right.jpg", folder / "pose-estimated.json")
    assert error_deg(estimate(pair), pair.pose) < 1
    assert checked(pair, pair.pose).warning is None


def test_a_shared_rig_is_not_a_pose(shared_data):
    with pytest.raises(NoAnswerError, match="unrelated"):
        estimate(open_pair(shared_data / "hall/left.png", shared_data / "stairs/left.png"), "sift")


def test_sixty_atoms_are_enough_for_a_short_baseline(room):
    pose = estimate(room, "atoms", features=60)
    assert pose.support.matches <= 60
    assert error_deg(pose, room.pose) < 5


def test_a_pose_file_keeps_the_support_and_reads_back(room, tmp_path):
    pose = estimate(room, "sift")
    write_pose(tmp_path / "pose.json", pose)
    assert json.loads((tmp_path / "pose.json").read_text())["support"]["inliers"] == pose.support.inliers
    assert error_deg(read_pose(tmp_path / "pose.json"), pose) < 1e-6


def test_a_count_must_be_a_whole_number(room):
    with pytest.raises(InputError, match="whole number"):
        estimate(room, features=60.5)
