from functools import partial

import pytest

from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.features import FEATURES
from stereoviz.workspace.matching.state import change_match_settings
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
