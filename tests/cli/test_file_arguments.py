import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import stereoviz as sv
from stereoviz.cli.app import run

# As in a locked folder, even asking whether it exists is an error.
LONG = "x" * 300


@pytest.fixture(autouse=True)
def folder(room_files, tmp_path, monkeypatch):
    shutil.copytree(room_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("older.json").write_text("older")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("match LONG -o out", "LONG"),
        ("match LONG.png right.png -o older.json", "LONG.png"),
        ("match left.png right.png --calibration LONG -o older.json", "LONG"),
        ("learn left.png right.png --init LONG -o older.json", "LONG"),
        ("evaluate LONG -o out", "LONG"),
        ("evaluate left.png -o out", "left.png is one image"),
        ("match absent -o out", "absent does not exist"),
        ("match left.png right.png -o pairs.CSV", "stereoviz export"),
        ("match left.png left.png -o right.png", "right.png would hold JSON"),
        ("pose left.png left.png -o right.png", "right.png would hold JSON"),
        ("learn left.png right.png -o run.stereoviz", "would hold JSON"),
        ("match . -o all.stereoviz", "would be a folder"),
        ("match . --lens fisheye --fov 190 -o out", "belongs to two images"),
        ("match . --calibration pose.json -o out", "pose.json: "),
    ],
)
def test_the_file_at_fault_is_named_and_nothing_is_written(line, cause, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(line.replace("LONG", LONG).split()) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert cause.replace("LONG", LONG) in said
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_learning_starts_from_a_dictionary_and_doubts_a_data_sets_inverted_poses(room, capsys):
    poses = {"left.png": sv.Pose(np.eye(3), [0, 0, 0]), "right.png": room.pose.inverse()}
    views = [{"image": name, "R": pose.R.tolist(), "t": pose.t.tolist()} for name, pose in poses.items()]
    Path("set.json").write_text(json.dumps({"views": views}))
    assert run(["learn", "set.json", "--dictionary", "log-spaced", "--iterations", "1", "-o", "d.json"]) == 0
    assert "world to the camera" in capsys.readouterr().err
    assert json.loads(Path("d.json").read_text())["start"]["left"] == sv.Dictionary.log_spaced().left.tolist()


def test_a_folder_whose_first_image_is_damaged_still_gets_a_working_height():
    from stereoviz.api.tracks import default_rows

    Path("a.png").write_bytes(Path("left.png").read_bytes()[:5000])
    assert default_rows(sv.open_dataset(".")) == 512
