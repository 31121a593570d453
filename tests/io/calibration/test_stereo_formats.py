"""Files that describe raw and rectified images, and the variants of KITTI, SLAM and NeRF files."""

import json
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.lenses import Fisheye, Pinhole
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.read import read_calibration, read_camera
from tests.io.calibration_samples import (
    IMAGES,
    INTRINSICS,
    LEFT,
    PINHOLES,
    POSE,
    RIGHT,
    D,
    T,
    assert_same_rays,
    camodocal,
    fields,
    kitti_raw,
    matrix,
    nerfstudio,
    rectification,
    ros,
    spaced,
    storage,
)


@pytest.fixture
def read(tmp_path):
    def written(*texts, images=IMAGES, size=(640, 480), **options):
        paths = [tmp_path / f"given{number}" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        return read_calibration(paths, images, size_of=lambda _: size, **options)

    return written


def assert_rectified(found):
    projection = rectification()[2]
    assert_same_rays(
        (found.left, found.right), [Pinhole(640, 480, *projection[[0, 1, 0, 1], [0, 1, 2, 2]])] * 2
    )
    np.testing.assert_allclose(
        found.pose.matrix, Pose(np.eye(3), [-np.linalg.norm(T), 0, 0]).matrix, atol=1e-9
    )


@pytest.mark.parametrize("name", ["ros", "kitti-raw", "stella"])
def test_the_rectified_cameras_are_opencvs(samples, tmp_path, name):
    assert_rectified(samples[name].read(tmp_path).rectified)
    assert_rectified(samples[name].read(tmp_path, rectified=True))


def test_opencvs_own_extrinsics_give_the_rectified_cameras(read):
    more = dict(zip(["R1", "R2", "P1", "P2"], rectification(), strict=True))
    assert_rectified(read(storage(".yml", **INTRINSICS, R=POSE.R, T=T, **more), rectified=True))


@pytest.mark.parametrize("rectified", [False, True])
def test_the_images_show_whether_they_are_rectified(samples, tmp_path, rectified):
    """A textured plane 2 m away, projected by OpenCV."""
    noise = np.random.default_rng(0).integers(0, 256, (120, 120), np.uint8)
    texture = cv2.resize(noise, (960, 960), interpolation=cv2.INTER_CUBIC)
    grid = np.stack(np.meshgrid(np.arange(640.0), np.arange(480.0)), -1)[::8, ::8]
    images, (R1, R2, P1, P2) = [], rectification()
    for lens, pose, R, P in ((LEFT, Pose(np.eye(3), np.zeros(3)), R1, P1), (RIGHT, POSE, R2, P2)):
        K, k = (P[:, :3], None) if rectified else (matrix(lens), np.array([*D, 0.002]))
        # The centres of blocks of 8×8 pixels, between which cv2.resize interpolates.
        planar = cv2.undistortPoints(grid.reshape(-1, 1, 2) + 3.5, K, k).reshape(60, 80, 2)
        rays = np.dstack([planar, np.ones((60, 80))]) @ (R if rectified else np.eye(3)) @ pose.R
        centre = -pose.R.T @ pose.t
        on_plane = centre[:2] + rays[..., :2] * (2 - centre[2]) / rays[..., 2:]
        where = cv2.resize((480 + 130 * on_plane).astype(np.float32), (320, 240))
        images.append(cv2.remap(texture, where, None, cv2.INTER_LINEAR))
    samples["ros"].read(tmp_path)
    pair = sv.open_pair(*images, calibration=[tmp_path / "left.yaml", tmp_path / "right.yaml"])
    assert pair.left.camera.distortion == (() if rectified else PINHOLES[0].distortion)
    np.testing.assert_allclose(pair.pose.R, np.eye(3) if rectified else POSE.R, atol=1e-9)


def test_kittis_rectified_images_are_told_by_their_size(read):
    text = kitti_raw().replace("640 480\nR_rect", "600 400\nR_rect")
    assert read(text, size=(600, 400)).left.distortion == ()
    assert read(text).left == PINHOLES[0]


def test_kittis_cameras_are_chosen_by_their_folders(read):
    poses = [Pose(np.eye(3), [x, 0, 0]) for x in (0, -0.5, 0.06, -0.47)]
    text = fields("P0 P1 P2 P3", (spaced(matrix(LEFT) @ pose.matrix[:3]) for pose in poses))
    in_colour = read(text, images=(Path("image_2/0.png"), Path("image_3/0.png")))
    for found, x in ((read(text), -0.5), (in_colour, -0.53), (read(text, cameras=("2", "1")), -0.56)):
        np.testing.assert_allclose(found.pose.t, [x, 0, 0], atol=1e-12)


def test_ros_cameras_calibrated_one_by_one_give_no_pose(read):
    texts = (ros(lens, np.eye(3), matrix(lens) @ np.eye(3, 4)) for lens in (LEFT, RIGHT))
    assert read(*texts).pose is None


def test_a_fisheyes_fifth_coefficient_must_be_zero(read):
    with pytest.raises(InputError, match="fisheye has four coefficients"):
        read(ros(LEFT, np.eye(3), np.zeros((3, 4)), "equidistant"))


def test_an_rgbd_cameras_baseline_is_no_pose(read):
    text = fields("width height fx fy cx cy bf", (*LEFT, 40.05), "Camera.")
    np.testing.assert_allclose(read(text).pose.t, [-0.1, 0, 0])
    assert read(text + "DepthMapFactor: 5000.0\n").pose is None


def test_camodocals_fisheye_counts_its_coefficients_from_two(read):
    head = camodocal().partition("mirror_parameters")[0].replace("MEI", "KANNALA_BRANDT")
    terms = fields("mu mv u0 v0 k2 k3 k4 k5", (*LEFT[2:], *D), "  ")
    assert read(f"{head}projection_parameters:\n{terms}").left == Fisheye(*LEFT, D)


def test_one_decimal_comma_between_braces_is_refused(samples, tmp_path):
    with pytest.raises(InputError, match=r"Line \d+ has a decimal comma"):
        samples["basalt"].read(tmp_path, samples["basalt"].content.replace("400.5", "400,5"))


def test_a_nerfstudio_folder_is_a_data_set_with_its_masks(tmp_path):
    project = json.loads(nerfstudio())
    project["frames"][0]["mask_path"] = "hidden.png"
    (tmp_path / "transforms.json").write_text(json.dumps(project))
    (tmp_path / "images").mkdir()
    for image in IMAGES:
        Image.new("L", (160, 120), 128).save(tmp_path / "images" / image)
    Image.fromarray(np.tile(np.arange(160) < 80, (120, 1))).save(tmp_path / "hidden.png")
    pair = sv.open_dataset(tmp_path).pairs[0]
    np.testing.assert_allclose(pair.pose.matrix, POSE.matrix, atol=1e-9)
    assert pair.left.image.share == pytest.approx(pair.right.image.share / 2, rel=0.1)


def test_a_nerf_camera_looks_along_minus_z_with_y_up(read):
    moved = np.eye(4)
    moved[:3, 3] = 1, 2, -3
    frames = [
        {"file_path": image.stem, "transform_matrix": pose.tolist()}
        for image, pose in zip(IMAGES, (np.eye(4), moved), strict=True)
    ]
    found = read(json.dumps({"camera_angle_x": np.pi / 2, "frames": frames}))
    # The right camera is to the right, above and ahead.
    np.testing.assert_allclose(-found.pose.t, [1, -2, 3])
    assert (found.left.fx, found.left.cx) == pytest.approx((320, 319.5))


def test_a_binary_sphere_is_told_from_colmaps_model_with_that_id(tmp_path):
    (tmp_path / "cameras.bin").write_bytes(struct.pack("<QIiQQ3d", 1, 1, 11, 512, 256, 1, 256, 128))
    (tmp_path / "images.bin").write_bytes(struct.pack("<QI7dI6sQ", 1, 1, 1, *[0] * 6, 1, b"a.jpg", 0))
    assert read_camera(tmp_path, Path("a.jpg")) == Equirectangular(512, 256)
