"""The whole program, in processes of its own."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

# Runs the program, and ends it as the first argument says once the spheres show or learning is under way.
DRIVER = """
import signal, sys, threading
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from stereoviz.cli.app import run
from stereoviz.gui.app import application
from stereoviz.gui.window import Window
from stereoviz.workspace.learning import Learning, is_running

def look():
    window = next(each for each in QApplication.topLevelWidgets() if isinstance(each, Window))
    state = window.workspace.state
    if sys.argv[1] == "interrupt" and window.stage.spheres.scene.left:
        timer.stop()
        signal.raise_signal(signal.SIGINT)
    elif is_running(state) and state[Learning].runs[0].run.steps:
        timer.stop()
        window.close()

app = application()
timer = QTimer(interval=10, timeout=look)
timer.start()
code = run(sys.argv[2:])
print("threads:", threading.active_count())
sys.exit(code)
"""

FIRST_DRAWING = """
import sys, time
import stereoviz.gui.app
from stereoviz.workspace.features import new_workspace
from stereoviz.workspace.opening import Opened, open_demo

workspace = new_workspace()
open_demo(workspace)
app = stereoviz.gui.app.application()
window = stereoviz.gui.features.new_window(workspace)
while workspace.state[Opened].pair is None:
    assert workspace.busy
    workspace.collect()
    time.sleep(0.01)
time.sleep(0.2)
print(sorted({"numba", "scipy.linalg", "poselib"} & sys.modules.keys()))
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=280)


@pytest.fixture
def files(room_files):
    return room_files / "left.png", room_files / "right.png", "--pose", room_files / "pose.json"


def test_the_photographs_are_ready_to_draw_before_anything_heavy_is_imported():
    assert python("-c", FIRST_DRAWING).stdout == "[]\n"


def test_closing_in_mid_learning_exits_0_with_no_thread_left(files):
    done = python("-c", DRIVER, "close", *files, "--learn")
    assert (done.returncode, done.stderr) == (0, "")
    # Nothing is printed if a job was still compiling, and the process left without it.
    assert done.stdout in ("threads: 1\n", "")


def test_ctrl_c_closes_without_a_traceback(files):
    done = python("-c", DRIVER, "interrupt", *files)
    assert done.returncode == 130 and "Traceback" not in done.stderr


def test_a_screenshot_shows_the_photographs(files, tmp_path):
    done = python("-m", "stereoviz", *files, "--screenshot", tmp_path / "out.png")
    assert (done.returncode, done.stderr) == (0, "")
    pixels = np.asarray(Image.open(tmp_path / "out.png").convert("RGB"))
    assert len(np.unique(pixels[::4, ::4].reshape(-1, 3), axis=0)) > 3000


@pytest.mark.parametrize(("damaged", "code"), [(True, 2), (False, 3)])
def test_a_screenshot_of_bad_or_blank_images_fails_with_a_message(tmp_path, damaged, code):
    image = tmp_path / "blank.png"
    Image.new("RGB", (256, 128), "grey").save(image)
    if damaged:
        image.write_bytes(image.read_bytes()[:100])
    done = python("-m", "stereoviz", image, image, "--screenshot", tmp_path / "out.png")
    assert done.returncode == code and not (tmp_path / "out.png").exists()
    assert "blank.png" in done.stderr and len(done.stderr.splitlines()) == 1
