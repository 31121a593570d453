"""A user's corrections to a match. They are rays, not rows, so they hold for any match of the same views."""

from dataclasses import dataclass, replace

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.epipolar_distance import epipolar_distance
from stereoviz.geometry.epipolar import epipolar_error, epipolar_frames
from stereoviz.geometry.rays import require_rays, upright_frame
from stereoviz.geometry.triangulation import triangulate
from stereoviz.matching.pairs import Origin, Pairs, Verdict
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.strokes import MASK_ROWS, Stroke, painted

# An edit's radius, in working pixels. Verified correspondences lie further apart, so it covers only one.
SAME_POINT = 1.99


@dataclass(frozen=True, eq=False)
class Rejection:
    """No correspondence may join the points within `radius` radians of these two rays."""

    left: Array
    right: Array
    radius: float

    def __post_init__(self) -> None:
        require_rays("A rejected pair", np.array([self.left, self.right]))

    def covers(self, left_rays: Array, right_rays: Array) -> Array:
        cosine = np.cos(self.radius)
        return (left_rays @ self.left > cosine) & (right_rays @ self.right > cosine)


@dataclass(frozen=True, eq=False)
class Addition:
    """One atom a side, each a list of one. `sigma` is the uncertainty of their positions, in radians."""

    left: Atom
    right: Atom
    ncc: float
    sigma: float

    def __post_init__(self) -> None:
        require_rays("An added pair", np.vstack([self.left.ray, self.right.ray]))

    def swapped(self) -> "Addition":
        return replace(self, left=self.right, right=self.left)


@dataclass(frozen=True)
class Edits:
    rejected: tuple[Rejection, ...] = ()
    added: tuple[Addition, ...] = ()
    left_strokes: tuple[Stroke, ...] = ()
    right_strokes: tuple[Stroke, ...] = ()

    def swapped(self) -> "Edits":
        return Edits(
            tuple(replace(each, left=each.right, right=each.left) for each in self.rejected),
            tuple(each.swapped() for each in self.added),
            self.right_strokes,
            self.left_strokes,
        )

    @property
    def added_rays(self) -> tuple[Array, Array]:
        rays = np.array([(each.left.ray[0], each.right.ray[0]) for each in self.added]).reshape(-1, 2, 3)
        return rays[:, 0], rays[:, 1]


def with_strokes(pair: StereoPair, left: tuple[Stroke, ...], right: tuple[Stroke, ...]) -> StereoPair:
    return replace(
        pair,
        left=replace(pair.left, image=painted(pair.left.image, left)),
        right=replace(pair.right, image=painted(pair.right.image, right)),
    )


def without_rejected(pair: StereoPair, rejected: tuple[Rejection, ...]) -> StereoPair:
    """The pair with both ends of each rejection masked, so that no method of finding a pose sees them."""
    if not rejected:
        return pair
    radius = max(*(each.radius for each in rejected), np.pi / MASK_ROWS)
    left, right = np.swapaxes([(each.left, each.right) for each in rejected], 0, 1)
    return with_strokes(pair, (Stroke(left, radius),), (Stroke(right, radius),))


def edited(pairs: Pairs, rejected: tuple[Rejection, ...], added: tuple[Addition, ...]) -> Pairs:
    """Every row keeps its number, and the added pairs follow in their order."""
    if not rejected and not added:
        return pairs
    rows, verdict = np.flatnonzero(pairs.verified), pairs.verdict.copy()
    left, right = pairs.left.ray[rows], pairs.right.ray[rows]
    for addition in added:
        duplicates = left @ addition.left.ray[0] > np.cos(SAME_POINT * np.pi / pairs.settings.rows)
        verdict[rows[duplicates]] = Verdict.DUPLICATE
    for rejection in rejected:
        verdict[rows[rejection.covers(left, right)]] = Verdict.REMOVED_BY_HAND
    depth, sigma = (
        None if values is None else np.where(verdict == Verdict.VERIFIED, values, np.inf)
        for values in (pairs.depth, pairs.depth_sigma)
    )
    pairs = replace(pairs, verdict=verdict, depth=depth, depth_sigma=sigma)
    if not added:
        return pairs
    return Pairs.concatenate([replace(pairs, added=np.zeros(len(pairs), bool)), _as_pairs(added, pairs)])


def _as_pairs(added: tuple[Addition, ...], like: Pairs) -> Pairs:
    left = Atom.concatenate([each.left for each in added])
    right = Atom.concatenate([each.right for each in added])
    pose, count = like.pose, len(added)
    distance = depth = sigma = planes = None
    if pose.rotation_only:
        frames = upright_frame(left.ray), pose.R @ upright_frame(right.ray @ pose.R)
    else:
        frames = epipolar_frames(pose, left.ray, right.ray)
        distance = epipolar_distance(left, right, pose)
        depth, sigma = triangulate(pose, left.ray, right.ray, np.array([each.sigma for each in added]))
        if like.origin.plane is not None:
            planes = left.ray * (pose.baseline / depth)[:, None]
    return replace(
        like,
        left=left,
        right=right,
        W=distance,
        mvmp_right=right,
        mvmp_W=distance,
        verdict=np.full(count, Verdict.VERIFIED, np.int8),
        ncc=np.array([each.ncc for each in added]),
        error=epipolar_error(pose, left.ray, right.ray),
        depth=depth,
        depth_sigma=sigma,
        origin=Origin(*frames, np.full(count, np.pi / like.settings.rows), np.zeros(count, int), planes),
        added=np.ones(count, bool),
    )
