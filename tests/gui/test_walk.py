"""A short random walk over the window. benchmarks/endurance.py takes the long one."""

import sys
import threading

import pytest

from benchmarks.random_walk.walker import Walker
from stereoviz.progress import Progress
from stereoviz.workspace.core.feature import Feature, Rule
from stereoviz.workspace.matching import display
from stereoviz.workspace.pose.commands import invert_pose
from stereoviz.workspace.views.options import DisplayOptions


@pytest.fixture
def walker(window, dataset_file, tmp_path, monkeypatch):
    monkeypatch.setenv("STEREOVIZ_HOME", str(tmp_path / "user"))
    window.resize(960, 600)
    walker = Walker(window, dataset_file, tmp_path, seed=0)
    yield walker
    walker.close_dialogs()


def test_a_short_walk_meets_no_fault(walker):
    walker.walk(60)
    if sys.platform != "win32":
        walker.walk_with_failing_writes(20)
        assert walker.failed_writes
    walker.rest()
    assert not walker.faults
    assert len(set(walker.steps)) > 25 and walker.steps_while_busy > 10


def test_the_walk_notices_a_stale_result_an_exception_and_a_hang(walker, window, monkeypatch):
    workspace, released = window.workspace, threading.Event()
    monkeypatch.setattr(display, "is_out_of_date", lambda *_: False)
    workspace.install([Feature(rules=(Rule(lambda state: state[DisplayOptions].fan, lambda _: 1 / 0),))])
    invert_pose(workspace)
    workspace.cancel("match")
    workspace.start("stuck", "Stuck", lambda: iter([Progress(released.wait(), "Stuck")]))
    fan = next(action for action in window.actions() if action.objectName() == "Fan of epipolar circles")
    walker.moves.weights = {lambda: fan.trigger() or "the fan": 1}
    walker.timeout = 0.2
    walker.walk(1)
    walker.rest()
    released.set()
    faults = "\n".join(walker.faults)
    assert "not marked out of date after a change of pose" in faults
    assert "ZeroDivisionError" in faults and "These jobs hang" in faults and "stuck" in faults
