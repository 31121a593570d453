"""The quantities by which the pairs on show can be coloured."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.records import Array
from stereoviz.workspace.showing import Showing, Shown
from stereoviz.workspace.state import State


@dataclass(frozen=True)
class Quantity:
    """`values` gives None where a pose has no such quantity, and a pair that has none is not finite."""

    name: str
    meaning: str
    values: Callable[[Shown], Array | None]
    unit: Callable[[Pose], str] = lambda pose: ""
    logarithmic: bool = True


@dataclass(frozen=True)
class Colouring:
    """`by` is a key of `QUANTITIES`, or `VERDICT`; None until the user chooses."""

    by: str | None = None


def colour_by(state: State) -> str:
    """Only verified pairs have a depth, so the others start in the colours of their W."""
    return state[Colouring].by or ("depth" if state[Showing].pair_set == "verified" else "W")


def depth_unit(pose: Pose) -> str:
    return "m" if pose.unit == "metres" else "baselines"


VERDICT = "verdict"
QUANTITIES = {
    "depth": Quantity(
        "Depth",
        "The distance from the left camera to the point.",
        lambda shown: shown.pairs.depth,
        depth_unit,
    ),
    "W": Quantity(
        "W",
        "The epipolar distance: how far the two atoms are, in place and shape, from what the pose allows.",
        lambda shown: shown.W,
    ),
    "error": Quantity(
        "Error",
        "The angle from the right atom's centre to the epipolar circle of the left one.",
        lambda shown: np.degrees(shown.error),
        lambda pose: "°",
        logarithmic=False,
    ),
    "scale": Quantity(
        "Scale",
        "The left atom's α: the greater it is, the thinner the atom.",
        lambda shown: shown.pairs.left.alpha,
        lambda pose: "1/rad",
    ),
    "coefficient": Quantity(
        "Coefficient",
        "The size of a: how strongly the left patch holds its atom.",
        lambda shown: np.abs(shown.pairs.left.coefficient),
        logarithmic=False,
    ),
}
