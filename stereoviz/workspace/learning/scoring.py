"""Scoring runs on held-out patches while they are learned, and the verdict at their end.

A score costs as much as an iteration, so only some iterations get one, in a job of its own.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import NoAnswerError
from stereoviz.learning.evaluation.score import Score, verdict
from stereoviz.learning.settings import MAX_ITERATIONS
from stereoviz.progress import Job, Progress, as_part
from stereoviz.workspace.core.feature import Feature, Rule
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.learning.state import (
    LearningState,
    ReferenceScore,
    RunEntry,
    RunScores,
    TrainingData,
    active_runs,
    dataset_data,
    image_pair_data,
    learned_run,
    learning_task,
)
from stereoviz.workspace.matching.state import MatchingState

if TYPE_CHECKING:
    from stereoviz.learning.evaluation.scorer import Scorer

SCORE = "score"

_BUILT_IN = {"default": Dictionary.default(), "log-spaced": Dictionary.log_spaced()}
_IN_USE = "in use"
# The scales change most at first.
_ITERATIONS = (0, 1, 2, 3, 5, 7, *range(10, 50, 5), *range(50, 200, 25), *range(200, MAX_ITERATIONS, 200))
_STAGE = "Scoring"


@dataclass(frozen=True, eq=False)
class Scoring:
    """`scorer` holds the held-out patches of the latest job, which were cut for `key`.

    If a score is still `awaited` when there is no job, scoring was cancelled, or failed with a `refusal`.
    """

    key: object = None
    scorer: "Scorer | None" = None
    awaited: bool = False
    refusal: str = ""
    verdict_shown: bool = False


@dataclass(frozen=True)
class _Wanted:
    """An iteration of a run, or the name of a dictionary to compare it with."""

    entry: RunEntry
    data: TrainingData
    which: int | str
    dictionary: Dictionary
    fraction: float

    @property
    def key(self) -> object:
        return self.data, self.entry.run.held_out_key


def is_scoring(state: State) -> bool:
    return state[Activity].task(SCORE) is not None


def verdict_text(state: State) -> str:
    """The sentence about the chosen run, or why there is none yet. It is empty if there will be none."""
    entry, matching = learned_run(state), state[MatchingState]
    if entry is None or entry.out_of_date or entry in active_runs(state):
        return ""
    if sentence := _verdict(entry, matching.dictionary, matching.dictionary_name):
        return sentence
    if is_scoring(state):
        return f"Run {entry.number} has ended at iteration {len(entry.run.steps)}. Scoring it…"
    return state[Scoring].refusal


def can_show_verdict(state: State) -> bool:
    entry = learned_run(state)
    return entry is not None and not entry.out_of_date and entry not in active_runs(state)


def show_verdict(workspace: Workspace) -> None:
    """This also scores a run that has no scores, or whose scoring was cancelled."""
    if entry := learned_run(workspace.state):
        with workspace.batch():
            _set_scores(workspace, entry, entry.scores or RunScores())
            workspace.update(Scoring, verdict_shown=True, awaited=is_scoring(workspace.state), refusal="")


def hide_verdict(workspace: Workspace) -> None:
    workspace.update(Scoring, verdict_shown=False)


def _verdict(entry: RunEntry, in_use: Dictionary, name: str) -> str:
    scores = entry.scores or RunScores()
    learned, start, other = scores.at(len(entry.run.steps)), scores.at(0), scores.of(in_use)
    if learned is None or start is None:
        return ""
    if in_use.equals(entry.run.dictionary):
        return verdict(learned, start, None)
    return "" if other is None else verdict(learned, start, other, name)


@derived(
    lambda state: state[LearningState].runs,
    lambda state: state[LearningState].shown,
    lambda state: tuple(active_runs(state)),
    lambda state: state[MatchingState].dictionary,
    lambda state: (image_pair_data(state), dataset_data(state)),
)
def _wanted(
    runs: tuple[RunEntry, ...],
    shown: int | None,
    active: tuple[RunEntry, ...],
    in_use: Dictionary,
    sources: tuple[TrainingData | None, TrainingData | None],
) -> _Wanted | None:
    """The next score to compute. The chosen run comes first, and of its scores those for the verdict."""
    for entry in sorted(runs, key=lambda entry: entry.number != shown):
        run, scores, data = entry.run, entry.scores, sources[entry.from_dataset]
        if scores is None or data is None or entry.out_of_date or not run.steps:
            continue
        first = [0] if entry in active else [0, len(run.steps)]
        missing: dict[int | str, Dictionary] = {n: run.dictionary_at(n) for n in first if not scores.at(n)}
        known = {reference.name for reference in scores.references}
        missing |= {name: each for name, each in _BUILT_IN.items() if name not in known}
        if entry.number == shown and not (missing or scores.of(in_use) or in_use.equals(run.dictionary)):
            missing[_IN_USE] = in_use
        missing |= {n: run.dictionary_at(n) for n in _ITERATIONS if n <= len(run.steps) and not scores.at(n)}
        for which, dictionary in missing.items():
            return _Wanted(
                entry, data, which, dictionary, 1 - len(missing) / (len(missing) + len(scores.learned))
            )
    return None


def _score_next(workspace: Workspace) -> None:
    state = workspace.state
    wanted, scoring = _wanted(state), state[Scoring]
    if wanted is None:
        workspace.cancel(SCORE)
        workspace.update(Scoring, awaited=False)
    elif not (scoring.awaited or is_scoring(state)):
        workspace.update(Scoring, awaited=True)
        job = partial(_score_steps, wanted, scoring.scorer if scoring.key == wanted.key else None)
        keep = partial(_keep, workspace, wanted)
        workspace.start(SCORE, _STAGE, job, on_done=keep, quiet=learning_task(state) is not None)


def _keep(workspace: Workspace, wanted: _Wanted, outcome: "tuple[Scorer, Score] | str") -> None:
    if isinstance(outcome, str):
        workspace.update(Scoring, refusal=outcome)
        return
    state = workspace.state
    workspace.update(Scoring, key=wanted.key, scorer=outcome[0], awaited=False)
    if wanted.data not in (image_pair_data(state), dataset_data(state)):
        return
    for entry in state[LearningState].runs:
        # A run's number can pass to another run, but its steps cannot.
        if entry.run.steps[:1] == wanted.entry.run.steps[:1] and entry.scores is not None:
            _set_scores(workspace, entry, _with_score(entry.scores, wanted, outcome[1]))


def _with_score(scores: RunScores, wanted: _Wanted, score: Score) -> RunScores:
    if scores.learned and len(scores.learned[0].counts) != len(score.counts):
        # Those came from a file, and from other patches.
        scores = RunScores()
    if isinstance(wanted.which, str):
        others = (each for each in scores.references if each.name != wanted.which)
        return replace(scores, references=(*others, ReferenceScore(wanted.which, wanted.dictionary, score)))
    learned = dict(zip(scores.iterations, scores.learned, strict=True)) | {wanted.which: score}
    iterations = tuple(sorted(learned))
    return replace(scores, iterations=iterations, learned=tuple(learned[each] for each in iterations))


def _set_scores(workspace: Workspace, entry: RunEntry, scores: RunScores) -> None:
    runs = workspace.state[LearningState].runs
    runs = tuple(replace(each, scores=scores) if each is entry else each for each in runs)
    workspace.update(LearningState, runs=runs)


def _score_steps(wanted: _Wanted, scorer: "Scorer | None") -> Job["tuple[Scorer, Score] | str"]:
    from stereoviz.learning.evaluation.scorer import scorer_steps

    if scorer is None:
        steps = scorer_steps(wanted.data.image_pairs, *wanted.entry.run.held_out_key)
        try:
            scorer = yield from as_part(steps, 0, wanted.fraction, _STAGE)
        except NoAnswerError as error:
            yield Progress(1.0, _STAGE, str(error))
            return
    yield Progress(wanted.fraction, _STAGE)
    yield Progress(wanted.fraction, _STAGE, (scorer, scorer.score(wanted.dictionary)))


def _follow_learning(workspace: Workspace) -> None:
    """Learning takes up scoring again if it was cancelled, and its end brings the verdict."""
    if learning_task(workspace.state):
        workspace.update(Scoring, verdict_shown=False, awaited=is_scoring(workspace.state), refusal="")
    else:
        workspace.update(Scoring, verdict_shown=True)


FEATURE = Feature(
    rules=(
        Rule(lambda state: (_wanted(state), is_scoring(state), state[Scoring].awaited), _score_next),
        Rule(lambda state: learning_task(state) is None, _follow_learning),
    )
)
