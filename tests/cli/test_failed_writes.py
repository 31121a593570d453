"""A full disk, a read-only folder and Ctrl-C: every command ends in one message, and changes no file."""

import os
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest

from stereoviz.cli.app import run
from stereoviz.io.results import pose as pose_file
from stereoviz.io.results.dictionary import read_run_or_start
from stereoviz.synthetic import lighting
from tests.mishaps import contents, ctrl_c_on_writing, disk_full, read_only

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and limits on files")

PAIR = "left.png right.png --pose pose.json"
# Each command, and an earlier file that it would replace.
COMMANDS = {
    "match": (f"match {PAIR} --rows 64 -o out/a.json", "a.json"),
    "workspace": (f"match {PAIR} --rows 64 -o out/a.stereoviz", "a.stereoviz"),
    "data set": ("match DATASET --rows 64 -o out", "pairs/00-01.json"),
    "pose": ("pose left.png right.png --method sift -o out/a.json", "a.json"),
    "learn": (f"learn {PAIR} --iterations 1 --patches 4 --rows 64 -o out/a.json", "a.json"),
    "scene": ("scene --views 2 --rows 64 --overwrite -o out", "views/00.png"),
    "evaluate": ("evaluate DATASET --dictionary paper --patches 4 --atoms 2 --rows 64 -o out", "report.html"),
    "csv": ("export PAIRS -o out/a.csv", "a.csv"),
    "ply": ("export PAIRS -o out/a.ply", "a.ply"),
    "pto": ("export PAIRS -o out/a.pto", "a.pto"),
    "colmap": ("export PAIRS --format colmap -o out", "notes.txt"),
}
MISHAPS = {
    "full": (disk_full, 2, "the disk is full"),
    "read-only": (lambda: read_only(Path("out")), 2, "read-only to you"),
    "ctrl-c": (ctrl_c_on_writing, 130, "Interrupted"),
}


@pytest.fixture(scope="module")
def pairs_file(room_files, tmp_path_factory):
    path = tmp_path_factory.mktemp("pairs") / "pairs.json"
    left, right, pose = (str(room_files / name) for name in ("left.png", "right.png", "pose.json"))
    assert run(["match", left, right, "--pose", pose, "--rows", "128", "-o", str(path), "--quiet"]) == 0
    return path


@pytest.fixture
def prepare(room_files, dataset_file, pairs_file, tmp_path, monkeypatch):
    shutil.copytree(room_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lighting, "RenderSettings", partial(lighting.RenderSettings, 0.5, 2, 1, 32, 1))

    def arguments(name):
        command, earlier = COMMANDS[name]
        Path("out", earlier).parent.mkdir(parents=True)
        Path("out", earlier).write_text("earlier")
        files = {"DATASET": str(dataset_file), "PAIRS": str(pairs_file)}
        return [*(files.get(word, word) for word in command.split()), "--quiet"]

    return arguments


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_mishap_ends_in_a_message_and_changes_no_file(command, mishap, prepare, tmp_path, capsys):
    arguments, (happening, code, cause) = prepare(command), MISHAPS[mishap]
    before = contents(tmp_path)
    with happening():
        assert run(arguments) == code
    said = capsys.readouterr().err.splitlines()[-1]
    assert cause in said and ".stereoviz-" not in said and (code == 130 or said.startswith("Error: out"))
    if (command, mishap) == ("learn", "ctrl-c"):
        assert len(read_run_or_start(Path("out/a.json")).steps) == 1, "it keeps what it has learned"
        Path("out/a.json").write_text("earlier")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("command", "listing"), [("scene", "dataset.json"), ("data set", "tracks.json")])
def test_no_file_is_replaced_if_their_list_cannot_be_written(command, listing, prepare, tmp_path, capsys):
    arguments = prepare(command)
    before = contents(tmp_path)
    with disk_full(only_in=Path("out")):
        assert run(arguments) == 2
    assert f"{listing} cannot be written: the disk is full" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_a_writable_folder_in_a_read_only_one_is_written(prepare, tmp_path):
    arguments = prepare("colmap")
    with read_only(tmp_path, but=Path("out")):
        assert run(arguments) == 0
    assert Path("out/points3D.txt").stat().st_size and not list(Path("out").glob(".*"))


def test_a_ctrl_c_that_python_loses_still_stops_the_command(prepare, monkeypatch, capsys):
    class Finalised:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def read_pose(*arguments):
        Finalised()
        return pose_file.read_pose(*arguments)

    monkeypatch.setattr("stereoviz.api.inputs.read_pose", read_pose)
    assert run(prepare("match")) == 130
    assert capsys.readouterr().err == "Interrupted. No file was left half written.\n"
    assert Path("out/a.json").read_text() == "earlier"
