"""Subsets of a match, and the quantities by which correspondences are coloured, filtered and sorted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import PAPER_PITCH
from stereoviz.geometry.epipolar import epipolar_error
from stereoviz.geometry.pose import Pose
from stereoviz.matching.pairs import Pairs
from stereoviz.records import Array
from stereoviz.sphere.ground_truth import ground_truth_error, has_ground_truth
from stereoviz.workspace.matching.state import MatchResult

# Matching rescales the dictionary to each level's pixels. The window undoes that, so that α has one unit.
SCALE_UNIT = "in 1/radian at the paper's 128 rows, as in the dictionary and the learning plots"
_MIN_POSITIVE = 1e-12


@dataclass(frozen=True, eq=False)
class MatchSubset:
    """Some `rows` of a match, in increasing order. Unless `refined`, they have MVMP's own positions."""

    match: MatchResult
    rows: Array
    refined: bool

    @cached_property
    def correspondences(self) -> Pairs:
        return (
            self.match.correspondences
            if len(self.rows) == len(self.match.correspondences)
            else self.match.correspondences[self.rows]
        )

    @property
    def right(self) -> Atom:
        return self.correspondences.right if self.refined else self.correspondences.mvmp_right

    @property
    def W(self) -> Array | None:
        return self.correspondences.W if self.refined else self.correspondences.mvmp_W

    @cached_property
    def error(self) -> Array:
        return epipolar_error(self.correspondences.pose, self.correspondences.left.ray, self.right.ray)

    @cached_property
    def ground_truth_error(self) -> Array | None:
        image_pair = self.match.image_pair
        return (
            ground_truth_error(image_pair, self.correspondences.left.ray, self.right.ray)
            if has_ground_truth(image_pair)
            else None
        )

    def index_of(self, row: int) -> int | None:
        """The index in this subset of a row of the match."""
        index = int(np.searchsorted(self.rows, row))
        return index if index < len(self.rows) and self.rows[index] == row else None


@dataclass(frozen=True)
class Quantity:
    """`values` returns None if a match lacks the quantity, and NaN for a correspondence that lacks it.

    `digits` is its format in the table. If `descending`, the first sort puts the largest value first.
    """

    name: str
    meaning: str
    values: Callable[[MatchSubset], Array | None]
    digits: str
    unit: Callable[[Pose], str] = lambda pose: ""
    logarithmic: bool = True
    descending: bool = True
    abbreviation: str = ""

    @property
    def short_name(self) -> str:
        return self.abbreviation or self.name

    def title(self, pose: Pose) -> str:
        return f"{self.name} ({self.unit(pose)})" if self.unit(pose) else self.name

    def to_axis(self, values: Array) -> Array:
        return np.log(np.maximum(values, _MIN_POSITIVE)) if self.logarithmic else values

    def from_axis(self, positions: Array) -> Array:
        return np.exp(positions) if self.logarithmic else positions


def depth_unit(pose: Pose) -> str:
    return "m" if pose.unit == "metres" else "baselines"


def dictionary_scales(atoms: Atom, pitch: Array) -> tuple[Array, Array]:
    """α and β in `SCALE_UNIT`, of atoms from patches whose pixels are `pitch` apart."""
    return atoms.alpha * pitch / PAPER_PITCH, atoms.beta * pitch / PAPER_PITCH


def format_short(value: float) -> str:
    """A number for an axis or a legend."""
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _depth(shown: MatchSubset) -> Array | None:
    correspondences = shown.correspondences
    return (
        None
        if correspondences.depth is None
        else np.where(correspondences.verified, correspondences.depth, np.nan)
    )


# Workspace files store these keys, and those of `QUANTITIES`.
VERDICT = "verdict"
NCC = "likeness"
GROUND_TRUTH_ERROR = "true error"
QUANTITIES = {
    "depth": Quantity("Depth", "The distance from the left camera to the point.", _depth, ".2f", depth_unit),
    "W": Quantity(
        "W",
        "The epipolar distance: how far the two atoms deviate, in position and shape, from the epipolar "
        "geometry.",
        lambda shown: shown.W,
        ".1e",
    ),
    "error": Quantity(
        "Epipolar error",
        "The angle from the right atom's centre to the epipolar circle of the left one.",
        lambda shown: np.degrees(shown.error),
        ".3f",
        lambda pose: "°",
        logarithmic=False,
        abbreviation="Error",
    ),
    GROUND_TRUTH_ERROR: Quantity(
        "Ground-truth error",
        "The angle from the right atom's centre to the ground-truth position of the left one's point. A "
        "correspondence counts as correct up to 0.5°.",
        lambda shown: None if shown.ground_truth_error is None else np.degrees(shown.ground_truth_error),
        ".3f",
        lambda pose: "°",
        abbreviation="GT error",
    ),
    "scale": Quantity(
        "Scale",
        f"The left atom's α, {SCALE_UNIT}. A larger value means a thinner atom.",
        lambda shown: dictionary_scales(shown.correspondences.left, shown.correspondences.origin.pitch)[0],
        ".1f",
        lambda pose: "1/rad",
    ),
    "coefficient": Quantity(
        "Coefficient",
        "The absolute value of the left atom's coefficient a.",
        lambda shown: np.abs(shown.correspondences.left.coefficient),
        ".2f",
        logarithmic=False,
    ),
    NCC: Quantity(
        "NCC",
        "The normalised cross-correlation of the two aligned windows; 1 means identical.",
        lambda shown: shown.correspondences.ncc,
        ".3f",
        logarithmic=False,
        descending=False,
    ),
}
