"""A dictionary's score on held-out patches, and the verdict that compares it with two others."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from stereoviz.records import Array

ReferenceKind: TypeAlias = Literal["ground truth", "the rotation", "the depth map"]

# A difference counts when it exceeds this many standard errors, over the patch pairs.
_STANDARD_ERRORS = 2


@dataclass(frozen=True, eq=False)
class Score:
    """How a dictionary does on patch pairs that learning did not use, with a separate pursuit in each view.

    Attributes
    ----------
    energy_captured : float
        The fraction of the whitened patches' energy that 10 atoms each capture, from 0 to 1.
    counts : ndarray of int, shape (patches,)
        In each patch pair, the left atoms that have a correct match: a right atom with d_A ≤ 1e-4, within
        two pixels of the true position.
    correspondences : float
        The mean of `counts`.
    reference : str
        What gave the true positions: "ground truth", "the rotation" or "the depth map". If the image
        pairs differ in this, several are joined by "or".

    Examples
    --------
    >>> step = next(sv.learn(sv.open_pair("left.jpg", "right.jpg", "pose.json"), score=True))
    >>> step.score.reference, 0 < step.score.energy_captured < 1
    ('the depth map', True)
    """

    energy_captured: float
    counts: Array
    reference: str

    @property
    def correspondences(self) -> float:
        return float(self.counts.mean())


def compare(score: Score, other: Score) -> int:
    """1 if `score` has clearly more correspondences on the same patches, −1 if clearly fewer, and else 0."""
    differences = score.counts - other.counts
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    return int(np.sign(differences.mean())) if abs(differences.mean()) > _STANDARD_ERRORS * error else 0


def verdict(learned: Score, start: Score, in_use: Score | None, name_in_use: str = "default") -> str:
    """One sentence. `in_use` is None if the learned dictionary is the one in use."""
    gained = compare(learned, start)
    opening = {1: "Learning helped", 0: "Learning made no clear difference", -1: "Learning did harm"}[gained]
    sentence = (
        f"{opening}: {learned.correspondences:.2f} correct correspondences per held-out patch, judged by "
        f"{learned.reference}, which is {_relative(learned, start)} at the start"
    )
    if in_use is None:
        return f"{sentence}; this dictionary is in use."
    conjunction = "but" if gained * compare(learned, in_use) < 0 else "and"
    return (
        f"{sentence}, {conjunction} {_relative(learned, in_use)} with the dictionary in use ({name_in_use})."
    )


def _relative(score: Score, other: Score) -> str:
    if not (sign := compare(score, other)):
        return "about as many as"
    if not other.correspondences:
        return "more than"
    return (
        f"{abs(score.correspondences / other.correspondences - 1):.0%} {'more' if sign > 0 else 'fewer'} than"
    )
