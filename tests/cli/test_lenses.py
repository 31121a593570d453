"""Matching fisheye, mirror and pinhole images: the correspondences are correct, and avoid black borders."""

import json
import struct

import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from stereoviz.cli.app import run
from stereoviz.geometry.pose import pose_difference
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error
from tests.photographs import CENTRE, CIRCLE_RADIUS, MIRROR_HOLE, OPTIONS, SIDE, rays_of, save_through


def command(*words):
    return run([str(word) for word in words])


def pixels(path, side):
    return np.array([pair[side]["pixel"] for pair in json.loads(path.read_bytes())["pairs"]])


@pytest.mark.parametrize("lens", OPTIONS)
def test_the_pixels_are_correct_and_no_atom_is_on_the_border(room, room_files, tmp_path, lens):
    images = [save_through(lens, getattr(room, side), tmp_path / f"{side}.jpg") for side in ("left", "right")]
    given = ("--lens", lens, "--fov", OPTIONS[lens], "--pose", room_files / "pose.json", "--rows", 256)
    path = tmp_path / "pairs.json"
    assert command("match", *images, *given, "--all", "-o", path) == 0
    left, right = pixels(path, "left"), pixels(path, "right")
    verified = np.array([pair["verified"] for pair in json.loads(path.read_bytes())["pairs"]])
    errors = ground_truth_error(room, rays_of(lens, left[verified]), rays_of(lens, right[verified]))
    assert len(errors) > 50
    assert np.mean(errors < CORRECT_WITHIN) > 0.96
    both = np.concatenate([left, right])
    radii = np.hypot(*(both - CENTRE).T)
    margin = np.minimum(both, SIDE - 1 - both) if lens == "pinhole" else CIRCLE_RADIUS - radii
    assert margin.min() > 2
    assert lens != "mirror" or radii.min() > MIRROR_HOLE + 2


def test_an_unknown_lens_exits_2_and_names_the_options(room, tmp_path, capsys):
    image = save_through("fisheye", room.left, tmp_path / "a.jpg")
    assert command("match", image, image, "-o", tmp_path / "pairs.json") == 2
    message = capsys.readouterr().err
    options = ("a.jpg", "--calibration", "--lens", "--fov", "--circle", "--inner-radius", "--outer-radius")
    assert all(option in message for option in options)
    assert list(tmp_path.iterdir()) == [image]


@pytest.mark.parametrize("order", [1, -1])
def test_a_lens_is_not_applied_to_a_panorama_beside_it(room, room_files, tmp_path, order):
    images = [room_files / "left.png", save_through("fisheye", room.right, tmp_path / "a.jpg")][::order]
    pair = sv.open_pair(*images, lens="fisheye", fov_deg=190)
    whole, part = (pair.left, pair.right)[::order]
    assert np.array_equal(whole.image.colour, room.left.image.colour)
    assert (part.camera.cx, part.camera.cy) == pytest.approx(CENTRE, abs=0.5)


def test_an_oversized_header_is_refused_before_either_image_is_decoded(
    room_files, tmp_path, monkeypatch, capsys
):
    Image.new("RGB", (640, 320)).save(path := tmp_path / "huge.jpg")
    sizes = struct.pack(">HH", 320, 640), struct.pack(">HH", 30_000, 60_000)
    path.write_bytes(path.read_bytes().replace(*sizes, 1))
    monkeypatch.setattr("stereoviz.io.images.pair.read_image", pytest.fail)
    assert command("match", room_files / "left.png", path, "-o", tmp_path / "pairs.json") == 2
    assert "huge.jpg is 60000×30000, over the limit" in capsys.readouterr().err


def test_the_mirror_sample(shared_data):
    folder = shared_data / "room-mirror"
    pair = sv.open_pair(folder / "left.jpg", folder / "right.jpg", calibration=folder / "camchain.yaml")
    pairs = sv.match(pair, rows=384)
    assert len(pairs) >= 500
    assert np.mean(ground_truth_error(pair, pairs.left.ray, pairs.right.ray) < CORRECT_WITHIN) >= 0.96
    off_axis = np.degrees(np.arccos(np.concatenate([pairs.left.ray, pairs.right.ray])[:, 2]))
    assert 36 < off_axis.min() < off_axis.max() < 109


def test_the_fisheye_sample(shared_data):
    folder = shared_data / "fisheye-rig"
    pair = sv.open_pair(*sorted(folder.glob("*.png")), calibration=sorted(folder.glob("*.yaml")))
    assert len(sv.match(pair, rows=512)) >= 500
    rotation_error, translation_error = np.degrees(
        pose_difference(sv.estimate_pose(pair.with_pose(None)), pair.pose)
    )
    assert rotation_error < 0.5
    assert translation_error < 3
