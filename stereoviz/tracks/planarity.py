"""How far the surface around each track is from a plane, as the track's own views would see it.

A patch across an occlusion boundary takes on the depth of its more textured side, in every view alike. So
its track fits one point well, although that point is on no surface. Only the neighbouring tracks reveal it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from stereoviz.geometry.planes import plane_residuals
from stereoviz.geometry.pose import Pose
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.tracks.tracks import Tracks, rows_by_view

# The neighbourhood's radius in working pixels, about a patch's width.
_AROUND = 12
_NEIGHBOURS = 48
# The depth from two views alone is too noisy to test another track by.
_MIN_NEIGHBOUR_VIEWS = 3
_STAGE = "Checking tracks"


def roughness_steps(tracks: Tracks, poses: Sequence[Pose], pitch: float) -> Job[Array]:
    """For each track, in working pixels: the parallax by which its neighbours deviate from their plane."""
    track = tracks.track
    offsets = tracks.point[track] - np.array([pose.centre for pose in poses])[tracks.view]
    ranges = np.linalg.norm(offsets, axis=1)
    rays, scatter = offsets / ranges[:, None], np.zeros(len(track))
    for number, rows in enumerate(rows_by_view(tracks.view, len(poses))):
        yield Progress(number / len(poses), _STAGE)
        neighbours = rows[tracks.length[track[rows]] >= _MIN_NEIGHBOUR_VIEWS]
        if len(neighbours):
            scatter[rows] = ranges[rows] * _scatter(rays[rows], rays[neighbours], ranges[neighbours], pitch)
    starts = np.cumsum(tracks.length) - tracks.length
    middle = np.add.reduceat(rays, starts) / tracks.length[:, None]
    parallax = np.maximum.reduceat(np.linalg.norm(rays - middle[track], axis=1), starts) / pitch
    yield Progress(1.0, _STAGE, parallax * np.add.reduceat(scatter, starts) / tracks.length)


def _scatter(at: Array, rays: Array, ranges: Array, pitch: float) -> Array:
    """The standard deviation of inverse range from a plane's, which is linear in the ray."""
    distance, nearest = KDTree(rays).query(at, _NEIGHBOURS, distance_upper_bound=_AROUND * pitch)
    # A missing neighbour has the index past the last, and so adds nothing to any sum.
    design = np.vstack([rays, np.zeros(3)])[nearest]
    found = np.isfinite(distance)
    squared = plane_residuals(design, np.append(1 / ranges, 0)[nearest], found, 1e-9)
    return np.sqrt(squared / np.maximum(found.sum(axis=1) - 3, 1))
