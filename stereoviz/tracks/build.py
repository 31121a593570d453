"""Building tracks from the correspondences of many image pairs.

Two image pairs that share a view seldom have an atom at exactly the same place in it. So a track starts
from one correspondence (a link), and adds each link that has an end near the track's ray in some view, if
one 3D point still fits all its rays. The link's other end is shifted by the same offset, so that a track
cannot drift along an edge. A nearby link that does not fit is a conflict: one of the two is an outlier,
or they lie on an occlusion boundary.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from stereoviz.geometry.pose import Pose
from stereoviz.kernels import kernel
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.tracks.planarity import roughness_steps
from stereoviz.tracks.tracks import Links, Tracks, rows_by_view

MAX_TRACK_VIEWS = 64
# In working pixels: how near a link must be to join a track, and to count as its neighbour; the largest
# reprojection error within a track, and the error beyond which a neighbour is a conflict.
_JOIN_WITHIN, _NEIGHBOUR_WITHIN = 1.5, 3.0
_FITS_WITHIN, _CONFLICT_BEYOND = 0.5, 1.0
_MAX_CONFLICT_SHARE, _MAX_ROUGHNESS = 0.2, 0.2
_NEIGHBOURS = 16
_STAGE = "Building tracks"


def build_tracks_steps(
    links: Links, camera_from_world: Sequence[Pose | None], pitch: float
) -> Job[tuple[Tracks, int]]:
    """The tracks, and how many more were dropped. Views with no pose take no part."""
    registered = np.array([pose is not None for pose in camera_from_world])
    links = links[registered[links.views].all(axis=1)]
    poses = [pose or Pose(np.eye(3), np.zeros(3)) for pose in camera_from_world]
    centres = np.array([pose.centre for pose in poses])
    # An end is one side of a link: 2 × link + side.
    view, rays = links.views.ravel(), links.rays.reshape(-1, 3).astype(float)
    near = np.full((len(view), _NEIGHBOURS), -1, np.int32)
    for number, ends in enumerate(rows_by_view(view, len(poses))):
        yield Progress(0.5 * number / len(poses), _STAGE)
        if len(ends):
            rays[ends] = rays[ends] @ poses[number].R
            found = KDTree(rays[ends]).query(
                rays[ends], _NEIGHBOURS, distance_upper_bound=_NEIGHBOUR_WITHIN * pitch
            )
            near[ends] = np.append(ends, -1)[found[1]]
    order = np.argsort(-links.ncc, kind="stable")
    limits = (_JOIN_WITHIN * pitch, _FITS_WITHIN * pitch, _CONFLICT_BEYOND * pitch)
    seeds, points, lengths, conflict_share, seen_view, seen_ray = _grow_tracks(
        order, view, rays, near, centres, limits
    )
    for pose, seen in zip(poses, rows_by_view(seen_view, len(poses)), strict=True):
        seen_ray[seen] = seen_ray[seen] @ pose.R.T
    tracks = Tracks(points, links.colour[seeds], lengths, seen_view, seen_ray)
    roughness = yield from as_part(roughness_steps(tracks, poses, pitch), 0.6, 1)
    valid = (conflict_share <= _MAX_CONFLICT_SHARE) & (roughness <= _MAX_ROUGHNESS)
    yield Progress(1.0, _STAGE, (tracks.where(valid), int((~valid).sum())))


@kernel
def _chord(first: Array, second: Array) -> float:
    return np.sqrt((first[0] - second[0]) ** 2 + (first[1] - second[1]) ** 2 + (first[2] - second[2]) ** 2)


@kernel
def _angular_error(point: Array, centre: Array, ray: Array) -> float:
    """The angle, as a chord, between a ray and the direction of a point."""
    distance, squared = max(_chord(point, centre), 1e-300), 0.0
    for axis in range(3):
        squared += ((point[axis] - centre[axis]) / distance - ray[axis]) ** 2
    return np.sqrt(squared)


@kernel
def _triangulate(centres: Array, views: Array, rays: Array, point: Array, normal: Array) -> float:
    """Put the point of least angular error into `point`, and return its largest error."""
    origin = centres[views[0]]
    for refined in range(2):
        normal[:] = 0
        for index in range(len(views)):
            centre, ray = centres[views[index]], rays[index]
            weight = 1 / max(_chord(point, centre) ** 2, 1e-100) if refined else 1.0
            for row in range(3):
                for column in range(3):
                    across = weight * ((row == column) - ray[row] * ray[column])
                    normal[row, column] += across
                    normal[row, 3] += across * (centre[column] - origin[column])
        # Gauss–Jordan: the matrix is positive definite unless the rays are parallel.
        for pivot in range(3):
            if not normal[pivot, pivot] > 0:
                return np.inf
            for row in range(3):
                if row != pivot:
                    factor = normal[row, pivot] / normal[pivot, pivot]
                    for column in range(4):
                        normal[row, column] -= factor * normal[pivot, column]
        for axis in range(3):
            point[axis] = origin[axis] + normal[axis, 3] / normal[axis, axis]
    worst = 0.0
    for index in range(len(views)):
        worst = max(worst, _angular_error(point, centres[views[index]], rays[index]))
    return worst


@kernel
def _transfer(rays: Array, end: int, target: Array, out: Array) -> None:
    """Where a link's other end would be if this end were at `target`."""
    length = 0.0
    for axis in range(3):
        out[axis] = rays[end ^ 1, axis] + target[axis] - rays[end, axis]
        length += out[axis] ** 2
    for axis in range(3):
        out[axis] /= np.sqrt(length)


@kernel
def _grow_tracks(order: Array, view: Array, rays: Array, near: Array, centres: Array, limits: Any) -> Any:
    """Each track's first link, point, length and share of conflicting neighbours; then the observations."""
    join, fits, conflicts_beyond = limits
    count = len(order)
    seeds, lengths = np.empty(count, np.int64), np.empty(count, np.int64)
    points, conflict_share = np.empty((count, 3)), np.empty(count)
    # A link adds at most two observations, and one more place is needed to try one.
    seen_view, seen_ray = np.empty(2 * count + 1, np.int32), np.empty((2 * count + 1, 3))
    used, seen_at = np.zeros(count, np.bool_), np.full(len(centres), -1)
    anchors = np.empty(MAX_TRACK_VIEWS, np.int64)
    candidate_point, normal, transferred = np.empty(3), np.empty((3, 4)), np.empty(3)
    track = first = 0
    for seed in order:
        if used[seed]:
            continue
        used[seed] = True
        views, own, point = seen_view[first:], seen_ray[first:], points[track]
        for side in range(2):
            end = anchors[side] = 2 * seed + side
            views[side] = view[end]
            for axis in range(3):
                own[side, axis] = rays[end, axis]
        if _triangulate(centres, views[:2], own[:2], point, normal) > fits:
            continue
        seen_at[views[0]] = seen_at[views[1]] = seed
        length, index = 2, 0
        while index < length:
            for end in near[anchors[index]]:
                if end < 0 or used[end // 2] or _chord(rays[end], own[index]) > join:
                    continue
                other = view[end ^ 1]
                _transfer(rays, end, own[index], own[length])
                if seen_at[other] == seed:
                    # It closes a loop, and would only start the same track again.
                    used[end // 2] = _angular_error(point, centres[other], own[length]) <= conflicts_beyond
                elif length < MAX_TRACK_VIEWS:
                    views[length] = other
                    if (
                        _triangulate(centres, views[: length + 1], own[: length + 1], candidate_point, normal)
                        <= fits
                    ):
                        for axis in range(3):
                            point[axis] = candidate_point[axis]
                        used[end // 2], seen_at[other], anchors[length] = True, seed, end ^ 1
                        length += 1
            index += 1
        neighbours = conflicts = 0
        for index in range(length):
            for end in near[anchors[index]]:
                if end >= 0:
                    _transfer(rays, end, own[index], transferred)
                    neighbours += 1
                    conflicts += _angular_error(point, centres[view[end ^ 1]], transferred) > conflicts_beyond
        seeds[track], lengths[track], conflict_share[track] = seed, length, conflicts / neighbours
        track, first = track + 1, first + length
    return (
        seeds[:track],
        points[:track],
        lengths[:track],
        conflict_share[:track],
        seen_view[:first],
        seen_ray[:first],
    )
