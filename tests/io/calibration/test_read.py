"""What each calibration format means."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

from stereoviz.errors import InputError
from stereoviz.geometry.lenses import DoubleSphere, Eucm, FieldOfView, Fisheye, Pinhole, Unified
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.read import read_calibration, read_camera
from stereoviz.io.results.pose import read_pose
from tests.io.calibration_samples import (
    FISHEYES,
    FORMATS,
    IMAGES,
    LEFT,
    LEFT_FROM_WORLD,
    OCAM_TEXT,
    PINHOLES,
    POSE,
    RECONSTRUCTION,
    RIGHT,
    RIGHT_FROM_WORLD,
    ROTATION_VECTOR,
    SIZE,
    D,
    T,
    assert_same_rays,
    colmap_image,
    kalibr,
    matrix,
    shot,
    storage,
    write_colmap,
)


@pytest.fixture
def read(tmp_path):
    def written(text, images=IMAGES, **options):
        (tmp_path / "given").write_text(text, "utf-8")
        return read_calibration([tmp_path / "given"], images, **options)

    return written


def assert_pose(pose, rotation, t, tolerance=1e-6):
    np.testing.assert_allclose(cv2.Rodrigues(pose.R)[0][:, 0], rotation, atol=1e-6)
    np.testing.assert_allclose(pose.t, t, atol=tolerance)


def assert_ray(camera, pixel, ray):
    np.testing.assert_allclose(camera.ray_from_pixel(np.array(pixel, float)), ray, atol=1e-6)


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_its_cameras_and_pose(samples, tmp_path, name):
    samples[name].check(samples[name].read(tmp_path))


@pytest.mark.parametrize("name", ["kalibr", "opencv-yml", "opencv-json", "omnidir", "opensfm", "images.bin"])
def test_a_calibration_serves_as_a_pose_file(samples, tmp_path, name):
    samples[name].read(tmp_path)
    assert_pose(read_pose(tmp_path / samples[name].given[0], IMAGES), ROTATION_VECTOR, T)


@pytest.mark.parametrize(
    ("model", "leading", "distortion", "k", "lens"),
    [
        ("pinhole", (), "none", (), Pinhole(*LEFT)),
        ("pinhole", (), "radial-tangential", D, Pinhole(*LEFT, D)),
        ("pinhole", (), "equidistant", D, Fisheye(*LEFT, D)),
        ("pinhole", (), "fov", (0.9,), FieldOfView(*LEFT, 0.9)),
        ("omni", (1.2,), "radtan", D, Unified(*LEFT, 1.2, D)),
        ("ds", (-0.2, 0.6), "none", (), DoubleSphere(*LEFT, xi=-0.2, alpha=0.6)),
        ("eucm", (0.6, 1.1), "none", (), Eucm(*LEFT, alpha=0.6, beta=1.1)),
    ],
)
def test_kalibrs_models(read, model, leading, distortion, k, lens):
    found = read(kalibr(0, LEFT, None, model, leading, distortion, k))
    assert (found.left, found.right, found.pose) == (lens, lens, None)


def test_a_yaml_exponent_without_a_point_is_a_number(read):
    assert "1e-05" in kalibr(0)
    assert read(kalibr(0)).left.k[3] == 0.00001


def test_yaml_anchors_and_merges_are_followed(read):
    text = kalibr(0).replace("cam0:", "cam0: &lens") + "cam1:\n  <<: *lens\n  resolution: [64, 48]\n"
    assert read(text).right == Fisheye(64, 48, *LEFT[2:], D)


def test_a_chain_of_three_is_composed_and_inverted(read):
    text = kalibr(0) + kalibr(1, link=POSE) + kalibr(2, RIGHT, LEFT_FROM_WORLD)
    found = read(text, cameras=("cam2", "0"))
    assert (found.right, found.left) == FISHEYES
    expected = np.linalg.inv(LEFT_FROM_WORLD.matrix @ POSE.matrix)
    np.testing.assert_allclose(found.pose.matrix, expected, atol=1e-12)
    assert "the first two are used" in read(text).notices[0]
    with pytest.raises(InputError, match=r"no camera 'cam3'.*cam0, cam1, cam2"):
        read(text, cameras=("cam0", "cam3"))


def test_opencv_4s_header_and_matrix_tags(read):
    def tagged(name, values):
        rows, cols = np.atleast_2d(values).shape
        data = np.ravel(values).tolist()
        return f"{name}: !!opencv-matrix\n   rows: {rows}\n   cols: {cols}\n   dt: d\n   data: {data}\n"

    text = "%YAML:1.0\n---\nimage_size: [ 640, 480 ]\n" + tagged("K", matrix(LEFT)) + tagged("D", (*D, 0.002))
    assert read(text).left == PINHOLES[0]


def test_four_opencv_coefficients_need_their_lens_model(read):
    text = storage(".yml", K=matrix(LEFT), D=D, **SIZE)
    with pytest.raises(InputError, match="--calibration-model pinhole or fisheye"):
        read(text)
    assert read(text, model="pinhole").left == Pinhole(*LEFT, D)
    assert read(text, model="fisheye").left == FISHEYES[0]
    assert read(text + "fisheye_model: 1\n").left == FISHEYES[0]
    assert read(text + "distortion_model: plumb_bob\n").left == Pinhole(*LEFT, D)


def test_one_opencv_lens_with_r_and_t_gives_a_pose_but_a_boards_pose_does_not(read):
    lens = {"K": matrix(LEFT), "D": D, "xi": 0.9, **SIZE}
    found = read(storage(".yml", **lens, R=POSE.R, T=T))
    assert found.left == found.right == Unified(*LEFT, 0.9, D)
    assert_pose(found.pose, ROTATION_VECTOR, T)
    assert "states no unit" in found.notices[0]
    assert (
        read(storage(".yml", **lens, rvec=ROTATION_VECTOR, tvec=T, extrinsic_parameters=np.ones((9, 6)))).pose
        is None
    )


def test_one_xi_holds_for_both_cameras(read):
    found = read(storage(".yml", K1=matrix(LEFT), D1=D, K2=matrix(RIGHT), D2=D, xi=0.9, **SIZE))
    assert found.right == Unified(*RIGHT, 0.9, D)


def test_with_no_size_the_images_own_is_used_unless_it_cannot_be_right(read, tmp_path):
    text, image = storage(".yml", K=matrix(LEFT), D=(*D, 0.002)), tmp_path / "a.png"
    Image.new("L", (640, 480)).save(image)
    found = read(text, (image, image))
    assert found.left == PINHOLES[0] and "no image size" in found.notices[0]
    Image.new("L", (320, 240)).save(image)
    with pytest.raises(InputError, match="Add the image_width"):
        read(text, (image, image))


def test_stored_corners_do_not_count_against_the_limit(read):
    corners = np.random.default_rng(0).random((200, 100, 2), np.float32)
    assert read(storage(".yml", points=corners, K=matrix(LEFT), D=(*D, 0.002), **SIZE)).left == PINHOLES[0]


def test_one_lens_as_colmap_and_as_opencv_gives_the_same_rays(read):
    colmap = read("1 OPENCV 640 480 400.5 401.25 322 239.25 " + " ".join(map(str, D)))
    opencv = read(storage(".xml", K=matrix(LEFT), D=D, **SIZE), model="pinhole")
    assert_same_rays([colmap.left], [opencv.left])


def test_a_non_square_off_centre_ocamcalib_file(read):
    lens = read(OCAM_TEXT).left
    assert (lens.width, lens.height) == (640, 480)
    assert_ray(lens, (333.25, 230.5), (0, 0, 1))
    rightward, downward = lens.ray_from_pixel(np.array([[433.25, 230.5], [333.25, 330.5]]))
    np.testing.assert_allclose([rightward[:2], downward[:2]], 0.455 * np.eye(2), atol=0.005)


@pytest.mark.parametrize("binary", [False, True])
def test_colmap_names_with_spaces_and_no_keypoints_are_found_in_any_order(tmp_path, binary):
    names = ["z.jpg", "a (2).jpg", "a.jpg", "17"]
    poses = [POSE, RIGHT_FROM_WORLD, POSE.inverse(), LEFT_FROM_WORLD]
    images = [colmap_image(name, LEFT, pose) for name, pose in zip(names, poses, strict=True)]
    write_colmap(tmp_path, images, binary, keypoints=0)
    assert_pose(read_pose(tmp_path, (tmp_path / "17", tmp_path / "a (2).jpg")), ROTATION_VECTOR, T)
    with pytest.raises(InputError, match=r"no image called b.jpg.*z.jpg, a \(2\).jpg, a.jpg, 17"):
        read_pose(tmp_path, (tmp_path / "a.jpg", tmp_path / "b.jpg"))


def test_equal_file_names_are_told_apart_by_their_folders(tmp_path):
    write_colmap(tmp_path, [colmap_image("l/0.png", LEFT, POSE), colmap_image("r\\0.png", RIGHT, POSE)])
    assert read_camera(tmp_path, tmp_path / "r" / "0.png") == FISHEYES[1]
    with pytest.raises(InputError, match="could be l/0"):
        read_camera(tmp_path, tmp_path / "0.png")


def test_a_name_means_the_same_from_any_working_folder(tmp_path, monkeypatch):
    write_colmap(tmp_path / "l", [colmap_image("l/0.png", LEFT, POSE), colmap_image("0.png", RIGHT, POSE)])
    monkeypatch.chdir(tmp_path / "l")
    assert read_camera(tmp_path / "l", IMAGES[0], "0.png") == FISHEYES[1]


def test_ros_camera_info(read):
    text = "image_width: 640\nimage_height: 480\ncamera_name: left\ndistortion_model: equidistant\n"
    fields = {
        "camera_matrix": matrix(LEFT),
        "distortion_coefficients": [D],
        "rectification_matrix": np.eye(3),
    }
    for name, rows in fields.items():
        text += f"{name}:\n  rows: {len(rows)}\n  cols: {len(rows[0])}\n  data: {np.ravel(rows).tolist()}\n"
    assert read(text).left == FISHEYES[0]


def test_an_opensfm_pair_may_be_in_any_one_reconstruction(read):
    other = RECONSTRUCTION | {"shots": {"other.png": shot("a", Pose(np.eye(3), [0, 0, 0]))}}
    text = json.dumps([other, RECONSTRUCTION])
    assert_pose(read(text).pose, ROTATION_VECTOR, T)
    with pytest.raises(InputError, match="separate reconstructions"):
        read(text, (IMAGES[0], IMAGES[0].with_stem("other")))


@pytest.mark.parametrize(
    ("kind", "lens"), [({}, Pinhole), ({"projection_type": "fisheye"}, Fisheye)], ids=["default", "fisheye"]
)
def test_opensfms_focal_is_a_fraction_of_the_longer_side(read, kind, lens):
    camera = kind | {"width": 480, "height": 640, "focal": 0.5, "k1": 0.1}
    found = read(json.dumps([RECONSTRUCTION | {"cameras": {"a": camera, "b": camera}}]))
    assert found.left == lens(480, 640, 320, 320, 239.5, 319.5, (0.1, 0))


def test_the_sample_colmap_models_known_values(shared_data):
    images = tuple(shared_data / f"crane_mast_{number}.jpg" for number in (1, 2))
    found = read_calibration([shared_data / "colmap"], images)
    assert_pose(found.pose, (-0.019238, -0.328741, 0.000362), (1.524899, -0.045565, 0.390288))
    assert_ray(found.left, (0, 0), (-0.587470, -0.440276, 0.678996))


def test_the_sample_opensfm_reconstructions_known_values(shared_data):
    path = shared_data / "opensfm" / "reconstruction_example.json"
    found = read_calibration([path], (shared_data / "01.jpg", shared_data / "02.jpg"))
    assert_pose(found.pose, (0.092066, 0.032400, -0.003255), (0.113280, -1.200605, -4.136167))
    content = json.loads(path.read_text())[0]
    first, point = content["shots"]["01.jpg"], content["points"]["773"]["coordinates"]
    seen = cv2.Rodrigues(np.array(first["rotation"]))[0] @ point + first["translation"]
    np.testing.assert_allclose(found.left.pixel_from_ray(seen), (1895.496, 1741.109), atol=1e-3)


def test_the_sample_fisheye_rigs_known_values(shared_data):
    paths = [shared_data / "fisheye-rig" / f"{side}_sensor_fisheye.yaml" for side in ("left", "right")]
    found = read_calibration(paths, IMAGES)
    assert_pose(found.pose, (0.002728, -0.003083, 0.002992), (-0.12031, -0.00139, -0.00047), tolerance=1e-5)
    assert_ray(found.left, (100, 50), (-0.676407, -0.424798, 0.601682))


def test_the_sample_ocamcalib_files_known_values(shared_data):
    lens = read_camera(shared_data / "fisheye-ocamcalib" / "calib_results_0.txt", IMAGES[0])
    ray = np.array([0.690874, -0.506015, 0.516374])
    assert_ray(lens, (1200, 500), ray)
    np.testing.assert_allclose(lens.pixel_from_ray(ray), (1200, 500), atol=0.01)


def test_the_sample_mirrors_known_values(shared_data):
    found = read_calibration([shared_data / "room-mirror" / "camchain.yaml"], IMAGES)
    assert_ray(found.left, (800, 300), (0.893585, -0.381144, -0.237141))
    expected = read_pose(shared_data / "room-mirror" / "pose.json")
    np.testing.assert_allclose(found.pose.matrix, expected.matrix, atol=1e-9)
