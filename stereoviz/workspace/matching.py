"""Matching the open pair, with either placement, whenever its pose, dictionary or settings change."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.progress import Job
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.opening import Opened, open_serial, posed_pair
from stereoviz.workspace.state import State, same
from stereoviz.workspace.workspace import Activity, Workspace

MATCH = "match"
MATCH_AS_PAPER = "match-same-centre"
MATCH_KINDS: dict[Placement, str] = {"guided": MATCH, "same-centre": MATCH_AS_PAPER}


@dataclass(frozen=True, eq=False)
class Match:
    """Pairs, and the inputs that they came from. `complete` is False on the way, and after Cancel."""

    pairs: Pairs
    pair: StereoPair
    dictionary: Dictionary
    complete: bool


@dataclass(frozen=True, eq=False)
class Matching:
    """`settings.placement` is the one on show, which is matched first.

    `default_rows` is the default for the open lenses, which `settings.rows` follows until it is changed.
    """

    settings: MatchSettings = field(default_factory=MatchSettings)
    dictionary: Dictionary = field(default_factory=Dictionary.default)
    dictionary_name: str = "default"
    results: Mapping[Placement, Match] = field(default_factory=dict)
    default_rows: int = MatchSettings.rows


def add_rules(workspace: Workspace) -> None:
    workspace.when(open_serial, _forget_other_pairs)
    workspace.when(match_inputs, match_what_is_missing)


def is_out_of_date(state: State, match: Match) -> bool:
    """Whether the images, masks, pose, dictionary or settings have changed since the match began."""
    return not same(match_inputs(state), (match.pair, match.dictionary, _neutral(match.pairs.settings)))


def is_matching(state: State) -> bool:
    return any(state[Activity].task(kind) for kind in MATCH_KINDS.values())


def is_missing(state: State, placement: Placement) -> bool:
    match = state[Matching].results.get(placement)
    return match is None or not match.complete or is_out_of_date(state, match)


def can_match(state: State) -> bool:
    """Whether a match was cancelled or failed, and so is left for the user to ask for."""
    missing = any(is_missing(state, placement) for placement in MATCH_KINDS)
    return missing and posed_pair(state) is not None and not is_matching(state)


def change_settings(workspace: Workspace, **changes: Any) -> None:
    workspace.update(Matching, settings=replace(workspace.state[Matching].settings, **changes))


def restore_defaults(workspace: Workspace) -> None:
    matching = workspace.state[Matching]
    workspace.update(
        Matching, settings=MatchSettings(matching.settings.placement, rows=matching.default_rows)
    )


def use_dictionary(workspace: Workspace, dictionary: Dictionary, name: str) -> None:
    """Match again with another dictionary, such as a learned one."""
    workspace.update(Matching, dictionary=dictionary, dictionary_name=name)


def show_placement(workspace: Workspace, placement: Placement) -> None:
    with workspace.batch():
        change_settings(workspace, placement=placement)
        under_way = workspace.state[Activity].task(MATCH_KINDS[placement])
        if is_missing(workspace.state, placement) and not under_way:
            match_what_is_missing(workspace)


def match_what_is_missing(workspace: Workspace) -> None:
    """Older pairs stay on show, marked out of date, until the first new ones come."""
    state = workspace.state
    pair, matching = posed_pair(state), state[Matching]
    placements: tuple[Placement, ...] = (matching.settings.placement, *MATCH_KINDS)
    placement = next((each for each in placements if is_missing(state, each)), None)
    workspace.cancel(*MATCH_KINDS.values())
    if pair is None or placement is None:
        return

    def keep(pairs: Pairs, complete: bool = False) -> None:
        match = Match(pairs, pair, matching.dictionary, complete)
        workspace.update(Matching, results={**workspace.state[Matching].results, placement: match})
        if complete:
            match_what_is_missing(workspace)

    job = partial(_match_steps, pair, matching.dictionary, replace(matching.settings, placement=placement))
    workspace.start(
        MATCH_KINDS[placement], "Matching", job, on_value=keep, on_done=partial(keep, complete=True)
    )


def _match_steps(pair: StereoPair, dictionary: Dictionary, settings: MatchSettings) -> Job[Pairs]:
    from stereoviz.matching.match import match_steps

    stage = "Matching" if settings.placement == "guided" else "Matching as in the paper"
    return (replace(record, stage=stage) for record in match_steps(pair, dictionary, settings))


def match_inputs(state: State) -> tuple[StereoPair | None, Dictionary, MatchSettings]:
    return posed_pair(state), state[Matching].dictionary, _neutral(state[Matching].settings)


def _neutral(settings: MatchSettings) -> MatchSettings:
    return replace(settings, placement="guided")


def _forget_other_pairs(workspace: Workspace) -> None:
    state = workspace.state
    kept = {key: match for key, match in state[Matching].results.items() if match.pair is posed_pair(state)}
    pair, matching = state[Opened].pair, state[Matching]
    suited = pair.default_rows if pair else matching.default_rows
    # Results that come with the pair are a workspace file's, whose settings stand.
    if not kept and matching.settings.rows == matching.default_rows:
        change_settings(workspace, rows=suited)
    workspace.update(Matching, results=kept, default_rows=suited)
