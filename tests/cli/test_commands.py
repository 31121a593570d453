import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from stereoviz import system
from stereoviz.cli.app import run
from stereoviz.cli.commands import doctor
from stereoviz.cli.routing import COMMANDS, opens_window
from stereoviz.geometry.pose import pose_difference
from stereoviz.io.results.pose import read_pose

MATCH = "match left.png right.png --pose pose.json --rows 128"
MAIN = Path(__file__).parents[2] / "main.py"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="concerns X11")


@pytest.fixture(autouse=True)
def folder(room_files, tmp_path, monkeypatch):
    shutil.copytree(room_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def written(name):
    return json.loads(Path(name).read_bytes(), parse_constant=pytest.fail)


def column(stored, name, side=None):
    return np.array([(pair[side] if side else pair)[name] for pair in stored["pairs"]], dtype=float)


def test_match_writes_verified_pairs_with_true_depths(room, capsys):
    Path("out").mkdir()
    assert run([*MATCH.split(), "-o", "out/[bold]pairs.json"]) == 0
    stored, said = written("out/[bold]pairs.json"), capsys.readouterr()
    assert f"Wrote {len(stored['pairs']):,} pairs to {Path('out/[bold]pairs.json')}" in said.out
    assert "Matching" in said.err
    assert (stored["format"], stored["version"], stored["depth_unit"]) == ("stereoviz-pairs", 1, "metres")
    assert stored["images"] == {"left": "../left.png", "right": "../right.png"}
    assert stored["settings"]["max_parallax_deg"] == 180
    assert column(stored, "verified").all()
    u, v = np.rint(column(stored, "pixel", "left")).astype(int).T
    assert np.nanmedian(np.abs(column(stored, "depth") / room.left.ranges[v, u] - 1)) < 0.05


def test_all_adds_the_rejected_pairs_and_quiet_is_silent(capsys):
    assert run([*MATCH.split(), "--all", "--quiet", "-o", "pairs.json"]) == 0
    assert capsys.readouterr() == ("", "")
    rejected = [pair for pair in written("pairs.json")["pairs"] if not pair["verified"]]
    assert rejected
    assert all(
        pair["reason"] and pair["depth"] is None and pair["right"] == pair["mvmp_right"] for pair in rejected
    )


def test_pixels_are_each_files_own_and_masks_hold():
    Image.open("right.png").resize((1024, 512)).save("right.png")
    Image.fromarray(np.tile(np.arange(64) >= 32, (32, 1))).save("mask.png")
    assert run([*MATCH.split(), "--mask-left", "mask.png", "-o", "pairs.json"]) == 0
    stored = written("pairs.json")
    assert column(stored, "pixel", "left")[:, 0].min() > 256
    x, _, z = column(stored, "ray", "right").T
    u = 1024 * (np.arctan2(x, z) / (2 * np.pi) + 0.5) - 0.5
    np.testing.assert_allclose(column(stored, "pixel", "right")[:, 0], u, atol=1e-3)


def test_the_program_needs_no_qt_and_writes_the_same_on_one_thread():
    assert run([*MATCH.split(), "-o", "here.json"]) == 0
    command = [sys.executable, "-X", "importtime", MAIN, *MATCH.split(), "--threads", "1", "-o", "apart.json"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numba" in imports
    assert "PySide6" not in imports
    assert Path("apart.json").read_bytes() == Path("here.json").read_bytes()


def test_pose_writes_a_pose_in_baselines(room, capsys):
    assert run(["pose", "left.png", "right.png", "--method", "SIFT", "-o", "found.json"]) == 0
    assert "matches agree" in capsys.readouterr().out
    found = read_pose(Path("found.json"))
    assert found.unit == "baselines"
    assert np.degrees(max(pose_difference(found, room.pose))) < 3


def test_identical_images_have_pairs_but_no_depth():
    assert run(["match", "left.png", "left.png", "--rows", "128", "-o", "pairs.json"]) == 0
    stored = written("pairs.json")
    assert (stored["pose"]["status"], stored["depth_unit"]) == ("rotation-only", None)
    assert {(pair["W"], pair["depth"]) for pair in stored["pairs"]} == {(None, None)}


@pytest.mark.parametrize("command", ["match", "pose"])
def test_blank_images_exit_3_and_keep_the_older_file(command, capsys):
    Image.new("L", (256, 128), 90).save("blank.png")
    Path("out.json").write_text("older")
    assert run([command, "blank.png", "blank.png", "-q", "-o", "out.json"]) == 3
    assert "blank.png" in capsys.readouterr().err
    assert Path("out.json").read_text() == "older"


@pytest.mark.parametrize("command", ["match", "learn"])
@pytest.mark.parametrize("contrast", [0, 255], ids=["blank", "unrelated"])
def test_a_given_pose_does_not_make_an_answer(command, contrast, capsys):
    blobs = np.random.default_rng(0).uniform(0, contrast, (64, 128)).astype(np.uint8)
    Image.fromarray(blobs).resize((512, 256)).save("other.png")
    assert run([command, "left.png", "other.png", "--pose", "pose.json", "-q", "-o", "out.json"]) == 3
    (line,) = capsys.readouterr().err.splitlines()
    assert "other.png" in line
    assert not Path("out.json").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mtach left.png right.png", "Did you mean 'match'?"),
        ("--quiet match left.png right.png", "not first"),
        ("left.png", "two images, not 1"),
        ("--learn left.png [red]\x1b.png", "[red]\\x1b.png does not exist"),
        ("--pose pose.json", "Give LEFT and RIGHT"),
        ("left.png right.png --screenshot left.png", "one of the inputs"),
        ("--screenshot a.gif", ".png"),
        (MATCH, "Missing option"),
        (f"{MATCH} -o pose.json", "one of the inputs"),
        (f"{MATCH} -o absent/a.json", "folder absent does not exist"),
        (f"{MATCH} -o a.json --colour", "--colour"),
        (f"{MATCH} -o a.json --rho nan", "rho is nan"),
        (f"{MATCH} -o a.json --rows 5", "rows is 5"),
        (f"{MATCH} -o a.json --threads 0", "threads is 0"),
        (f"{MATCH} -o a.json --baseline -1", "baseline"),
        (f"{MATCH} -o a.json --placement near", "guided"),
        (f"{MATCH} -o a.json --dictionary papr", "log-spaced"),
        ("pose left.png pose.json -o a.json", "pose.json is not an image"),
    ],
)
def test_bad_input_exits_2_with_one_line(line, cause, capsys):
    assert run(line.split()) == 2
    said = capsys.readouterr()
    assert (said.out, said.err.count("\n")) == ("", 1)
    assert cause in said.err


def test_ctrl_c_ends_in_a_message(monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("stereoviz.io.images.pair.read_image", interrupt)
    assert run([*MATCH.split(), "-o", "pairs.json"]) == 130
    assert "Interrupted" in capsys.readouterr().err
    assert not Path("pairs.json").exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_help(command, capsys):
    assert run(["--help"]) == run([command, "-h"]) == 0
    said = capsys.readouterr().out
    assert COMMANDS[command] in said
    assert f"Usage: stereoviz {command}" in said
    assert not opens_window([command])


def test_only_the_window_needs_a_display(capsys):
    assert opens_window([])
    assert opens_window(["--learn", "left.png", "right.png"])
    assert not opens_window(["--version"])
    assert run(["--version"]) == 0
    assert capsys.readouterr().out == f"stereoviz {sv.__version__}\n"


@linux_only
def test_with_no_display_the_window_says_what_to_do(monkeypatch, capsys):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert run([]) == 2
    assert "xvfb-run" in capsys.readouterr().err


@linux_only
def test_doctor_names_the_package_of_a_missing_library(monkeypatch, capsys):
    monkeypatch.setitem(system._LIBRARIES, "libabsent.so.0", "libabsent0")
    assert run(["doctor"]) == 2
    assert "apt-get install libabsent0" in capsys.readouterr().out
    assert "libabsent0" in system.missing_packages(virtual_display=False)


@pytest.mark.skipif(sys.platform == "linux" and "DISPLAY" not in os.environ, reason="needs a display")
def test_doctor_finds_opengl(capsys):
    assert run(["doctor"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].split()[:2] == ["ok", "OpenGL"]


@linux_only
@pytest.mark.skipif("DISPLAY" not in os.environ, reason="needs a display")
def test_doctor_fails_when_only_qt_has_opengl(monkeypatch):
    # As on Windows without a driver, vispy loads a library that is not the one behind Qt's context.
    monkeypatch.setenv("VISPY_GL_LIB", "libm.so.6")
    finding = doctor._opengl()
    assert finding.passed is False and "glGetString" in finding.text and "driver" in finding.text
