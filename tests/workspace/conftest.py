from functools import partial

import pytest

from stereoviz.api.inputs import PairFiles
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.features import FEATURES
from stereoviz.workspace.inputs.images import open_files
from stereoviz.workspace.matching.state import MATCH_JOBS, change_match_settings
from tests.workspace.helpers import show_image_pair, wait


@pytest.fixture
def workspace():
    """With every feature's rules, and a low resolution."""
    workspace = Workspace()
    workspace.install(FEATURES)
    change_match_settings(workspace, rows=128)
    yield workspace
    assert workspace.close(60)


@pytest.fixture
def run_until(workspace):
    return partial(wait, workspace)


@pytest.fixture
def matched(workspace, run_until, room):
    """The workspace once the room has been matched."""
    show_image_pair(workspace, room)
    run_until()
    return workspace


@pytest.fixture
def settle(workspace, run_until):
    """Waits for every job but matching, which it cancels."""
    return lambda: run_until(lambda: workspace.cancel(*MATCH_JOBS.values()) or not workspace.busy)


@pytest.fixture
def opened(workspace, settle, room_files):
    """The workspace with the room's files open, and no correspondences."""
    open_files(workspace, PairFiles(*(room_files / name for name in ("left.png", "right.png", "pose.json"))))
    settle()
    return workspace
