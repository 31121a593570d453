"""Registers learning with the workspace and its file."""

from dataclasses import dataclass, field, fields, replace

from stereoviz.learning.settings import preset_values
from stereoviz.workspace.core.feature import DocumentPart, Feature, Rule, ViewPart
from stereoviz.workspace.core.state import State
from stereoviz.workspace.learning.control import (
    LearningInputs,
    change_learn_settings,
    follow_learning_inputs,
    learning_inputs,
)
from stereoviz.workspace.learning.cursor import replay_batch, replay_conditions
from stereoviz.workspace.learning.evaluation import EvaluationState
from stereoviz.workspace.learning.state import LearningRecord, LearningState, active_runs, is_learning


@dataclass(frozen=True, eq=False)
class SavedLearning:
    learning: LearningRecord = field(default_factory=LearningRecord)


def _save(state: State) -> SavedLearning:
    values = {each.name: getattr(state[LearningState], each.name) for each in fields(LearningRecord)}
    return SavedLearning(LearningRecord(**values))


def _load(saved: SavedLearning, state: State, inputs_changed: bool) -> list[object]:
    """Learning that was waiting for images, or running on a data set, goes on with the loaded settings."""
    runs = tuple(
        replace(entry, out_of_date=entry.out_of_date or inputs_changed) for entry in saved.learning.runs
    )
    before = state[LearningState]
    on_dataset = is_learning(state) and all(entry.from_dataset for entry in active_runs(state))
    restored = LearningState(
        **vars(replace(saved.learning, runs=runs)),
        full_speed=before.full_speed,
        show_batch=before.show_batch,
        waiting=before.waiting or on_dataset,
    )
    return [restored, LearningInputs(*learning_inputs(state))]


def _revision(state: State) -> object:
    return tuple(
        (entry.number, entry.run.steps[-1]) for entry in state[LearningState].runs if entry.run.steps
    )


FEATURE = Feature(
    rules=(Rule(learning_inputs, follow_learning_inputs), Rule(replay_conditions, replay_batch)),
    on_install=lambda workspace: change_learn_settings(
        workspace, seed=workspace.seed, **preset_values("tuned")
    ),
    document=DocumentPart(
        SavedLearning,
        _save,
        _load,
        revision=_revision,
        has_user_work=lambda state: bool(_revision(state)),
        survives_opening=True,
    ),
    view=(ViewPart("evaluation", EvaluationState),),
)
