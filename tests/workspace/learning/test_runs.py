from dataclasses import replace

import numpy as np
import pytest

import stereoviz as sv
from stereoviz.api.datasets import open_dataset_steps
from stereoviz.executor import LocalExecutor
from stereoviz.experiments.evaluation import evaluate_steps
from stereoviz.io.results.dictionary import run_fields
from stereoviz.learning.evaluation.curves import CurveSettings
from stereoviz.learning.trace import trace_of
from stereoviz.progress import finish
from stereoviz.pursuit.energy import Energy
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.dataset.browser import DataSetBrowser
from stereoviz.workspace.learning.control import continue_shown_run, set_show_batch, sweep
from stereoviz.workspace.learning.cursor import ReplayedBatch, move_cursor
from stereoviz.workspace.learning.evaluation import EvaluationState, evaluate
from stereoviz.workspace.learning.runs import load_dictionaries, save_dictionary
from stereoviz.workspace.learning.state import LearningState, shown_run
from tests.workspace.helpers import learn, show_image_pair, wait


def test_a_sweep_gives_the_runs_that_each_rho_gives_alone(workspace, room):
    first = learn(workspace)
    sweep(workspace)
    wait(workspace)
    runs = workspace.state[LearningState].runs
    assert [(entry.number, entry.run.settings.rho) for entry in runs] == [(1, 1), (2, 0), (3, 3), (4, 5)]
    assert runs[0].run.steps == first.steps
    *_, alone = sv.learn([room], rho=5, iterations=3, patches=10, seed=7)
    assert np.array_equal(runs[3].run.dictionary.left, alone.dictionary.left)


def test_the_cursor_resamples_the_batch_unless_the_images_differ(workspace, room):
    learn(workspace)
    set_show_batch(workspace, True)
    move_cursor(workspace, 2)
    wait(workspace)
    again = workspace.state[ReplayedBatch].phase.step.batch
    *_, then = sv.learn([room], iterations=2, patches=10, seed=7)
    assert np.array_equal(again.left_after.ray, then.batch.left_after.ray)
    assert np.array_equal(again.right_after.beta, then.batch.right_after.beta)
    show_image_pair(workspace, room.swapped())
    move_cursor(workspace, 2)
    wait(workspace)
    assert workspace.state[ReplayedBatch].phase.step.batch is None


def test_a_loaded_run_continues_as_if_uninterrupted_but_only_on_its_own_images(workspace, room, tmp_path):
    learn(workspace)
    save_dictionary(workspace, tmp_path / "run.json")
    wait(workspace)
    unbroken = learn(workspace)
    load_dictionaries(workspace, [tmp_path / "run.json"])
    wait(workspace)
    for image_pair, steps in ((room.swapped(), 3), (room, 6)):
        show_image_pair(workspace, image_pair)
        continue_shown_run(workspace)
        wait(workspace)
        assert len(shown_run(workspace.state).run.steps) == steps
        assert any("other images" in each.text for each in workspace.state[Messages].items) == (steps == 3)
    assert shown_run(workspace.state).number == 2
    assert run_fields(shown_run(workspace.state).run) == run_fields(unbroken)


def test_on_a_data_set_the_window_learns_as_learn_does_and_measures_as_evaluate_does(
    workspace, dataset_file, tmp_path
):
    dataset, settings = (
        finish(open_dataset_steps(dataset_file)),
        CurveSettings(patches=6, patch_size=12, atoms=4),
    )
    workspace.put(DataSetBrowser(dataset))
    learned = learn(workspace).dictionary
    *_, alone = sv.learn(dataset.pairs, iterations=3, patches=10, seed=7)
    assert np.array_equal(learned.left, alone.dictionary.left)

    workspace.update(EvaluationState, settings=settings)
    evaluate(workspace)
    wait(workspace)
    dictionaries = {"mine": learned, "paper": sv.Dictionary.paper(), "log": sv.Dictionary.log_spaced()}
    (tmp_path / "out").mkdir()
    expected = finish(evaluate_steps(tmp_path / "out", dataset, dictionaries, settings, LocalExecutor()))
    shown = workspace.state[EvaluationState].measured.curves
    assert shown.true.any()
    for name in ("found", "true", "energy"):
        assert np.array_equal(getattr(shown, name), getattr(expected, name))


@pytest.mark.parametrize(("fall", "drift", "expected"), [(0, 0, 20), (0.002, 0, None), (0, 0.01, None)])
def test_convergence_needs_both_energy_and_scales_to_settle(workspace, fall, drift, expected):
    run = learn(workspace)
    steps = tuple(
        replace(
            run.steps[0],
            held_out=Energy(100 * np.exp(-fall * n), 0, 0, 0),
            dictionary=replace(run.start, left=run.start.left * np.exp(2 * drift * n)),
        )
        for n in range(30)
    )
    assert trace_of(replace(run, steps=steps)).converged_at == expected


def test_learn_takes_scales_and_orientations_and_gives_their_ranges(room):
    (step,) = sv.learn([room], iterations=1, patches=5, init="log-spaced", scales=3, orientations=6)
    assert (step.dictionary.left.shape, step.dictionary.orientations) == ((3, 2), 6)
    for wrong, words in (
        ({"scales": 0}, "1 to 32"),
        ({"orientations": 2.5}, "1 to 32"),
        ({"rho": "x"}, "0 to 100"),
    ):
        with pytest.raises(sv.InputError, match=words):
            sv.learn([room], **wrong)
