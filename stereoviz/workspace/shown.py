"""Some rows of a match, as the views and the table see them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.epipolar import epipolar_error
from stereoviz.matching.pairs import Pairs
from stereoviz.records import Array
from stereoviz.sphere.ground_truth import ground_truth_error, has_ground_truth
from stereoviz.workspace.matching import Match


@dataclass(frozen=True, eq=False)
class Shown:
    """Some `rows` of a match, in rising order. Unless `refined`, they show where MVMP itself put them."""

    match: Match
    rows: Array
    refined: bool

    @cached_property
    def pairs(self) -> Pairs:
        return self.match.pairs if len(self.rows) == len(self.match.pairs) else self.match.pairs[self.rows]

    @property
    def right(self) -> Atom:
        return self.pairs.right if self.refined else self.pairs.mvmp_right

    @property
    def W(self) -> Array | None:
        return self.pairs.W if self.refined else self.pairs.mvmp_W

    @cached_property
    def error(self) -> Array:
        return epipolar_error(self.pairs.pose, self.pairs.left.ray, self.right.ray)

    @cached_property
    def ground_truth_error(self) -> Array | None:
        pair = self.match.pair
        return (
            ground_truth_error(pair, self.pairs.left.ray, self.right.ray) if has_ground_truth(pair) else None
        )

    def index_of(self, row: int) -> int | None:
        """The place among these of a row of the match."""
        index = int(np.searchsorted(self.rows, row))
        return index if index < len(self.rows) and self.rows[index] == row else None
