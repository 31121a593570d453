"""An estimated pose and the evidence for it. Importing this module loads neither numba nor scipy."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from stereoviz.errors import NoAnswerError
from stereoviz.geometry.pose import Pose

PoseMethod: TypeAlias = Literal["auto", "atoms", "eight-point", "sift"]
NoPoseReason: TypeAlias = Literal["ambiguous", "too little overlap", "unrelated"]


@dataclass(frozen=True)
class Support:
    """How well feature matches that were found without the pose agree with it.

    Attributes
    ----------
    matches : int
        The matches that passed the ratio test.
    inliers : int
        Those within one working pixel of the pose, and in front of both cameras.
    median_error : float
        The inliers' median angle from their epipolar circles, in radians.
    coverage : float
        The share of the narrower view, from 0 to 1, that has an inlier nearby.

    Examples
    --------
    >>> support = sv.estimate_pose(sv.open_pair("left.jpg", "right.jpg")).support
    >>> support.inliers > 0.8 * support.matches
    True
    """

    matches: int
    inliers: int
    median_error: float
    coverage: float


@dataclass(frozen=True, eq=False, init=False)
class PoseEstimate(Pose):
    """A `Pose` that was estimated from the images, with the evidence for it.

    Attributes
    ----------
    method : str
        The method that found it.
    support : Support
        The feature matches that agree with it.
    confirmed : bool
        False for the candidates of a `NoPoseError`.
    summary : str
        The same in one line.

    Examples
    --------
    >>> estimate = sv.estimate_pose(sv.open_pair("left.jpg", "right.jpg"))
    >>> estimate.method, estimate.status, estimate.unit
    ('auto', 'general', 'baselines')
    """

    method: str
    support: Support
    confirmed: bool

    def __init__(self, pose: Pose, method: str, support: Support, confirmed: bool = True) -> None:
        super().__init__(pose.R, pose.t, pose.unit)
        object.__setattr__(self, "method", method)
        object.__setattr__(self, "support", support)
        object.__setattr__(self, "confirmed", confirmed)

    def with_baseline(self, metres: float) -> "PoseEstimate":
        return PoseEstimate(super().with_baseline(metres), self.method, self.support, self.confirmed)

    @property
    def summary(self) -> str:
        """One line for people."""
        support = self.support
        return (
            f"{self.status} pose by {self.method}: {support.inliers:,} of {support.matches:,} matches agree, "
            f"median error {np.degrees(support.median_error):.2f}°, over {support.coverage:.0%} of the view"
        )


class NoPoseError(NoAnswerError):
    """The images do not determine a pose.

    Attributes
    ----------
    reason : {"ambiguous", "too little overlap", "unrelated"}
        Several poses explain the images about equally well; one pose fits, but too little of the view;
        or no pose fits better than chance.
    candidates : tuple of PoseEstimate
        The poses that were in question, the best first. None of them is confirmed.

    Examples
    --------
    >>> noise = np.random.default_rng(0).random((2, 64, 128))
    >>> try:
    ...     sv.estimate_pose(sv.open_pair(*noise))
    ... except sv.NoPoseError as error:
    ...     print(error.reason, error.candidates)
    unrelated ()
    """

    def __init__(
        self, message: str, reason: NoPoseReason = "unrelated", candidates: tuple[PoseEstimate, ...] = ()
    ) -> None:
        super().__init__(message)
        self.reason, self.candidates = reason, candidates
