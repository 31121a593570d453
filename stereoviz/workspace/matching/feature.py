"""Registers matching with the workspace and its file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError
from stereoviz.geometry.rays import require_rays
from stereoviz.matching.pairs import Pairs, Verdict
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.workspace.core.feature import DocumentPart, Feature, Rule, ViewPart
from stereoviz.workspace.core.state import State
from stereoviz.workspace.inputs.images import Inputs, images_id
from stereoviz.workspace.matching.display import Colouring
from stereoviz.workspace.matching.filters import Filter, HistogramChoice
from stereoviz.workspace.matching.selection import Selection
from stereoviz.workspace.matching.state import (
    MatchingState,
    MatchResult,
    PostponedMatch,
    follow_match_inputs,
    is_out_of_date,
    match_inputs,
    without_placement,
)
from stereoviz.workspace.matching.table import (
    MarkedLines,
    RemovedRow,
    Sorting,
    WorstLimits,
    drop_worst_limits,
)


@dataclass(frozen=True, eq=False)
class SavedMatch:
    """One placement's pairs, before any edits."""

    pairs: Pairs
    dictionary: Dictionary
    complete: bool = True
    out_of_date: bool = False

    def __post_init__(self) -> None:
        _require_valid(self.pairs)


@dataclass(frozen=True, eq=False)
class SavedMatching:
    settings: MatchSettings
    dictionary: Dictionary
    dictionary_name: str = "default"
    results: Mapping[Placement, SavedMatch] = field(default_factory=dict)


def _on_open(state: State) -> list[object]:
    """The resolution follows the lenses' default until the user changes it."""
    image_pair, before = state[Inputs].image_pair, state[MatchingState]
    default_rows = image_pair.default_rows if image_pair else before.default_rows
    rows = default_rows if before.settings.rows == before.default_rows else before.settings.rows
    after = replace(
        before, settings=replace(before.settings, rows=rows), results={}, default_rows=default_rows
    )
    return [after, Selection(), Filter(), MarkedLines(), RemovedRow(), WorstLimits()]


def _save(state: State) -> SavedMatching:
    matching = state[MatchingState]
    results = {
        placement: SavedMatch(
            match.correspondences, match.dictionary, match.complete, is_out_of_date(state, match)
        )
        for placement, match in matching.results.items()
    }
    return SavedMatching(matching.settings, matching.dictionary, matching.dictionary_name, results)


def _load(saved: SavedMatching, state: State, inputs_changed: bool) -> Iterator[object]:
    image_pair = state[Inputs].image_pair
    assert image_pair is not None

    def restored(match: SavedMatch) -> MatchResult:
        # A result is up to date only if it holds the very object that is open.
        out_of_date = match.out_of_date or inputs_changed
        matched = image_pair.with_pose(match.pairs.pose) if out_of_date else image_pair
        return MatchResult(match.pairs, matched, match.dictionary, match.complete)

    results = {placement: restored(match) for placement, match in saved.results.items()}
    matching = MatchingState(
        saved.settings, saved.dictionary, saved.dictionary_name, results, image_pair.default_rows
    )
    yield matching
    if inputs_changed:
        yield PostponedMatch(match_inputs(state.with_parts(matching)))


def _revision(state: State) -> object:
    return without_placement(state[MatchingState].settings), state[MatchingState].dictionary


def _require_valid(correspondences: Pairs) -> None:
    count = len(correspondences.verdict)
    shapes = {
        "ray": (count, 3),
        "across": (count, 3),
        "left_frame": (count, 3, 3),
        "right_frame": (count, 3, 3),
        "plane": (count, 3),
    }
    for record in (
        correspondences,
        correspondences.left,
        correspondences.right,
        correspondences.mvmp_right,
        correspondences.origin,
    ):
        for name, column in vars(record).items():
            if isinstance(column, np.ndarray) and column.shape != shapes.get(name, (count,)):
                raise InputError(f"The correspondences' {name} has the wrong shape.")
        if isinstance(record, Atom):
            require_rays("A match", record.ray)
    if correspondences.verdict.dtype.kind != "i" or not np.isin(correspondences.verdict, list(Verdict)).all():
        raise InputError("A correspondence has an unknown verdict.")


FEATURE = Feature(
    rules=(
        Rule(lambda state: (images_id(state), match_inputs(state)), follow_match_inputs),
        Rule(match_inputs, drop_worst_limits),
    ),
    on_open=_on_open,
    document=DocumentPart(SavedMatching, _save, _load, revision=_revision),
    view=(
        ViewPart("colouring", Colouring),
        ViewPart("selection", Selection, optional=True),
        ViewPart("filter", Filter),
        ViewPart("histogram", HistogramChoice),
        ViewPart("sorting", Sorting),
    ),
)
