import json
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image

import stereoviz as sv
from stereoviz.cli.app import run
from stereoviz.geometry.rays import unit
from stereoviz.sphere.ground_truth import range_along
from tests.depth.box_room import PANORAMA, exact_depth

DEPTH = ["depth", "left.png", "right.png", "--rows", "128"]
POSED = [*DEPTH, "--pose", "pose.json"]


@pytest.fixture(autouse=True)
def folder(room_files, tmp_path, monkeypatch):
    shutil.copytree(room_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def depth(room):
    return sv.estimate_depth(room, rows=128)


def errors(room, points):
    return np.abs(np.linalg.norm(points, axis=-1) / range_along(room.left.ranges, unit(points)) - 1)


def test_the_command_writes_true_ranges_and_fills_only_on_request(room, depth, capsys):
    assert run([*POSED, "-o", "depth.npy"]) == run([*POSED, "--fill", "-o", "filled.TIFF"]) == 0
    assert "are reliable" in capsys.readouterr().out
    ranges, filled = np.load("depth.npy"), cv2.imread("filled.TIFF", cv2.IMREAD_UNCHANGED)
    assert ranges.dtype == filled.dtype == np.float32
    assert np.array_equal(np.isnan(ranges), ~depth.reliable) and not depth.reliable.all()
    assert np.array_equal(filled, depth.range, equal_nan=True)
    assert np.median(errors(room, (depth.rays * ranges[..., None])[depth.reliable])) < 0.03


def test_a_missing_pose_is_estimated_and_a_wrong_one_warns(room):
    estimated = sv.estimate_depth(replace(room, pose=None, baseline=0.3), rows=128)
    assert isinstance(estimated.pose, sv.PoseEstimate)
    assert np.median(errors(room, (estimated.rays * estimated.range[..., None])[estimated.reliable])) < 0.03
    with pytest.warns(UserWarning) as caught:
        sv.estimate_depth(room.with_pose(room.pose.inverse()), rows=64)
    assert "inverse" in str(caught[0].message) and caught[0].filename == __file__


def test_png_holds_millimetres_and_never_a_clipped_range(depth):
    sv.export(depth, "depth.png")
    near = depth.reliable & (depth.range < 60)
    read = cv2.imread("depth.png", cv2.IMREAD_UNCHANGED)
    assert read.dtype == np.uint16 and not read[~depth.reliable].any()
    assert np.abs(read[near] - 1000 * depth.range[near]).max() <= 0.501
    large = replace(depth, range=30 * depth.range)
    with pytest.warns(UserWarning, match="beyond 65.535 m"):
        sv.export(large, "depth.png", fill=True)
    assert np.array_equal(cv2.imread("depth.png", cv2.IMREAD_UNCHANGED) > 0, large.range < 65.5355)
    with pytest.raises(sv.InputError, match="baseline"):
        sv.export(replace(depth, pose=sv.Pose(np.eye(3), [1, 0, 0])), "other.png")


def test_trimesh_reads_the_cloud_and_the_textured_mesh(room, depth):
    sv.export(depth, "cloud.ply")
    cloud = trimesh.load("cloud.ply")
    assert np.median(errors(room, cloud.vertices)) < 0.03
    assert (
        np.abs(cloud.colors[:, :3] - room.left.image.colour_at(unit(cloud.vertices)).astype(int)).mean() < 6
    )
    sv.export(depth, "room.glb")
    (mesh,) = trimesh.load("room.glb").geometry.values()
    centres = mesh.triangles_center * (1, -1, -1)
    assert np.median(errors(room, centres)) < 0.03
    assert (np.sum(mesh.face_normals * mesh.triangles_center, axis=1) < 0).all()
    seen = trimesh.visual.uv_to_color(
        mesh.visual.uv[mesh.faces].mean(1), mesh.visual.material.baseColorTexture
    )
    assert np.median(np.abs(seen[:, :3] - room.left.image.colour_at(unit(centres)).astype(int))) < 5


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ([*DEPTH, "-o", "out.png"], 2, "--baseline"),
        ([*POSED, "-o", "out.jpg"], 2, "npy, tif, png, ply or glb"),
        ([*POSED, "--overwrite", "-o", "right.png"], 2, "one of the inputs"),
        (["depth", "left.png", "-o", "out.npy"], 2, "given alone"),
        (["depth", "left.png", "left.png", "--pose", "still.json", "-o", "out.png"], 3, "only by a rotation"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(arguments, code, words, capsys):
    Path("still.json").write_text(json.dumps({"R": np.eye(3).tolist(), "t": [0, 0, 0]}))
    assert run(arguments) == code
    assert words in capsys.readouterr().err
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("name", ["holiday.png", "holiday.tif"])
def test_a_photograph_is_replaced_only_on_request_and_a_depth_map_always(depth, name):
    Image.open("left.png").save(name)
    with pytest.raises(sv.InputError, match="not an earlier depth map"):
        sv.export(depth, name)
    assert cv2.imread(name, cv2.IMREAD_UNCHANGED).ndim == 3
    sv.export(depth, name, overwrite=True)
    sv.export(depth, name)
    assert cv2.imread(name, cv2.IMREAD_UNCHANGED).ndim == 2


def test_an_image_that_pillow_cannot_read_is_not_replaced(depth):
    cv2.imwrite("radiance.tif", np.ones((4, 8, 3), np.float32))
    with pytest.raises(sv.InputError, match="not an earlier depth map"):
        sv.export(depth, "radiance.tif")
    assert cv2.imread("radiance.tif", cv2.IMREAD_UNCHANGED).shape == (4, 8, 3)


def test_a_filled_mesh_leaves_out_unreliable_shards_but_keeps_imprecise_walls():
    depth = exact_depth(PANORAMA)
    depth.range[56:70, 186:200] = 20
    depth.sigma[:] = depth.range / 5
    sv.export(depth, "room.glb", fill=True)
    (mesh,) = trimesh.load("room.glb").geometry.values()
    assert np.linalg.norm(mesh.vertices, axis=1).max() < 4.5
    assert unit(mesh.vertices)[:, 0].max() > 0.9


def test_neither_photograph_of_a_depth_map_is_ever_replaced():
    depth = sv.estimate_depth(sv.open_pair("left.png", "right.png", "pose.json"), rows=128)
    for image in (Path("left.png"), Path("right.png")):
        before = image.read_bytes()
        with pytest.raises(sv.InputError, match="is one of the inputs"):
            sv.export(depth, image, overwrite=True)
        assert image.read_bytes() == before
