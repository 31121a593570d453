"""Files that the first release wrote open whole. They are never written again."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from stereoviz.cli.app import run

IMAGES = ["room/views/00.png", "room/views/01.png"]
GIVEN_POSE = [*IMAGES, "--pose", "true-pose.json"]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "version-1", tmp_path / "copy"))


def stored(name):
    return json.loads(Path(name).read_text("utf-8"))


def exported_rows(name):
    assert run(["export", name, "-o", "out.csv"]) == 0
    with Path("out.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def numbers(row, *columns):
    return [float(row[column] or "nan") for column in columns]


@pytest.mark.parametrize("name", ["pairs.json", "matched/pairs/00-01.json"])
def test_every_correspondence_of_a_pairs_file_is_read(name):
    measures = ("depth", "depth_sigma", "W", "error_deg", "ncc")
    for pair, row in zip(stored(name)["pairs"], exported_rows(name), strict=True):
        for side in ("left", "right"):
            assert numbers(row, f"{side}_u", f"{side}_v") == pytest.approx(pair[side]["pixel"], abs=1e-3)
        expected = np.array([pair[measure] for measure in measures], float)
        assert numbers(row, *measures) == pytest.approx(expected, rel=1e-5, abs=1e-9, nan_ok=True)
        assert numbers(row, "red", "green", "blue", "verified") == [*pair["colour"], pair["verified"]]
        assert row["reason"] == pair["reason"]


def test_every_observation_of_a_tracks_file_is_read():
    tracks = stored("matched/tracks.json")["tracks"]
    observations = [(track, observation) for track in tracks for observation in track["observations"]]
    assert max(len(track["observations"]) for track in tracks) == 3
    for (track, observation), row in zip(observations, exported_rows("matched/tracks.json"), strict=True):
        assert numbers(row, "x", "y", "z") == pytest.approx(track["point"], rel=1e-5)
        assert numbers(row, "u", "v") == pytest.approx(observation["pixel"], abs=2e-3)
        assert numbers(row, "view", "red", "green", "blue") == [observation["view"], *track["colour"]]


def test_an_estimated_pose_is_read():
    pose, fields = sv.open_pair(*IMAGES, "pose.json").pose, stored("pose.json")
    assert (pose.R.tolist(), pose.t.tolist(), pose.unit) == (fields["R"], fields["t"], "baselines")


def test_a_data_set_is_read():
    dataset, fields = sv.open_dataset("room"), stored("room/dataset.json")
    assert [list(both) for both in dataset.listed] == fields["pairs"]
    assert dataset.pairs[0].pose.t == pytest.approx([-0.1, 0, 0])
    assert all(view.ranges is not None for view in dataset.views) and len(dataset.views) == 3


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("same-centre.json", GIVEN_POSE),
        ("guided.json", GIVEN_POSE),
        ("estimated-pose.json", IMAGES),
        ("data-set.json", ["room"]),
    ],
)
def test_a_learning_run_continues(name, inputs):
    before = stored(name)
    assert run(["learn", *inputs, "--resume", "--iterations", "5", "-o", name]) == 0
    after = stored(name)
    assert [step["iteration"] for step in after["history"]] == [1, 2, 3, 4, 5]
    assert after["history"][:3] == before["history"] and after["start"] == before["start"]
    assert after["settings"].items() >= (before["settings"] | {"iterations": 5}).items()
    assert after["history"][-1]["held_out"]["fidelity"] < before["start"]["held_out"]["fidelity"]


@pytest.mark.parametrize("kind", ["alone", "depth", "coset"])
def test_a_stream_decodes_as_well_as_it_did(kind):
    side_information = () if kind == "alone" else ("alone.svc", "true-pose.json")
    decoded = sv.decode(f"{kind}.svc", *side_information).image
    then = np.asarray(Image.open(f"{kind}.png"), float)
    original = np.asarray(Image.open(IMAGES[kind != "alone"]).convert("L").reduce(2), float)
    assert np.mean((decoded - original) ** 2) < 1.02 * np.mean((then - original) ** 2)
    assert kind != "alone" or np.abs(decoded - then).max() <= 1
