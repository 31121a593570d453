import json
import signal
import subprocess
import sys
import time

import pytest

from stereoviz.cli.app import run


@pytest.fixture
def command(room_files):
    left, right, pose = (str(room_files / name) for name in ("left.png", "right.png", "pose.json"))
    return lambda output, *more: ["learn", left, right, "--pose", pose, "-o", str(output), *more]


def iterations_in(path):
    return len(json.loads(path.read_text())["history"])


def test_a_killed_run_resumes_to_the_same_file_as_an_unbroken_one(command, tmp_path):
    broken, whole = tmp_path / "broken.json", tmp_path / "whole.json"
    settings = ["--rho", "2", "--seed", "3", "--init", "random", "--patches", "10", "--no-score"]
    arguments = [sys.executable, "-m", "stereoviz", *command(broken, *settings, "--iterations", "5000")]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as child:
        while child.poll() is None and not broken.exists():
            time.sleep(0.02)
        time.sleep(0.1)
        child.send_signal(signal.SIGTERM)
        said = child.stderr.read()
    if sys.platform != "win32":
        assert (child.returncode, "--resume" in said, "Traceback" in said) == (130, True, False)
    total = str(iterations_in(broken) + 2)
    assert run(command(broken, "--resume", "--iterations", total, "--threads", "1", "--no-score")) == 0
    assert run(command(whole, *settings, "--iterations", total, "--threads", "2")) == 0
    assert broken.read_bytes() == whole.read_bytes()


def test_resume_refuses_another_run_and_leaves_the_file(command, tmp_path, capsys):
    path = tmp_path / "dictionary.json"
    assert run(command(path, "--iterations", "2", "--resume", "--no-score")) == 0
    assert "held-out energy" in capsys.readouterr().out
    before = path.read_bytes()
    for more, cause in [
        (["--rho", "3"], "rho 1.0, not 3.0"),
        (["--preset", "tuned"], "rho 1.0, not 20.0"),
        (["--init", "log-spaced"], "other scales"),
        (["--iterations", "1"], "2 iterations already"),
    ]:
        assert run(command(path, "--resume", *more)) == 2
        assert cause in capsys.readouterr().err
    assert run(command(path, "--resume")) == 0
    assert path.read_bytes() == before


def test_options_override_a_preset_and_the_run_ends_with_a_verdict(command, tmp_path, capsys):
    path = tmp_path / "dictionary.json"
    assert run(command(path, "--preset", "tuned", "--atoms", "4", "--iterations", "2")) == 0
    settings = json.loads(path.read_text())["settings"]
    assert (settings["rho"], settings["placement"], settings["atoms"]) == (20, "guided", 4)
    assert "fewer than with the dictionary in use (default)." in capsys.readouterr().out
