"""What an experiment hands to the report. All text in it is plain."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from stereoviz.experiments.claims import Claim


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | float]]


@dataclass(frozen=True)
class Section:
    """`table` is for reading. `figure` and `data` are also written as `name`.svg and `name`.csv."""

    name: str
    title: str
    text: str
    data: Table
    figure: Figure | None = None
    table: Table | None = None
    claims: Sequence[Claim] = ()
