"""Where a data set's cameras go on a flat map."""

from dataclasses import dataclass

import numpy as np

from stereoviz.records import Array
from stereoviz.sphere.dataset import DataSet


@dataclass(frozen=True, eq=False)
class CameraMap:
    """`places` is (views, 2). `rank` counts the earlier views in the same place, to draw each beside them."""

    places: Array
    rank: Array
    caption: str


def camera_map(dataset: DataSet) -> CameraMap:
    """The world along the axis in which the cameras spread least; with no poses, a ring in name order."""
    count = len(dataset.files)
    if dataset.camera_from_world is None:
        turns = 2 * np.pi * np.arange(count) / (count + 1)
        ring = np.column_stack([np.sin(turns), np.cos(turns)])
        return CameraMap(ring, np.zeros(count, int), "no poses, so in the order of their names")
    centres = np.array([pose.centre for pose in dataset.camera_from_world])
    spread = np.ptp(centres, axis=0)
    # Ties go to y, which is the usual vertical.
    flattest = min((1, 2, 0), key=lambda axis: spread[axis])
    across, up = (axis for axis in range(3) if axis != flattest)
    places, rank = centres[:, [across, up]], np.zeros(count, int)
    taken: dict[tuple[float, ...], int] = {}
    for view, cell in enumerate(map(tuple, np.rint(places / (1e-4 * spread.max() or 1)).tolist())):
        rank[view] = taken[cell] = taken.get(cell, -1) + 1
    caption = f"{'xyz'[across]} across {spread[across]:.3g} m, {'xyz'[up]} up {spread[up]:.3g} m"
    return CameraMap(places, rank, caption)
