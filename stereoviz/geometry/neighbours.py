"""Which of many views to pair, so that the number of image pairs is linear in the number of views."""

from collections.abc import Sequence

import numpy as np

from stereoviz.geometry.pose import Pose

NEAREST = 4
FOLLOWING = 2
# Cameras closer than this fraction of the usual distance between neighbours count as coincident.
_SAME_PLACE = 1e-3


def following_pairs(views: int) -> tuple[tuple[int, int], ...]:
    """Each view with the next ones, so that one useless view does not break the sequence."""
    steps = range(1, FOLLOWING + 1)
    return tuple((view, view + step) for view in range(views) for step in steps if view + step < views)


def nearest_pairs(camera_from_world: Sequence[Pose]) -> tuple[tuple[int, int], ...]:
    """Each view with its nearest. Coincident cameras give no depth, so they come last."""
    from scipy.spatial import KDTree

    places = np.array([pose.centre for pose in camera_from_world])
    distances, others = KDTree(places).query(places, k=min(len(places), 8 * NEAREST))
    apart = distances > _SAME_PLACE * np.median(distances[:, -1])
    pairs = set()
    for view, (near, elsewhere) in enumerate(zip(others, apart, strict=True)):
        chosen = near[elsewhere] if elsewhere.any() else near[near != view]
        pairs |= {(min(view, other), max(view, other)) for other in chosen[:NEAREST].tolist()}
    return tuple(sorted(pairs))
