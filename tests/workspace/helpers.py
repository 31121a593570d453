"""What the tests of the workspace and of the window share."""

import shutil
import time
from pathlib import Path

from stereoviz.workspace.coding import jobs, results
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.inputs.images import Inputs, show_inputs
from stereoviz.workspace.learning.control import start_learning
from stereoviz.workspace.learning.state import shown_run

SMALL_WORKSPACE = Path(__file__).parents[1] / "released" / "version-1" / "small-workspace"
CODER_ROWS, CODER_RATES = 64, (0.05, 0.1)


def show_image_pair(workspace, image_pair, files=None):
    """Open images that are already in memory."""
    show_inputs(workspace, Inputs(files, image_pair))


def wait(workspace, condition=None):
    """Collect the jobs' results until a condition holds: by default, until every job has ended."""
    deadline = time.monotonic() + 200
    while not (condition() if condition else not workspace.busy):
        assert time.monotonic() < deadline, workspace.state[Messages]
        workspace.collect()
        time.sleep(0.002)


def learn(workspace):
    start_learning(workspace)
    wait(workspace)
    return shown_run(workspace.state).run


def copy_small_workspace(folder):
    """Copy a released workspace file with its images, and return its new path."""
    return shutil.copytree(SMALL_WORKSPACE, folder / "copy") / "room.stereoviz"


def shrink_the_coder(monkeypatch):
    """The Compress layout at a size that tests can afford."""
    monkeypatch.setattr(jobs, "ROWS", CODER_ROWS)
    for module in (jobs, results):
        monkeypatch.setattr(module, "CURVE_RATES", CODER_RATES)
