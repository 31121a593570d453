"""What a chart draws. Importing this does not load pyqtgraph."""

from dataclasses import dataclass

import numpy as np

from stereoviz.formats.figures import Series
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
    label: str = ""
    """Its name in an exported figure's legend."""

    @property
    def series(self) -> Series:
        iterations = self.first + np.arange(len(self.values))
        return Series(iterations, self.values, self.colour, self.label, 0.7 * self.width, self.dashed)


def scale_colour(theme: Theme, row: int) -> str:
    return theme.series[row % len(theme.series)]
