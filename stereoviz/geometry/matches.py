"""Putative matches, and their Sampson errors under a pose."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.records import Array, Rows

# The Sampson error, in pixels, up to which a match agrees with a pose.
INLIER_WITHIN = 1.0


@dataclass(frozen=True, eq=False)
class Matches(Rows):
    """Putative matches as pairs of rays, found at a level whose pixels are `pitch` apart."""

    left: Array
    right: Array
    pitch: float

    @property
    def rows(self) -> int:
        return round(np.pi / self.pitch)

    def distinct(self) -> "Matches":
        """One match for each point, as a point found twice is no more evidence than one."""
        _, first = np.unique(np.round(self.left / self.pitch), axis=0, return_index=True)
        return self[np.sort(first)]


def sampson_errors(rotations: Array, directions: Array, left: Array, right: Array) -> tuple[Array, Array]:
    """The Sampson errors and the parallaxes, (poses, matches), of matches under many poses at once.

    Rays on opposite sides of the baseline cannot meet; their error is their whole distance.
    """
    products = (right[:, :, None] * left[:, None, :]).reshape(-1, 9).T
    essentials = np.cross(directions[:, :, None], rotations, axis=1)
    before = np.einsum("pij,pi->pj", rotations, directions) @ left.T
    after, between = directions @ right.T, rotations.reshape(-1, 9) @ products
    spread = np.maximum(2 - before**2 - after**2, 1e-12)
    sampson = np.abs(essentials.reshape(-1, 9) @ products) / np.sqrt(spread)
    errors = np.where(between >= before * after, sampson, np.sqrt(np.maximum(1 - between, 0)))
    return errors, np.arccos(np.clip(before, -1, 1)) - np.arccos(np.clip(after, -1, 1))


def match_errors(pose: Pose, left: Array, right: Array) -> Array:
    """The total angle by which each match's rays must move to intersect in front of both cameras."""
    if pose.rotation_only:
        return np.linalg.norm(left @ pose.R.T - right, axis=1) / np.sqrt(2)
    errors, parallaxes = sampson_errors(pose.R[None], pose.right_epipole[None], left, right)
    return np.hypot(errors[0], np.minimum(parallaxes[0], 0) / np.sqrt(2))
