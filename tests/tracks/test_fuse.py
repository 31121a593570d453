import json
import pickle

import numpy as np
import pycolmap
import pytest
import trimesh

import stereoviz as sv
from benchmarks.scenes.walks import surface_errors
from stereoviz.api.tracks import match_dataset_steps
from stereoviz.cli.app import run
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.io.results.cloud import read_cloud
from stereoviz.io.results.tracks import read_tracks
from stereoviz.progress import finish
from stereoviz.tracks.cloud import DenseCloud
from stereoviz.tracks.fuse import _fuse_view, _ViewDepth


def inside_a_ball(x, radius=2.0):
    """The exact depth map of a camera on the x axis."""
    camera = Equirectangular(128, 64)
    rays = pixel_rays(camera)
    ranges = (np.sqrt(radius**2 - x**2 + (x * rays[..., 0]) ** 2) - x * rays[..., 0]).astype(np.float32)
    pose, reliable = sv.Pose(np.eye(3), [-x, 0, 0]), np.ones(ranges.shape, bool)
    return _ViewDepth(camera, pose, ranges, ranges / 100, reliable, -rays, np.zeros(rays.shape, np.uint8))


def fused(maps):
    turns = (maps[first:] + maps[:first] for first in range(len(maps)))
    return DenseCloud.concatenate([_fuse_view("metres", np.pi / 64, each) for each in turns])


def test_a_depth_that_only_one_view_has_is_left_out():
    maps = [inside_a_ball(x) for x in (-0.2, 0, 0.2)]
    maps[0].range[20:30, 20:40] *= 0.8
    maps[2].range[40:50] = np.inf
    assert np.allclose(np.linalg.norm(fused(maps).point, axis=1), 2, rtol=0.01)


def test_the_cloud_grows_with_the_surface_and_not_with_the_views():
    few, many = (fused([inside_a_ball(x) for x in np.linspace(-0.2, 0.2, count)]) for count in (2, 6))
    assert 4000 < len(many) < 1.15 * len(few)


def test_agreeing_depths_are_averaged():
    cloud = fused([inside_a_ball(-0.1, 2.01), inside_a_ball(0.1, 1.99)])
    assert np.median(np.abs(np.linalg.norm(cloud.point, axis=1) - 2)) < 0.003


class Pickling:
    """Sends everything as a cluster would."""

    def map(self, function, items):
        for item in items:
            sent, argument = pickle.loads(pickle.dumps((function, item)))
            yield pickle.loads(pickle.dumps(sent(argument)))


def test_the_command_fuses_the_true_surface_and_exports_it(dataset_file, tmp_path, capsys):
    out, dataset = tmp_path / "out", sv.open_dataset(dataset_file)
    assert run(["match", str(dataset_file), "--dense", "-o", str(out), "--rows", "192"]) == 0
    cloud, theirs = read_tracks(out / "tracks.json", dense=True).dense, trimesh.load(out / "dense.ply")
    assert f"Fused {len(cloud):,} points" in capsys.readouterr().out and len(cloud) > 15_000
    assert np.array_equal(theirs.vertices, cloud.point) and np.array_equal(theirs.colors[:, :3], cloud.colour)
    # A baseline of 0.1 m at 192 rows gives the walls a disparity of two pixels.
    assert np.median(surface_errors(cloud.point[::10], dataset)) < 0.02
    floor = cloud[np.abs(cloud.point[:, 1]) < 0.03]
    assert np.median(floor.normal[:, 1]) < -0.95

    settings = sv.MatchSettings(rows=192)
    job = match_dataset_steps(dataset, None, sv.Dictionary.default(), settings, Pickling(), dense=True)
    sv.export(finish(job).found.dense, tmp_path / "again.ply")
    assert (tmp_path / "again.ply").read_bytes() == (out / "dense.ply").read_bytes()

    assert run(["export", str(out), "--format", "colmap", "--pinhole", "-o", str(tmp_path / "splat")]) == 0
    model = pycolmap.Reconstruction(tmp_path / "splat" / "sparse" / "0")
    model.update_point_3d_errors()
    assert model.num_images() == 18 and model.num_points3D() > 300
    assert max(point.error for point in model.points3D.values()) < 1

    (tmp_path / "again.ply").write_bytes((out / "dense.ply").read_bytes()[:-1])
    with pytest.raises(sv.InputError, match="truncated"):
        read_cloud(tmp_path / "again.ply")
    assert run(["match", str(dataset_file), "-o", str(out), "--rows", "64"]) == 0
    assert not (out / "dense.ply").exists() and "dense" not in json.loads((out / "tracks.json").read_text())


def test_options_that_do_not_apply_are_refused(dataset_file, tmp_path, capsys):
    images = [str(dataset_file.parent / "views" / name) for name in ("00.png", "01.png")]
    assert run(["match", *images, "--dense", "-o", str(tmp_path / "pairs.json")]) == 2
    assert run(["export", images[0], "--pinhole", "-o", str(tmp_path / "cloud.ply")]) == 2
    said = capsys.readouterr().err
    assert "stereoviz depth" in said and "--format colmap" in said
