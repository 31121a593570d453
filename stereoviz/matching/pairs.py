"""Atom pairs over the whole sphere, with the verdict on each."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.pose import Pose
from stereoviz.matching.settings import MatchSettings
from stereoviz.records import Array, Rows


class Verdict(IntEnum):
    """Files store the reasons' words, so those never change."""

    VERIFIED = 0
    WEAK_TEXTURE = 1
    AMBIGUOUS_ALONG_THE_CIRCLE = 2
    POOR_ALIGNMENT = 3
    OFF_THE_CIRCLE = 4
    DUPLICATE = 5
    UNLIKE_ITS_NEIGHBOURS = 6
    REMOVED_BY_HAND = 7

    @property
    def reason(self) -> str:
        """Why the pair was rejected; empty if it was not."""
        return "" if self is Verdict.VERIFIED else self.name.lower().replace("_", " ")


@dataclass(frozen=True, eq=False)
class Origin(Rows):
    """The patch pair in which MVMP chose a pair, and at which step; enough to run it again."""

    left_frame: Array
    right_frame: Array
    pitch: Array
    step: Array


@dataclass(frozen=True, eq=False)
class Pairs(Rows):
    """Row i of every array describes pair i; index the record to select pairs.

    `right` and `W` are refined for a verified pair and MVMP's own for a rejected one; `mvmp_right`
    and `mvmp_W` are always MVMP's. `error` is the angle from `right` to the epipolar circle, and `ncc`
    the correlation of the aligned windows. `depth` runs along the left ray, in `pose.unit`; it is
    infinite for a point too far to measure and for a rejected pair. With a rotation-only pose there
    is no W and no depth: those fields are None. `added` marks the pairs that a user added by hand; it is
    None where there are none.
    """

    left: Atom
    right: Atom
    W: Array | None
    mvmp_right: Atom
    mvmp_W: Array | None
    verdict: Array
    ncc: Array
    error: Array
    depth: Array | None
    depth_sigma: Array | None
    origin: Origin
    pose: Pose
    settings: MatchSettings
    added: Array | None = None

    @property
    def verified(self) -> Array:
        return self.verdict == Verdict.VERIFIED

    @property
    def reason(self) -> Array:
        return np.array([verdict.reason for verdict in Verdict])[self.verdict]
