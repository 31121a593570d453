"""One frame for views of which only the pairs' poses are known, each with a baseline of length 1.

A view is placed from one that has its place, by their pair's pose. The baseline's length comes from the
points that the placed view already has a range for. Nothing is adjusted afterwards, so errors add up.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from stereoviz.geometry.pose import Pose
from stereoviz.records import Array
from stereoviz.tracks.tracks import Links

_MIN_SHARED = 20
# The shared points must agree on the scale: half of them within this share of their median.
_MAX_SPREAD = 0.1


@dataclass(frozen=True, eq=False)
class Edge:
    """A matched pair of views: `right_from_left`, and its links."""

    left: int
    right: int
    pose: Pose
    links: Links


def register_views(spans: Sequence[Edge], count: int, pitch: float) -> list[Pose | None]:
    """`camera_from_world` in the largest group that can be joined, with its first baseline as the unit."""
    spans = [span for span in spans if len(span.links) >= _MIN_SHARED]
    of_view: list[list[Edge]] = [[] for _ in range(count)]
    for span in spans:
        of_view[span.left].append(span)
        of_view[span.right].append(span)
    largest: dict[int, Pose] = {}
    tried: set[int] = set()
    for span in spans:
        if span.left not in tried or span.right not in tried:
            group = _group_from(span, of_view, pitch)
            tried |= group.keys()
            largest = max(largest, group, key=len)
    return [largest.get(view) for view in range(count)]


def _group_from(first: Edge, of_view: Sequence[Sequence[Edge]], pitch: float) -> dict[int, Pose]:
    placed = {
        first.left: Pose(np.eye(3), np.zeros(3), "baselines"),
        first.right: Pose(first.pose.R, first.pose.t, "baselines"),
    }
    waiting = deque([(first.right, first, 1.0), (first.left, first, 1.0)])
    while waiting:
        view, placed_by, known_scale = waiting.popleft()
        rays, ranges = _seen_from(view, placed_by)
        tree = KDTree(rays)
        for span in of_view[view]:
            other = span.right if span.left == view else span.left
            if other in placed or not (
                scale := _scale(tree, known_scale * ranges, *_seen_from(view, span), pitch)
            ):
                continue
            step, base = span.pose if span.left == view else span.pose.inverse(), placed[view]
            placed[other] = Pose(step.R @ base.R, step.R @ base.t + scale * step.t, "baselines")
            waiting.append((other, span, scale))
    return placed


def _seen_from(view: int, span: Edge) -> tuple[Array, Array]:
    side = int(span.right == view)
    return span.links.rays[:, side], span.links.ranges[:, side]


def _scale(tree: KDTree, known: Array, rays: Array, ranges: Array, pitch: float) -> float | None:
    gaps, nearest = tree.query(rays, distance_upper_bound=pitch)
    shared = np.isfinite(gaps)
    if shared.sum() < _MIN_SHARED:
        return None
    ratios = known[nearest[shared]] / ranges[shared]
    scale = float(np.median(ratios))
    return scale if np.median(np.abs(ratios / scale - 1)) <= _MAX_SPREAD else None
