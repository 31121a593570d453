"""From photographs through `match` and `export` to other tools' readers."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pycolmap
import pytest
import trimesh
from PIL import Image

from stereoviz.cli.app import run
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error, range_along
from tests.photographs import SIDE, rays_of, save_through


@pytest.fixture(scope="module")
def matched(room_files, tmp_path_factory):
    folder = shutil.copytree(room_files, tmp_path_factory.mktemp("matched"), dirs_exist_ok=True)
    files = [folder / name for name in ("left.png", "right.png", "pose.json", "pairs.json")]
    command("match", *files[:2], "--pose", files[2], "--rows", 128, "--all", "-o", files[3])
    return folder


@pytest.fixture(autouse=True)
def folder(matched, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(matched, tmp_path, dirs_exist_ok=True))


def command(*words, code=0):
    assert run([str(word) for word in words]) == code


def exported_table(source):
    command("export", source, "-o", "table.CSV")
    with Path("table.CSV").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def numbers(rows, *names):
    return np.array([[row[name] for name in names] for row in rows], float)


def exported_model(source):
    command("export", source, "--format", "COLMAP", "-o", "model")
    model = pycolmap.Reconstruction("model")
    model.update_point_3d_errors()
    return model


def test_rejected_correspondences_are_marked_in_the_table_and_in_no_other_format(room, capsys):
    pairs = json.loads(Path("pairs.json").read_bytes())["pairs"]
    rows, verified = exported_table("pairs.json"), sum(pair["verified"] for pair in pairs)
    assert [(row["verified"] == "1", row["reason"]) for row in rows] == [
        (pair["verified"], pair["reason"]) for pair in pairs
    ]
    assert np.allclose(numbers(rows, "right_u", "right_v"), [pair["right"]["pixel"] for pair in pairs])
    command("export", "pairs.json", "-o", "a.pto")
    assert 0 < Path("a.pto").read_text().count("\nc ") == verified < len(pairs)
    assert f"{len(pairs) - verified:,} outliers are left out" in capsys.readouterr().out
    command("export", "pairs.json", "-o", "a.ply")
    points = trimesh.load("a.ply").vertices
    ranges = np.linalg.norm(points, axis=1)
    assert len(points) == sum(pair["depth"] is not None for pair in pairs)
    assert np.median(np.abs(ranges / range_along(room.left.ranges, points / ranges[:, None]) - 1)) < 0.05


@pytest.mark.parametrize("lens", ["fisheye", "pinhole"])
def test_photographs_stored_sideways_export_their_stored_pixels(room, lens):
    images = [
        save_through(lens, getattr(room, side), f"é {side}.jpg", sideways=True) for side in ("left", "right")
    ]
    given = ("--lens", lens, "--fov", 190 if lens == "fisheye" else 80, "--pose", "pose.json", "--rows", 256)
    command("match", *images, *given, "-o", "pairs.json")
    model = exported_model("pairs.json")
    assert model.compute_mean_reprojection_error() < 0.5
    stored = [
        np.array([each.xy for each in model.find_image_with_name(name).points2D]) - 0.5 for name in images
    ]
    rays = [rays_of(lens, np.column_stack([SIDE - 1 - each[:, 1], each[:, 0]])) for each in stored]
    assert np.mean(ground_truth_error(room, *rays) < CORRECT_WITHIN) > 0.96


def test_the_right_eye_of_a_split_file_has_pixels_in_the_lower_half(room, capsys):
    Image.fromarray(np.vstack([room.left.image.colour, room.right.image.colour])).save("both.png")
    command(
        "match", "both.png", "--split", "top-bottom", "--pose", "pose.json", "--rows", 192, "-o", "pairs.json"
    )
    rows, eye = exported_table("pairs.json"), Equirectangular(512, 256)
    left, right = numbers(rows, "left_u", "left_v"), numbers(rows, "right_u", "right_v") - (0, 256)
    assert (
        np.mean(
            ground_truth_error(room, eye.ray_from_pixel(left), eye.ray_from_pixel(right)) < CORRECT_WITHIN
        )
        > 0.9
    )
    command("export", "pairs.json", "--format", "colmap", "-o", "model", code=2)
    assert "a file for each view" in capsys.readouterr().err


def test_tracks_export_in_every_format(dataset_file):
    command("match", dataset_file, "--rows", 128, "-o", "out")
    tracks = json.loads(Path("out/tracks.json").read_bytes())["tracks"]
    seen = [each for track in tracks for each in track["observations"]]
    model = exported_model("out/tracks.json")
    assert (model.num_reg_images(), model.num_points3D()) == (3, len(tracks))
    assert model.compute_num_observations() == len(seen) > 2 * len(tracks)
    assert model.compute_mean_reprojection_error() < 0.5
    rows = exported_table("out/tracks.json")
    assert np.allclose(
        numbers(rows, "view", "u", "v"), [(each["view"], *each["pixel"]) for each in seen], atol=0.01
    )
    assert all(Path(name).is_file() for name in {row["image"] for row in rows})
    command("export", "out", "-o", "a.ply")
    assert np.allclose(trimesh.load("a.ply").vertices, [track["point"] for track in tracks], atol=1e-5)
    command("export", "out/tracks.json", "-o", "a.pto")
    assert Path("a.pto").read_text().count("\nc ") == len(seen) - len(tracks)


def test_colmap_agrees_with_the_rotated_room(shared_data):
    left, right, pose = (
        shared_data / "room-turned" / name for name in ("left.png", "right.png", "pose.json")
    )
    command("match", left, right, "--pose", pose, "-o", "pairs.json")
    model = exported_model("pairs.json")
    assert model.num_points3D() > 1000
    assert model.compute_mean_reprojection_error() < 0.5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("pairs.json -o out", "--format"),
        ("pairs.json --format csv -o pairs.json", "one of the inputs"),
        ("pairs.json --format ply -o left.png", "one of the inputs"),
        ("pairs.json --format colmap -o left.png", "is a file"),
        ("pairs.json -o absent/a.csv", "does not exist"),
        ("pose.json -o a.csv", "pose.json"),
        ("left.png -o a.csv", "left.png"),
        ("absent.json -o a.csv", "absent.json"),
        ("a.stereoviz -o a.csv", "is a workspace"),
    ],
)
def test_an_error_names_the_cause_and_changes_nothing(capsys, words, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    command("export", *words.split(), code=2)
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_image_that_has_moved_brings_a_warning(capsys):
    Path("right.png").unlink()
    command("export", "pairs.json", "-o", "a.pto")
    assert "right.png, which is not there" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_pairs_file_gives_an_export_or_a_message(seed):
    rng, content = np.random.default_rng(seed), json.loads(Path("pairs.json").read_bytes())
    content["pairs"] = [pair for pair in content["pairs"] if pair["verified"]][:2]
    holder, key = content, rng.choice(["images", "cameras", "pose", "pairs"])
    while isinstance(holder[key], dict | list) and rng.random() < 0.85:
        holder = holder[key]
        key = rng.choice(list(holder)) if isinstance(holder, dict) else rng.integers(len(holder))
    holder[key] = [None, 0, -1, 1e29, "", "/", [], {}][rng.integers(8)]
    Path("pairs.json").write_text(json.dumps(content))
    for kind in ("csv", "ply", "pto", "colmap"):
        assert run(["export", "pairs.json", "--format", kind, "-o", kind]) in (0, 2, 3)
