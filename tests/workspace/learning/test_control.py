import numpy as np

from stereoviz.io.results.dictionary import read_run, run_fields
from stereoviz.learning.em import learn_steps
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.learning.control import (
    change_learn_settings,
    reset_learning,
    shown_phase,
    start_learning,
    step_learning,
    stop_learning,
)
from stereoviz.workspace.learning.runs import match_with_learned, save_dictionary
from stereoviz.workspace.learning.state import LearningState, learning_task, shown_run
from stereoviz.workspace.matching.state import MatchingState
from stereoviz.workspace.pose.commands import invert_pose, set_baseline
from tests.workspace.helpers import learn, show_image_pair, wait


def step(workspace):
    before = workspace.state[LearningState].phase
    step_learning(workspace)
    wait(workspace, lambda: workspace.state[LearningState].phase not in (before, None))
    return shown_phase(workspace.state)


def test_step_alternates_e_and_m_and_only_m_changes_the_dictionary(workspace):
    seen = []
    for _ in range(6):
        phase = step(workspace)
        seen.append(f"{phase.name}{phase.step.iteration}:{len(shown_run(workspace.state).run.steps)}")
    assert seen == ["E1:0", "M1:1", "E2:1", "M2:2", "E3:2", "M3:3"]


def test_stopping_and_resetting_repeat_the_run_of_the_same_seed(workspace, room):
    for _ in range(3):
        step(workspace)
    stop_learning(workspace)
    assert shown_phase(workspace.state) is None
    broken = learn(workspace)
    reset_learning(workspace)
    assert workspace.state[LearningState].runs == ()
    assert run_fields(learn(workspace)) == run_fields(broken)
    *_, last = learn_steps([room], broken.start, broken.settings)
    assert broken.settings.seed == 7
    assert np.array_equal(broken.dictionary.left, last.dictionary.left)


def test_learn_extends_a_finished_run_and_another_rho_starts_another(workspace):
    learn(workspace)
    assert len(learn(workspace).steps) == 6
    change_learn_settings(workspace, rho=3.0)
    learn(workspace)
    runs = [
        (entry.number, entry.run.settings.rho, len(entry.run.steps))
        for entry in workspace.state[LearningState].runs
    ]
    assert runs == [(1, 1.0, 6), (2, 3.0, 3)]


def test_opening_another_image_pair_stops_learning_and_keeps_its_run(workspace, room):
    step(workspace), step(workspace)
    show_image_pair(workspace, room.swapped())
    assert learning_task(workspace.state) is None
    assert shown_run(workspace.state).out_of_date
    reset_learning(workspace)
    learn(workspace)
    assert [len(entry.run.steps) for entry in workspace.state[LearningState].runs] == [1, 3]


def test_a_run_stays_current_when_only_the_baseline_changes(workspace):
    learn(workspace)
    set_baseline(workspace, 0.77)
    assert not shown_run(workspace.state).out_of_date
    assert len(learn(workspace).steps) == 6
    invert_pose(workspace)
    assert shown_run(workspace.state).out_of_date


def test_learning_waits_for_a_pose(workspace, room):
    show_image_pair(workspace, room.with_pose(None))
    start_learning(workspace)
    assert not workspace.busy
    show_image_pair(workspace, room)
    wait(workspace)
    assert shown_run(workspace.state).run.finished


def test_blank_images_end_in_a_message(workspace, room):
    view = View.from_panorama(np.zeros((128, 256, 3), np.uint8))
    show_image_pair(workspace, StereoPair(view, view, room.pose))
    assert not learn(workspace).steps
    assert "texture" in workspace.state[Messages].items[-1].text


def test_the_learned_dictionary_can_be_matched_with_and_saved(workspace, tmp_path):
    run = learn(workspace)
    match_with_learned(workspace)
    assert workspace.state[MatchingState].dictionary is run.dictionary
    for path in (tmp_path / "learned.json", tmp_path / "absent" / "learned.json"):
        save_dictionary(workspace, path)
        wait(workspace)
    assert run_fields(read_run(tmp_path / "learned.json")) == run_fields(run)
    assert "does not exist" in workspace.state[Messages].items[-1].text
