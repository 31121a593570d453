"""The whole program, in processes of its own."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

# Runs the program, and interrupts it once the spheres show or closes it once learning is under way.
DRIVER = """
import signal, sys, threading
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox
from stereoviz.cli.app import run
from stereoviz.gui.shell.app import application
from stereoviz.gui.canvas.view import SpheresView
from stereoviz.gui.shell.window import MainWindow
from stereoviz.workspace.learning.state import LearningState, is_learning

def look():
    window = next(each for each in QApplication.topLevelWidgets() if isinstance(each, MainWindow))
    state = window.workspace.state
    if is_learning(state) and state[LearningState].runs[0].run.steps:
        timer.stop()
        window.close()
        buttons = window.findChild(QMessageBox).buttons()
        next(each for each in buttons if each.text() == "Discard").click()

def show_scene(view, scene, show=SpheresView.show_scene):
    first = scene.left and not view.scene.left
    show(view, scene)
    if first and sys.argv[1] == "interrupt":
        view.grab()
        print("heavy:", *{"numba", "scipy", "poselib", "pyqtgraph"} & sys.modules.keys())
        signal.raise_signal(signal.SIGINT)

SpheresView.show_scene = show_scene
app = application()
timer = QTimer(interval=10, timeout=look)
timer.start()
code = run(sys.argv[2:])
print("threads:", threading.active_count())
sys.exit(code)
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=280)


@pytest.fixture(autouse=True)
def first_launch(tmp_path, monkeypatch):
    monkeypatch.setenv("STEREOVIZ_HOME", str(tmp_path / "home"))


@pytest.fixture
def files(room_files, tmp_path):
    """The room, masked but for its middle so that it is matched quickly."""
    mask = Image.new("L", (64, 32))
    mask.paste(255, (22, 10, 42, 22))
    mask.save(tmp_path / "mask.png")
    images = room_files / "left.png", room_files / "right.png"
    return *images, "--pose", room_files / "pose.json", "--mask-left", tmp_path / "mask.png"


def test_closing_in_mid_learning_asks_and_exits_0_with_no_thread_left(files, tmp_path):
    done = python("-c", DRIVER, "close", *files, "--learn")
    assert (done.returncode, done.stderr) == (0, "")
    # Nothing is printed if a job was still compiling, and the process left without it.
    assert done.stdout in ("threads: 1\n", "")
    assert (tmp_path / "home" / "window.json").exists()


def test_the_demo_is_drawn_before_anything_heavy_is_imported_and_ctrl_c_closes_it():
    done = python("-c", DRIVER, "interrupt")
    assert done.stdout.startswith("heavy:\n")
    assert done.returncode == 130 and "Traceback" not in done.stderr


def test_ctrl_c_while_qt_loads_ends_in_a_message():
    program = """
import signal, sys
from stereoviz.cli.app import main

def press(event, arguments):
    if event == "import" and arguments[0].startswith("shibokensupport"):
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(press)
main()
"""
    done = python("-c", program)
    assert (done.returncode, done.stderr) == (130, "Interrupted. No file was left half written.\n")


def test_a_screenshot_shows_the_photographs(files, tmp_path):
    done = python("-m", "stereoviz", *files, "--screenshot", tmp_path / "out.png")
    assert (done.returncode, done.stderr) == (0, "")
    pixels = np.asarray(Image.open(tmp_path / "out.png").convert("RGB"))
    assert len(np.unique(pixels[::4, ::4].reshape(-1, 3), axis=0)) > 3000
    assert not (tmp_path / "home" / "window.json").exists()


@pytest.mark.parametrize(("damaged", "code"), [(True, 2), (False, 3)])
def test_a_screenshot_of_bad_or_blank_images_fails_with_a_message(tmp_path, damaged, code):
    image = tmp_path / "blank.png"
    Image.new("RGB", (256, 128), "grey").save(image)
    if damaged:
        image.write_bytes(image.read_bytes()[:100])
    done = python("-m", "stereoviz", image, image, "--screenshot", tmp_path / "out.png")
    assert done.returncode == code and not (tmp_path / "out.png").exists()
    assert "blank.png" in done.stderr and len(done.stderr.splitlines()) == 1
