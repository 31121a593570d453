import time

import pytest

from stereoviz.workspace.features import new_workspace
from stereoviz.workspace.matching import change_settings
from stereoviz.workspace.opening import show_pair


@pytest.fixture
def workspace():
    """With every feature's rules, and a small working size."""
    workspace = new_workspace()
    change_settings(workspace, rows=128)
    yield workspace
    assert workspace.close(60)


@pytest.fixture
def run_until(workspace):
    """Collect the jobs' results until a condition holds: by default, until they are all done."""

    def run(condition=lambda: not workspace.busy):
        deadline = time.monotonic() + 200
        while not condition():
            assert time.monotonic() < deadline
            workspace.collect()
            time.sleep(0.002)

    return run


@pytest.fixture
def matched(workspace, run_until, room):
    """The workspace once the room has been matched."""
    show_pair(workspace, room)
    run_until()
    return workspace
