"""Matching the open image pair with both placements, whenever its pose, dictionary or settings change."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.progress import Job
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.state import State, same
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.inputs.images import posed_image_pair

MATCH = "match"
MATCH_SAME_CENTRE = "match-same-centre"
MATCH_JOBS: dict[Placement, str] = {"guided": MATCH, "same-centre": MATCH_SAME_CENTRE}


@dataclass(frozen=True, eq=False)
class MatchResult:
    """Correspondences and the inputs that they came from.

    `complete` is False while matching, and after Cancel.
    """

    correspondences: Pairs
    image_pair: StereoPair
    dictionary: Dictionary
    complete: bool


@dataclass(frozen=True, eq=False)
class MatchingState:
    """`settings.placement` is the displayed placement, which is matched first.

    `default_rows` is the default resolution for the open lenses. `settings.rows` follows it until it is
    changed.
    """

    settings: MatchSettings = field(default_factory=MatchSettings)
    dictionary: Dictionary = field(default_factory=Dictionary.default)
    dictionary_name: str = "default"
    results: Mapping[Placement, MatchResult] = field(default_factory=dict)
    default_rows: int = MatchSettings.rows


@dataclass(frozen=True, eq=False)
class PostponedMatch:
    """Matching does not start by itself for these `match_inputs`; it waits for the user to ask."""

    inputs: tuple[object, ...] | None = None


def is_out_of_date(state: State, match: MatchResult) -> bool:
    """Whether the images, masks, pose, dictionary or settings have changed since the match began."""
    return not same(
        match_inputs(state),
        (match.image_pair, match.dictionary, without_placement(match.correspondences.settings)),
    )


def is_matching(state: State) -> bool:
    return any(state[Activity].task(kind) for kind in MATCH_JOBS.values())


def needs_matching(state: State, placement: Placement) -> bool:
    match = state[MatchingState].results.get(placement)
    return match is None or not match.complete or is_out_of_date(state, match)


def can_match(state: State) -> bool:
    """Whether a match was cancelled or failed, and so waits for the user to ask for it."""
    missing = any(needs_matching(state, placement) for placement in MATCH_JOBS)
    return missing and posed_image_pair(state) is not None and not is_matching(state)


def change_match_settings(workspace: Workspace, **changes: Any) -> None:
    workspace.update(MatchingState, settings=replace(workspace.state[MatchingState].settings, **changes))


def restore_match_defaults(workspace: Workspace) -> None:
    matching = workspace.state[MatchingState]
    workspace.update(
        MatchingState, settings=MatchSettings(matching.settings.placement, rows=matching.default_rows)
    )


def use_dictionary(workspace: Workspace, dictionary: Dictionary, name: str) -> None:
    """Match again with another dictionary, such as a learned one."""
    workspace.update(MatchingState, dictionary=dictionary, dictionary_name=name)


def show_placement(workspace: Workspace, placement: Placement) -> None:
    with workspace.batch():
        change_match_settings(workspace, placement=placement)
        under_way = workspace.state[Activity].task(MATCH_JOBS[placement])
        if needs_matching(workspace.state, placement) and not under_way:
            start_matching(workspace)


def follow_match_inputs(workspace: Workspace) -> None:
    if same(workspace.state[PostponedMatch].inputs, match_inputs(workspace.state)):
        workspace.cancel(*MATCH_JOBS.values())
    else:
        workspace.put(PostponedMatch())
        start_matching(workspace)


def start_matching(workspace: Workspace) -> None:
    """Match the first placement that needs it.

    Older results stay displayed, as out of date, until replaced.
    """
    state = workspace.state
    image_pair, matching = posed_image_pair(state), state[MatchingState]
    placements: tuple[Placement, ...] = (matching.settings.placement, *MATCH_JOBS)
    placement = next((each for each in placements if needs_matching(state, each)), None)
    workspace.cancel(*MATCH_JOBS.values())
    if image_pair is None or placement is None:
        return

    def keep(correspondences: Pairs, complete: bool = False) -> None:
        match = MatchResult(correspondences, image_pair, matching.dictionary, complete)
        workspace.update(MatchingState, results={**workspace.state[MatchingState].results, placement: match})
        if complete:
            start_matching(workspace)

    job = partial(
        _match_steps, image_pair, matching.dictionary, replace(matching.settings, placement=placement)
    )
    workspace.start(
        MATCH_JOBS[placement], "Matching", job, on_value=keep, on_done=partial(keep, complete=True)
    )


def match_inputs(state: State) -> tuple[StereoPair | None, Dictionary, MatchSettings]:
    return (
        posed_image_pair(state),
        state[MatchingState].dictionary,
        without_placement(state[MatchingState].settings),
    )


def without_placement(settings: MatchSettings) -> MatchSettings:
    return replace(settings, placement="guided")


def _match_steps(image_pair: StereoPair, dictionary: Dictionary, settings: MatchSettings) -> Job[Pairs]:
    from stereoviz.matching.match import match_steps

    stage = "Matching" if settings.placement == "guided" else "Matching as in the paper"
    return (replace(record, stage=stage) for record in match_steps(image_pair, dictionary, settings))
