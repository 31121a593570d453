"""`sv.export` writes what the commands write, from results in memory."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pycolmap
import pytest
import trimesh
from PIL import Image

import stereoviz as sv
from stereoviz.api.inputs import open_dictionary
from stereoviz.cli.app import run

RELEASED = Path(__file__).parents[1] / "released" / "version-1"
INPUTS = ["room/views/00.png", "room/views/01.png", "true-pose.json"]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))


@pytest.fixture
def pairs():
    return sv.match(sv.open_pair(*INPUTS), rows=64, rejected=True)


def table(name):
    with Path(name).open(newline="") as file:
        return list(csv.DictReader(file))


def test_pairs_give_the_files_of_the_commands(pairs):
    assert (
        run(["match", *INPUTS[:2], "--pose", INPUTS[2], "--rows", "64", "--all", "-o", "command.json"]) == 0
    )
    sv.export(pairs, "python.JSON")
    assert Path("python.JSON").read_bytes() == Path("command.json").read_bytes()
    assert run(["export", "command.json", "-o", "command.csv"]) == 0
    sv.export("command.json", "file.csv")
    assert Path("file.csv").read_bytes() == Path("command.csv").read_bytes()
    sv.export(pairs[::2], "half.txt", format="CSV")
    for column in ("red", "reason", "right_image"):
        assert [row[column] for row in table("half.txt")] == [row[column] for row in table("file.csv")[::2]]


def test_pairs_keep_their_images_when_the_working_folder_changes(pairs, monkeypatch):
    monkeypatch.chdir("room")
    sv.export(pairs, "pairs.pto")
    assert 'n"views/01.png"' in Path("pairs.pto").read_text()


def test_pairs_from_arrays_export_in_every_format_that_needs_no_image_file():
    images = [np.asarray(Image.open(name)) for name in INPUTS[:2]]
    pairs = sv.match(sv.open_pair(*images, INPUTS[2]), rows=64)
    pairs = pairs[np.isfinite(pairs.depth)]
    sv.export(pairs, "arrays.json")
    assert json.loads(Path("arrays.json").read_bytes())["images"] == {"left": None, "right": None}
    sv.export("arrays.json", "arrays.csv")
    assert len(table("arrays.csv")) == len(pairs) > 10
    sv.export(pairs, "arrays.ply")
    assert np.allclose(trimesh.load("arrays.ply").vertices, pairs.left.ray * pairs.depth[:, None], atol=1e-5)
    sv.export(pairs, "model", format="colmap")
    assert pycolmap.Reconstruction("model").num_points3D() == len(pairs)
    with pytest.raises(sv.InputError, match="Hugin needs the image files"):
        sv.export(pairs, "arrays.pto")


def test_a_data_set_gives_the_same_tracks_with_and_without_files():
    before = set(Path().rglob("*"))
    found = sv.match_dataset(sv.open_dataset("room"), rows=64)
    assert set(Path().rglob("*")) == before and found.pairs == {}
    written = sv.match_dataset(sv.open_dataset("room"), output="out", rows=64)
    assert sorted(written.pairs.values()) == sorted(Path("out/pairs").iterdir()) and len(written.pairs) == 3
    sv.export(found, "tracks.json")
    ours, theirs = (json.loads(Path(name).read_bytes()) for name in ("tracks.json", "out/tracks.json"))
    assert ours["tracks"] == theirs["tracks"] != []
    sv.export(found, "cloud.ply")
    assert np.allclose(trimesh.load("cloud.ply").vertices, found.tracks.point, atol=1e-5)


def test_a_dictionary_a_stream_and_an_image_are_read_back():
    dictionary = sv.Dictionary.random(3)
    sv.export(dictionary, "dictionary.json")
    read = open_dictionary("dictionary.json")
    assert all(np.array_equal(value, vars(read)[name]) for name, value in vars(dictionary).items())
    sv.export(Path("alone.svc").read_bytes(), "copy.svc")
    decoded = sv.decode("copy.svc")
    sv.export(decoded, "decoded.png")
    assert np.array_equal(Image.open("decoded.png"), decoded.image)


@pytest.mark.parametrize(
    ("result", "name", "kind", "cause"),
    [
        (np.eye(3), "out.json", None, "type ndarray"),
        (sv.Dictionary.paper(), "out.ply", None, "Choose json by"),
        (sv.Dictionary.paper(), "out.json", "ply", "Choose json."),
        ("pairs.json", "out.xyz", None, "csv, ply, pto or colmap"),
    ],
)
def test_an_impossible_export_says_what_is_possible(result, name, kind, cause):
    with pytest.raises(sv.InputError, match=cause):
        sv.export(result, name, format=kind)
    assert not Path(name).exists()


def test_another_file_is_replaced_on_request_and_an_input_never(pairs):
    with pytest.raises(sv.InputError, match="overwrite=True"):
        sv.export(pairs, "alone.png", format="json")
    assert Image.open("alone.png").format == "PNG"
    sv.export(pairs, "alone.png", format="json", overwrite=True)
    assert json.loads(Path("alone.png").read_bytes())["pairs"]
    for kind in ("json", "csv"):
        with pytest.raises(sv.InputError, match="one of the inputs"):
            sv.export(pairs, INPUTS[1], format=kind, overwrite=True)


def test_after_an_image_is_resized_pixels_refer_to_the_new_size():
    sv.export("pairs.json", "before.csv")
    image = Image.open(INPUTS[1])
    image.resize((3 * image.width, 3 * image.height)).save(INPUTS[1])
    for name in ("after.csv", "after.pto", "model.colmap"):
        with pytest.warns(UserWarning, match=r"01.png has changed"):
            sv.export("pairs.json", name)
    for before, after in zip(table("before.csv"), table("after.csv"), strict=True):
        assert float(after["right_u"]) + 0.5 == pytest.approx(3 * (float(before["right_u"]) + 0.5), abs=1e-3)
        assert after["left_u"] == before["left_u"]
    assert f"i w{3 * image.width} h{3 * image.height} " in Path("after.pto").read_text()
    model = pycolmap.Reconstruction("model.colmap")
    model.update_point_3d_errors()
    assert model.find_image_with_name("01.png").camera.width == 3 * image.width
    assert model.compute_mean_reprojection_error() < 1


@pytest.mark.parametrize("source", ["pairs.json", "matched"])
def test_after_an_image_is_cropped_only_points_can_be_exported(source):
    Image.open(INPUTS[1]).crop((0, 0, 100, 90)).save(INPUTS[1])
    with pytest.raises(sv.InputError, match=r"01.png is now 100×90"):
        sv.export(source, "table.csv")
    sv.export(source, "points.ply")
    assert len(trimesh.load("points.ply").vertices)
