"""A coloured point cloud with its cameras, which a feature puts in the 3D view in place of the image pair."""

from dataclasses import dataclass, field

import numpy as np

from stereoviz.geometry.pose import DepthUnit, Pose
from stereoviz.records import Array


@dataclass(frozen=True, eq=False)
class CloudCamera:
    name: str
    camera_from_world: Pose


@dataclass(frozen=True, eq=False)
class PointCloud:
    """One or more `points` (n, 3), in `unit` and in the frame of one or more `cameras`. `colours` are bytes.

    `down` is the vertical in that frame. A point is hidden from behind its `normals` (n, 3), so that near
    walls do not hide the room; without them, they are estimated. `sigma` (n,) is the standard
    deviation of each position; without it, measuring estimates one from the cameras' spacing.
    """

    points: Array
    colours: Array
    cameras: tuple[CloudCamera, ...]
    unit: DepthUnit
    down: Array = field(default_factory=lambda: np.array([0.0, 1.0, 0.0]))
    normals: Array | None = None
    sigma: Array | None = None


@dataclass(frozen=True, eq=False)
class ShownCloud:
    """While it has a `cloud`, the 3D view draws that with its named cameras, and measuring picks from it.

    Keep the same object, in its original unit: measuring records the scale that a typed length gives it, and
    `workspace.measuring.lengths.cloud_scale` tells it to exports.
    """

    cloud: PointCloud | None = None
