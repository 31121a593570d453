"""What a chart draws. Importing this does not load pyqtgraph."""

from dataclasses import dataclass

from stereoviz.gui.theme import Theme
from stereoviz.records import Array


@dataclass(frozen=True, eq=False)
class Curve:
    """`values[i]` belongs to iteration `first + i`."""

    values: Array
    colour: str
    first: int = 0
    width: float = 1.4
    dashed: bool = False


def scale_colour(theme: Theme, row: int) -> str:
    return theme.series[row % len(theme.series)]
