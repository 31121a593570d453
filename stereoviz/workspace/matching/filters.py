"""The one filter that serves every view and the table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from stereoviz.errors import InputError
from stereoviz.records import Array
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.quantities import QUANTITIES, MatchSubset

Limits: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Filter:
    """`limits` are inclusive, and keyed like `QUANTITIES`.

    With no `verdicts`, each set shows its default ones.
    """

    limits: Mapping[str, Limits] = field(default_factory=dict)
    verdicts: frozenset[int] | None = None

    def __post_init__(self) -> None:
        _require_known(*self.limits)

    def keeps(self, shown: MatchSubset) -> Array:
        """Which correspondences pass. A limit on a quantity that the whole match lacks has no effect."""
        kept = np.ones(len(shown.rows), bool)
        if self.verdicts is not None:
            kept &= np.isin(shown.correspondences.verdict, list(self.verdicts))
        for key, (low, high) in self.limits.items():
            if (values := QUANTITIES[key].values(shown)) is not None:
                kept &= (low <= values) & (values <= high)
        return kept


@dataclass(frozen=True)
class HistogramChoice:
    """The quantity whose histogram is displayed."""

    key: str = "error"

    def __post_init__(self) -> None:
        _require_known(self.key)


def set_limits(workspace: Workspace, key: str, limits: Limits | None) -> None:
    others = {other: kept for other, kept in workspace.state[Filter].limits.items() if other != key}
    workspace.update(Filter, limits=others if limits is None else {**others, key: limits})


def reset_filter(workspace: Workspace) -> None:
    workspace.put(Filter())


def _require_known(*keys: str) -> None:
    """A workspace file may name a quantity that this version lacks."""
    if unknown := set(keys) - QUANTITIES.keys():
        raise InputError(f"The quantity {min(unknown)!r} is unknown.")
