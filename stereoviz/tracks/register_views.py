"""View registration: one world frame for views of which only relative poses of unit baseline are known.

A view is registered from one that already is, through their edge of the view graph. The baseline's length
comes from the points whose range is known in both. Nothing is adjusted afterwards, so errors add up.
Every other edge joins two views that were reached by different chains, and so measures that drift.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.records import Array
from stereoviz.tracks.tracks import Links

MIN_SHARED = 20
# The shared points must agree on the scale: half of them within this share of their median.
_MAX_SPREAD = 0.1


@dataclass(frozen=True, eq=False)
class Edge:
    """An edge of the view graph: `right_from_left` of a matched image pair, and its correspondences."""

    left: int
    right: int
    pose: Pose
    links: Links


@dataclass(frozen=True)
class Closure:
    """How far an edge that registered no view would move one of its `views` from its registered pose.

    `rotation` is in radians. `distance` is in the world's unit, or 0 if the edge's scale cannot be found.
    """

    views: tuple[int, int]
    rotation: float
    distance: float


@dataclass(frozen=True, eq=False)
class Registration:
    camera_from_world: list[Pose | None]
    closures: list[Closure]


def register_views(edges: Sequence[Edge], count: int, pitch: float) -> Registration:
    """The poses in the largest group that can be joined, with its first baseline as the unit."""
    edges = [edge for edge in edges if len(edge.links) >= MIN_SHARED]
    of_view: list[list[Edge]] = [[] for _ in range(count)]
    for edge in edges:
        of_view[edge.left].append(edge)
        of_view[edge.right].append(edge)
    largest: tuple[dict[int, Pose], list[Closure]] = ({}, [])
    tried: set[int] = set()
    for edge in edges:
        if edge.left not in tried or edge.right not in tried:
            group = _group_from(edge, of_view, pitch)
            tried |= group[0].keys()
            largest = max(largest, group, key=lambda each: len(each[0]))
    return Registration([largest[0].get(view) for view in range(count)], largest[1])


def _group_from(
    first: Edge, of_view: Sequence[Sequence[Edge]], pitch: float
) -> tuple[dict[int, Pose], list[Closure]]:
    registered = {
        first.left: Pose(np.eye(3), np.zeros(3), "baselines"),
        first.right: Pose(first.pose.R, first.pose.t, "baselines"),
    }
    waiting, used, closures = deque([(first.right, first, 1.0), (first.left, first, 1.0)]), {first}, []
    while waiting:
        view, registered_by, known_scale = waiting.popleft()
        rays, ranges = _seen_from(view, registered_by)
        tree, base = KDTree(rays), registered[view]
        for edge in of_view[view]:
            if edge in used:
                continue
            other, step = (edge.right, edge.pose) if edge.left == view else (edge.left, edge.pose.inverse())
            scale = _scale(tree, known_scale * ranges, *_seen_from(view, edge), pitch)
            pose = Pose(step.R @ base.R, step.R @ base.t + (scale or 0) * step.t, "baselines")
            if known := registered.get(other):
                distance = float(np.linalg.norm(pose.centre - known.centre)) if scale else 0.0
                closures.append(Closure((edge.left, edge.right), pose_difference(pose, known)[0], distance))
                used.add(edge)
            elif scale:
                registered[other] = pose
                waiting.append((other, edge, scale))
                used.add(edge)
    return registered, closures


def _seen_from(view: int, edge: Edge) -> tuple[Array, Array]:
    side = int(edge.right == view)
    return edge.links.rays[:, side], edge.links.ranges[:, side]


def _scale(tree: KDTree, known: Array, rays: Array, ranges: Array, pitch: float) -> float | None:
    gaps, nearest = tree.query(rays, distance_upper_bound=pitch)
    shared = np.isfinite(gaps)
    if shared.sum() < MIN_SHARED:
        return None
    ratios = known[nearest[shared]] / ranges[shared]
    scale = float(np.median(ratios))
    return scale if np.median(np.abs(ratios / scale - 1)) <= _MAX_SPREAD else None
