"""The samples in data/awkward, through Python and the commands.

Unless a test says otherwise, they show a slab at z = 2 m before a wall at z = 4 m, through `PINHOLE`.
"""

import json
import logging

import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from stereoviz.api.datasets import pair_files
from stereoviz.api.inputs import open_pair_steps
from stereoviz.cli.app import run
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.lenses import DoubleSphere, Fisheye, Pinhole, Unified
from stereoviz.io.calibration.read import read_calibration
from stereoviz.io.results.pose import read_pose
from stereoviz.progress import finish
from tests.io.calibration_samples import IMAGES, assert_same_rays

PINHOLE = Pinhole(320, 240, 277.128, 277.128, 159.5, 119.5)
LENS = {"lens": "pinhole", "fov_deg": 60}
VGA = (640, 480, 400, 400, 320, 240)


@pytest.fixture(autouse=True)
def in_the_folder(shared_data, monkeypatch, caplog):
    monkeypatch.chdir(shared_data / "awkward")
    caplog.set_level(logging.INFO, "stereoviz")


def images(folder, suffix="jpg"):
    return f"{folder}/l.{suffix}", f"{folder}/r.{suffix}"


def ros(folder):
    return [f"{folder}/left.yaml", f"{folder}/right.yaml"]


def assert_translation(pose, x):
    np.testing.assert_allclose(pose.matrix[:3], np.column_stack([np.eye(3), [x, 0, 0]]), atol=1e-6)


def matched_points(folder, arguments):
    """From the command `match`, in the left camera's frame."""
    assert run(["match", *arguments.split(), "--rows", "256", "-o", str(folder / "pairs.json")]) == 0
    pairs = json.loads((folder / "pairs.json").read_bytes())["pairs"]
    return np.array([np.multiply(pair["left"]["ray"], pair["depth"]) for pair in pairs if pair["depth"]])


def slab_and_wall(points):
    off_axis = np.hypot(points[:, 0], points[:, 1]) / points[:, 2]
    return np.median(points[off_axis < 0.1, 2]), np.median(points[off_axis > 0.33, 2])


@pytest.mark.parametrize("folder", ["tenbit", "thermal16", "twelvebit"])
def test_more_than_8_bits_give_the_8_bit_image(folder):
    deep, plain = sv.open_pair(*images(folder, "png"), **LENS), sv.open_pair(*images("kitti"), **LENS)
    for ours, theirs in ((deep.left.image, plain.left.image), (deep.right.image, plain.right.image)):
        values, expected = (each.colour[each.valid].mean(axis=1) for each in (ours, theirs))
        assert np.corrcoef(values, expected)[0, 1] > 0.98
        assert values.std() == pytest.approx(expected.std(), rel=0.05)


def test_stacked_fisheye_discs_are_found_from_the_frames_shape():
    with pytest.raises(sv.InputError, match="give --lens dual-fisheye"):
        sv.open_pair(*images("dual-stacked"))
    small = (np.asarray(Image.open(path).reduce(2)) for path in images("dual-stacked"))
    pair = sv.open_pair(*small, lens="dual-fisheye", fov_deg=200)
    rays = pair.left.camera.ray_from_pixel(np.array([[99.5, 99.5], [99.5, 299.5]]))
    np.testing.assert_allclose(rays, [[0, 0, 1], [0, 0, -1]], atol=0.005)
    pose = sv.estimate_pose(pair, "sift")
    np.testing.assert_allclose(pose.matrix[:3], np.column_stack([np.eye(3), [-1, 0, 0]]), atol=0.02)


@pytest.mark.parametrize("folder", ["mask-upside-down", "mask-short-name"])
def test_a_projects_mask_hides_the_red_part(folder):
    dataset = sv.open_dataset(folder)
    by_itself = finish(open_pair_steps(pair_files(dataset, 0, 1)))
    for view in (dataset.views[0], by_itself.right):
        red, green, blue = view.image.colour[view.image.valid].astype(int).T
        assert len(red) > 1000 and np.mean(red > np.maximum(green, blue) + 60) < 0.01


@pytest.mark.parametrize(("name", "size"), [("aspect43", (240, 180)), ("aspect21", (260, 130))])
def test_an_exif_focal_length_gives_a_pinhole(name, size, caplog):
    camera = sv.open_pair(f"exif/{name}-l.jpg", f"exif/{name}-r.jpg").right.camera
    assert isinstance(camera, Pinhole)
    assert np.hypot(*size) / camera.fx == pytest.approx(43.267 / 26, rel=1e-4)
    assert "26 mm" in caplog.text


@pytest.mark.parametrize("name", ["flat/212.jpg", "plaza/left.jpg"])
def test_a_real_panorama_with_an_ordinary_focal_length_stays_a_panorama(name, tmp_path):
    exif = Image.open("exif/aspect21-l.jpg").info["exif"]
    Image.open(f"../{name}").resize((512, 256)).save(path := tmp_path / "a.jpg", exif=exif)
    assert sv.open_pair(path, path).left.camera == Equirectangular(512, 256)


def test_an_mpo_files_frames_are_left_and_right(tmp_path):
    given = ["mpo/pair.mpo", "--lens", "pinhole", "--fov", "60", "--method", "sift"]
    assert run(["pose", *given, "-o", str(tmp_path / "pose.json")]) == 0
    np.testing.assert_allclose(read_pose(tmp_path / "pose.json").t, [-1, 0, 0], atol=0.05)


def test_shifted_views_in_one_file_keep_near_and_far_in_order(tmp_path, capsys, monkeypatch):
    left, right = map(Image.open, images("shifted-eyes"))
    left.save(path := tmp_path / "a.mpo", save_all=True, append_images=[right], quality=95)
    monkeypatch.chdir(tmp_path)
    slab, wall = slab_and_wall(matched_points(tmp_path, f"{path.name} --lens pinhole --fov 60"))
    assert 0 < 2 * slab < wall
    assert json.loads((tmp_path / "pairs.json").read_bytes())["pose"]["t"][0] < -0.99
    assert "only relative" in " ".join(capsys.readouterr().err.split())


def test_only_negative_disparities_without_a_calibration_are_shifted(tmp_path):
    both = np.hstack([np.asarray(Image.open(path)) for path in images("shifted-eyes")])
    with pytest.warns(UserWarning, match="only relative"):
        pair = sv.open_pair(both, split="side-by-side", **LENS)
    # The wall's disparity is 8.3 pixels less the shift of 50. It is moved to 1° of parallax.
    assert pair.right.camera.part.cx - pair.left.camera.part.cx == pytest.approx(41.7 + 4.8, abs=0.5)
    calibrated = sv.open_pair(both, split="side-by-side", calibration="shifted-eyes/calib.txt")
    assert (calibrated.left.camera.part.cx, calibrated.right.camera.part.cx) == (134.5, 184.5)
    assert sv.open_pair("mpo/pair.mpo", **LENS).right.camera.cx == 159.5


def test_two_shifted_files_give_a_warning():
    with pytest.warns(UserWarning, match="right camera comes out to the left"):
        sv.estimate_pose(sv.open_pair(*images("shifted-eyes"), **LENS), "sift")


def test_half_width_views_take_a_pixel_aspect():
    with pytest.warns(UserWarning, match="--pixel-aspect 2"):
        sv.open_pair(np.zeros((48, 64), np.uint8), split="side-by-side", **LENS)
    pair = sv.open_pair("half-sbs/both.jpg", split="side-by-side", pixel_aspect=2, **LENS)
    lens = pair.right.camera.part
    assert (lens.fx, lens.fy, lens.cx, lens.cy) == pytest.approx((277.128, 554.256, 159.5, 239.5), abs=1e-3)
    assert pair.left.share == pytest.approx(sv.open_pair(*images("kitti"), **LENS).left.share, rel=0.02)


@pytest.mark.parametrize(
    "calibration",
    [ros("ros-stereo"), ros("ros-rectified"), ["kitti/calib.txt"], ["bare-k/K.txt"], ["orbslam/cam.yaml"]],
    ids=lambda paths: paths[0],
)
def test_a_calibration_gives_the_true_cameras_and_pose(calibration):
    pair = sv.open_pair(*images(calibration[0].split("/")[0]), calibration=calibration)
    assert_same_rays((pair.left.camera, pair.right.camera), [PINHOLE] * 2)
    assert_translation(pair.pose, -0.12)
    assert pair.pose.unit == "metres"


@pytest.mark.parametrize("name", ["kitti/calib.txt", "bare-k/K.txt", "orbslam/cam.yaml"])
def test_such_a_file_is_a_pose_too(name, shared_data):
    assert_translation(read_pose(shared_data / "awkward" / name), -0.12)


def test_rectified_images_are_recognised_and_an_option_overrides(tmp_path, capsys):
    given = " ".join([*images("ros-rectified"), *(f"--calibration {path}" for path in ros("ros-rectified"))])
    assert slab_and_wall(matched_points(tmp_path, given)) == pytest.approx((2, 4), rel=0.03)
    assert "fit the rectified cameras" in " ".join(capsys.readouterr().err.split())
    raw = sv.open_pair(*images("ros-rectified"), calibration=ros("ros-rectified"), rectified=False)
    assert (raw.right.camera.cx, raw.right.camera.distortion[0]) == (165, -0.25)


def test_colmaps_sphere_is_equirectangular():
    pair = sv.open_dataset("colmap-sphere").pairs[0]
    assert pair.left.camera == Equirectangular(512, 256)
    assert_translation(pair.pose, -0.3)


@pytest.mark.parametrize(
    ("name", "camera", "x"),
    [
        ("ros_equi5.yaml", Fisheye(*VGA, (-0.005, 0.04, -0.04, 0.007)), None),
        ("ros_empty_d.yaml", Pinhole(*VGA), None),
        ("basalt.json", DoubleSphere(640, 480, 158, 158, 320, 240, -0.17, 0.59), -0.1),
        ("kitti360_mei.yaml", Unified(640, 480, 600, 600, 320, 240, 2.2, (0.01, 1.6, 0, 0)), None),
        ("kitti_cam_to_cam.txt", Pinhole(*VGA, (-0.3, 0.2, 0, 0, -0.07)), -0.5),
        ("stella.yaml", Fisheye(*VGA, (0, 0, 0, 0)), None),
        ("cv_b64.yml", Pinhole(*VGA, (-0.1, 0.01, 0, 0, 0)), -0.1),
        ("cv_comment.json", Pinhole(*VGA, (-0.1, 0.01, 0, 0, 0)), -0.1),
    ],
)
def test_other_tools_calibrations(name, camera, x, shared_data):
    found = read_calibration([shared_data / "awkward/calibrations" / name], IMAGES)
    assert found.left == found.right == camera
    assert (found.pose is None) == (x is None)
    if x:
        assert_translation(found.pose, x)


@pytest.mark.parametrize(
    ("name", "tool"), [("metashape_project.xml", "Metashape"), ("sfm_data.json", "OpenMVG")]
)
def test_an_unsupported_project_is_named_with_a_remedy(name, tool):
    path, message = f"calibrations/{name}", rf"{name} is an? {tool} project.*(?i:colmap)"
    for opening in (
        lambda: sv.open_pair(*images("kitti"), calibration=path),
        lambda: sv.open_pair(*images("kitti"), path, **LENS),
        lambda: sv.open_dataset(path),
    ):
        with pytest.raises(sv.InputError, match=message):
            opening()
