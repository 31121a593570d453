import numpy as np
import pytest

import stereoviz as sv
from stereoviz.learning.evaluation.scorer import verdict_steps
from stereoviz.progress import finish
from stereoviz.workspace.core.workspace import Activity
from stereoviz.workspace.learning import scoring
from stereoviz.workspace.learning.control import change_learn_settings, continue_shown_run, start_learning
from stereoviz.workspace.learning.runs import match_with_learned
from stereoviz.workspace.learning.scoring import SCORE, is_scoring, show_verdict, verdict_text
from stereoviz.workspace.learning.state import shown_run
from tests.workspace.helpers import learn, show_image_pair, wait


@pytest.fixture(autouse=True)
def with_scoring(workspace):
    workspace.install([scoring.FEATURE])
    change_learn_settings(workspace, iterations=1, held_out=4)


def test_learning_starts_first_and_a_cancelled_verdict_is_the_commands_when_asked_for(workspace, room):
    start_learning(workspace)
    assert [task.kind for task in workspace.state[Activity].tasks] == ["learn"]
    wait(workspace, lambda: "Scoring it" in verdict_text(workspace.state))
    workspace.cancel(SCORE)
    assert not is_scoring(workspace.state) and not verdict_text(workspace.state)
    show_verdict(workspace)
    wait(workspace)
    assert verdict_text(workspace.state) == finish(verdict_steps([room], shown_run(workspace.state).run))
    match_with_learned(workspace)
    assert verdict_text(workspace.state).endswith("this dictionary is in use.")


def test_a_run_is_scored_afresh_after_its_pose_changes(workspace, room):
    learn(workspace)
    before = shown_run(workspace.state).scores
    show_image_pair(workspace, sv.StereoPair(room.left, room.right, sv.Pose(room.pose.R, np.zeros(3))))
    assert shown_run(workspace.state).scores is before and not verdict_text(workspace.state)
    continue_shown_run(workspace)
    wait(workspace)
    after = shown_run(workspace.state).scores
    assert after.iterations == (0, 1, 2)
    assert before.at(0).reference != after.at(0).reference
