"""An estimated pose and the evidence for it. Importing this module loads neither numba nor scipy."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from stereoviz.geometry.pose import Pose

PoseMethod: TypeAlias = Literal["auto", "atoms", "eight-point", "sift"]


@dataclass(frozen=True)
class Support:
    """How well matches that were found without the pose agree with it.

    `median_error` is the inliers' epipolar error in radians. `coverage` is the share of the narrower view,
    from 0 to 1, that has an inlier nearby.
    """

    matches: int
    inliers: int
    median_error: float
    coverage: float


@dataclass(frozen=True, eq=False, init=False)
class PoseEstimate(Pose):
    """A pose, the method that found it, and its support."""

    method: str
    support: Support

    def __init__(self, pose: Pose, method: str, support: Support) -> None:
        super().__init__(pose.R, pose.t, pose.unit)
        object.__setattr__(self, "method", method)
        object.__setattr__(self, "support", support)

    def with_baseline(self, metres: float) -> "PoseEstimate":
        return PoseEstimate(super().with_baseline(metres), self.method, self.support)

    @property
    def summary(self) -> str:
        """One line for people."""
        support = self.support
        return (
            f"{self.status} pose by {self.method}: {support.inliers:,} of {support.matches:,} matches agree, "
            f"median error {np.degrees(support.median_error):.2f}°, over {support.coverage:.0%} of the view"
        )
