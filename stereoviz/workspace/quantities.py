"""The quantities by which pairs are coloured, filtered and sorted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.records import Array
from stereoviz.workspace.shown import Shown

_LEAST = 1e-12


@dataclass(frozen=True)
class Quantity:
    """`values` gives None where a match has no such quantity, and NaN for a pair that has none.

    `digits` is its format in a table. The first sort puts the greatest first if `descending`.
    """

    name: str
    meaning: str
    values: Callable[[Shown], Array | None]
    digits: str
    unit: Callable[[Pose], str] = lambda pose: ""
    logarithmic: bool = True
    descending: bool = True

    def title(self, pose: Pose) -> str:
        return f"{self.name} ({self.unit(pose)})" if self.unit(pose) else self.name

    def to_axis(self, values: Array) -> Array:
        return np.log(np.maximum(values, _LEAST)) if self.logarithmic else values

    def from_axis(self, places: Array) -> Array:
        return np.exp(places) if self.logarithmic else places


def depth_unit(pose: Pose) -> str:
    return "m" if pose.unit == "metres" else "baselines"


def brief(value: float) -> str:
    """A number for an axis or a legend."""
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _depth(shown: Shown) -> Array | None:
    pairs = shown.pairs
    return None if pairs.depth is None else np.where(pairs.verified, pairs.depth, np.nan)


VERDICT = "verdict"
TRUE_ERROR = "true error"
QUANTITIES = {
    "depth": Quantity("Depth", "The distance from the left camera to the point.", _depth, ".2f", depth_unit),
    "W": Quantity(
        "W",
        "The epipolar distance: how far the two atoms are, in place and shape, from what the pose allows.",
        lambda shown: shown.W,
        ".1e",
    ),
    "error": Quantity(
        "Error",
        "The angle from the right atom's centre to the epipolar circle of the left one.",
        lambda shown: np.degrees(shown.error),
        ".3f",
        lambda pose: "°",
        logarithmic=False,
    ),
    TRUE_ERROR: Quantity(
        "True error",
        "The angle from the right atom's centre to where the left one's point really is, by the known "
        "ranges. A pair counts as true up to 0.5°.",
        lambda shown: None if shown.ground_truth_error is None else np.degrees(shown.ground_truth_error),
        ".3f",
        lambda pose: "°",
    ),
    "scale": Quantity(
        "Scale",
        "The left atom's α: the greater it is, the thinner the atom.",
        lambda shown: shown.pairs.left.alpha,
        ".0f",
        lambda pose: "1/rad",
    ),
    "coefficient": Quantity(
        "Coefficient",
        "The size of a: how strongly the left patch holds its atom.",
        lambda shown: np.abs(shown.pairs.left.coefficient),
        ".2f",
        logarithmic=False,
    ),
    "likeness": Quantity(
        "Likeness",
        "The correlation (NCC) of the two aligned windows; 1 is alike.",
        lambda shown: shown.pairs.ncc,
        ".3f",
        logarithmic=False,
        descending=False,
    ),
}
