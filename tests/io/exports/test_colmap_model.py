"""pycolmap reads each model, and projects its points with COLMAP's own lenses."""

import re
from dataclasses import replace

import numpy as np
import pycolmap
import pytest

from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry import layouts, lenses
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import unit
from stereoviz.io.calibration.read import read_calibration
from stereoviz.io.calibration.recognise import read_rig
from stereoviz.io.exports import colmap_model
from stereoviz.io.exports.colmap_model import write_colmap
from stereoviz.io.exports.source import ExportSource
from stereoviz.io.images.orientation import Reoriented
from tests.io.exports.scenes import ROTATED, seen_through

PANORAMA = Equirectangular(1024, 512)
BASE = (640, 480, 400, 410, 325, 232)
RADTAN = lenses.Pinhole(*BASE, (-0.2, 0.05, 0.003, -0.002))
FISHEYE = lenses.Fisheye(*BASE, (0.02, -0.01, 0.003, 0.0))
# Each camera, COLMAP's model for it, and the largest error allowed in pixels.
CAMERAS = [
    (PANORAMA, "EQUIRECTANGULAR", 1e-3),
    (lenses.Pinhole(*BASE), "PINHOLE", 1e-3),
    (RADTAN, "OPENCV", 1e-3),
    (lenses.Pinhole(*BASE, (-0.2, 0.05, 0.003, -0.002, 0.01, 0.02, 0, 0)), "FULL_OPENCV", 1e-3),
    (FISHEYE, "OPENCV_FISHEYE", 1e-3),
    (lenses.FieldOfView(*BASE, 0.9), "FOV", 1e-3),
    (lenses.Eucm(*BASE, 0.6, 1.1), "EUCM", 1e-3),
    (lenses.Unified(*BASE, 0.9), "EUCM", 1e-3),
    (lenses.DoubleSphere(*BASE, -0.2, 0.6), "OPENCV_FISHEYE", 0.05),
    (lenses.Ocam(640, 480, (-300, 0, 1e-3), (), 236, 322), "OPENCV_FISHEYE", 0.05),
    (lenses.Unified(*BASE, 0.95, (-0.08, 0.012, 0.004, -0.002)), "THIN_PRISM_FISHEYE", 1.0),
    (Reoriented(PANORAMA, 3), "EQUIRECTANGULAR", 1e-3),
    *((Reoriented(RADTAN, orientation), "OPENCV", 1e-3) for orientation in (3, 6, 8)),
    (Reoriented(FISHEYE, 6), "OPENCV_FISHEYE", 1e-3),
]


def read(folder, form="binary"):
    model = pycolmap.Reconstruction()
    getattr(model, f"read_{form}")(folder)
    model.update_point_3d_errors()
    return model


@pytest.mark.parametrize("form", ["binary", "text"])
@pytest.mark.parametrize(("camera", "name", "tolerance"), CAMERAS)
def test_colmap_projects_the_points_onto_the_original_pixels(tmp_path, camera, name, tolerance, form):
    source, points, pixels = seen_through(tmp_path, camera)
    stated = re.search(r"within (.*) pixels", " ".join(write_colmap(tmp_path / "model", source)))
    model = read(tmp_path / "model", form)
    assert bool(stated) == (tolerance > 1e-3)
    tolerance = min(tolerance, float(stated[1]) + 0.01) if stated else tolerance
    assert [(each.model.name, each.width) for each in model.cameras.values()] == [(name, camera.width)]
    assert np.allclose([model.points3D[number + 1].xyz for number in range(len(points))], points)
    assert np.array_equal(model.points3D[1].color, source.pairs.colour[0])
    assert max(point.error for point in model.points3D.values()) < tolerance
    for side, file in enumerate(["left.jpg", "right.jpg"]):
        keypoints = [each.xy for each in model.find_image_with_name(file).points2D]
        assert np.allclose(keypoints, pixels[:, side] + 0.5, atol=1e-3)


def test_two_cameras_and_awkward_names(tmp_path):
    names = ("é 图/a b.jpg", "other/a (2).jpg")
    notes = write_colmap(tmp_path / "model", seen_through(tmp_path, FISHEYE, PANORAMA, names=names)[0])
    model = read(tmp_path / "model")
    assert [model.images[number].name for number in (1, 2)] == list(names)
    assert model.num_cameras() == 2
    assert model.compute_mean_reprojection_error() < 1e-3
    assert f"start at {tmp_path.resolve()}" in notes[-1]


def test_an_error_across_the_seam_wraps(tmp_path):
    stored = seen_through(tmp_path, PANORAMA, pose=Pose(np.eye(3), [0, 0.3, 0]))[0].pairs[:1]
    left = PANORAMA.ray_from_pixel(np.array([1023.4, 256]))
    right = PANORAMA.pixel_from_ray(stored.depth[0] * left + stored.pose.t) + np.array([0.2, 0])
    stored = replace(stored, rays=np.array([[left, PANORAMA.ray_from_pixel(right)]]))
    write_colmap(tmp_path / "model", ExportSource.of_pairs("pairs.json", stored))
    model = pycolmap.Reconstruction(tmp_path / "model")
    assert [model.images[side].points2D[0].xy[0] for side in (1, 2)] == pytest.approx([1023.9, 0.1])
    assert model.points3D[1].error == pytest.approx(0.1)


def test_points_behind_a_mirror_are_left_out_and_counted(tmp_path):
    source, points, _ = seen_through(tmp_path, lenses.Unified(900, 900, 260, 260, 449.5, 449.5, 0.9))
    in_front = (source.pairs.rays[..., 2] > 1e-3).all(axis=1).sum()
    notes = write_colmap(tmp_path / "model", source)
    assert read(tmp_path / "model").num_points3D() == in_front < len(points)
    assert f"Left out {len(points) - in_front} " in notes[1]


@pytest.mark.parametrize(
    ("camera", "more", "error", "cause"),
    [
        (layouts.CubeMap(600, 100, "strip"), {}, InputError, "no camera model for left.jpg"),
        (lenses.Unified(*BASE, 1.0, skew=40), {}, InputError, "pixels off"),
        (Reoriented(RADTAN, 2), {}, InputError, "mirrors"),
        (PANORAMA, {"names": ("a.jpg", "a.jpg")}, InputError, "a file for each view"),
        (PANORAMA, {"pose": ROTATED}, NoAnswerError, "one centre"),
    ],
)
def test_a_refused_export_leaves_nothing(tmp_path, camera, more, error, cause):
    with pytest.raises(error, match=cause):
        write_colmap(tmp_path / "model", seen_through(tmp_path, camera, **more)[0])
    assert not list(tmp_path.iterdir())


def test_only_our_own_model_is_replaced_and_only_by_a_complete_one(tmp_path, monkeypatch):
    folder, source = tmp_path / "model", seen_through(tmp_path, PANORAMA)[0]
    write_colmap(folder, seen_through(tmp_path, FISHEYE)[0])
    write_colmap(folder, seen_through(tmp_path, RADTAN)[0])

    def full_disk(*_):
        yield "", b""
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(colmap_model, "_point_records", full_disk)
    with pytest.raises(InputError, match="disk is full"):
        write_colmap(folder, source)
    assert list(tmp_path.iterdir()) == [folder]
    model = read(folder)
    assert model.cameras[1].model.name == "OPENCV"
    model.write(folder)
    with pytest.raises(InputError, match="did not write"):
        write_colmap(folder, source)


@pytest.mark.parametrize(("camera", "tolerance"), [(each[0], each[2]) for each in CAMERAS])
def test_an_exported_model_is_read_again(tmp_path, camera, tolerance):
    source, points, pixels = seen_through(tmp_path, camera)
    write_colmap(tmp_path / "model", source)
    found = read_calibration([tmp_path / "model"], (tmp_path / "left.jpg", tmp_path / "right.jpg"))
    left = read_rig(tmp_path / "model").of_image(tmp_path / "left.jpg").camera_from_world
    in_right = (points @ left.R.T + left.t) @ found.pose.R.T + found.pose.t
    assert np.abs(found.right.pixel_from_ray(unit(in_right)) - pixels[:, 1]).max() < tolerance
