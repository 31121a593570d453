import numpy as np
import pytest

import stereoviz as sv
from stereoviz.sphere.pair import View
from stereoviz.workspace.approximation import feature
from stereoviz.workspace.approximation.records import BUILD_UP_STEPS
from stereoviz.workspace.approximation.state import (
    APPROXIMATE,
    ApproximationView,
    play_or_pause,
    show_approximation,
    show_step,
    shown_mode,
    shown_rebuilt,
)
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning import feature as learning
from stereoviz.workspace.learning.control import change_learn_settings, start_learning, step_learning
from stereoviz.workspace.learning.cursor import move_cursor
from stereoviz.workspace.learning.spotlight import spotlight
from stereoviz.workspace.learning.state import shown_run
from stereoviz.workspace.matching.state import change_match_settings
from stereoviz.workspace.views.tools import use_tool
from tests.workspace.helpers import show_image_pair, wait


@pytest.fixture
def workspace(room):
    workspace = Workspace()
    workspace.install([feature.FEATURE, learning.FEATURE])
    change_match_settings(workspace, rows=128)
    change_learn_settings(workspace, iterations=2, patches=10, held_out=2, placement="same-centre", rho=1.0)
    show_image_pair(workspace, room)
    yield workspace
    assert workspace.close(60)


def test_a_build_up_plays_to_the_end_and_matches_the_library(workspace, room):
    show_approximation(workspace, "build-up")
    wait(workspace, lambda: shown_rebuilt(workspace.state))
    first = shown_rebuilt(workspace.state)
    assert first.count == 0 and first.energy_captured < 1e-6
    show_step(workspace, BUILD_UP_STEPS - 2)
    play_or_pause(workspace)
    wait(workspace)
    last, expected = shown_rebuilt(workspace.state), sv.approximate(room, atoms=10, rows=64)
    assert not workspace.state[ApproximationView].playing
    assert (last.count, last.energy_captured) == (expected.atom_pairs, expected.energy_captured)
    use_tool(workspace, "paint")
    assert shown_mode(workspace.state) is None


def test_the_cursor_compares_an_iteration_with_the_start(workspace, room):
    start_learning(workspace)
    assert shown_mode(workspace.state) == "run"
    wait(workspace)
    assert shown_mode(workspace.state) is None
    move_cursor(workspace, 1)
    wait(workspace)
    rebuilt, run = shown_rebuilt(workspace.state), shown_run(workspace.state).run
    expected = [
        sv.approximate(room, run.dictionary_at(each), atoms=6, rows=64).energy_captured for each in (0, 1)
    ]
    assert [rebuilt.start_energy_captured, rebuilt.energy_captured] == expected


def test_a_cancelled_or_failed_job_closes_the_view(workspace, room):
    show_approximation(workspace, "build-up")
    workspace.cancel(APPROXIMATE)
    assert shown_mode(workspace.state) is None and not workspace.busy
    blank = View.from_panorama(np.zeros((64, 128, 3), np.uint8))
    show_image_pair(workspace, sv.StereoPair(blank, blank, sv.Pose(np.eye(3), [0, 0, 0])))
    show_approximation(workspace, "build-up")
    wait(workspace)
    assert shown_mode(workspace.state) is None and "blank" in workspace.state[Messages].items[-1].text


def test_the_spotlight_leaves_the_residual_that_the_pursuit_left(workspace):
    step_learning(workspace)
    wait(workspace, lambda: spotlight(workspace.state))
    lit = spotlight(workspace.state)
    batch = lit.phase.step.batch
    (row,) = np.flatnonzero((batch.patches.left == lit.now[0].pixels).all(axis=1))
    for patch, residuals in zip(
        lit.now, (batch.coded.left_residual, batch.coded.right_residual), strict=True
    ):
        np.testing.assert_allclose(patch.residual, residuals[row], atol=1e-4)
    assert np.array_equal(
        shown_run(workspace.state).run.start.right[lit.now[1].rows, 0], lit.now[1].atoms.alpha
    )
