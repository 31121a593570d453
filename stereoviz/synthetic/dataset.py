"""The plan of the synthetic data set that replaces the paper's Mede database, which is not public.

One room is seen with its plants and then without them, from the same known positions at one height, with no
rotation. The positions lie on an uneven grid, so that the baselines have many lengths.
"""

import math
from dataclasses import dataclass

import numpy as np

from stereoviz.errors import require_range
from stereoviz.geometry.pose import Pose
from stereoviz.records import Array
from stereoviz.synthetic.pairs import camera_at
from stereoviz.synthetic.rooms import furnished_room
from stereoviz.synthetic.solids import Room

MAX_VIEWS = 10_000
_PAIRS_PER_VIEW = 4
_CAMERA_HEIGHT = 1.2
_GRID_SPACINGS = (0.1, 0.2, 0.3, 0.15, 0.25)
_MAX_GRID_WIDTH = 1.6


@dataclass(frozen=True, eq=False)
class PlannedView:
    """The views of one half share one `Room` object, so that its lighting is computed only once."""

    room: Room
    plants: bool
    camera_from_world: Pose


@dataclass(frozen=True, eq=False)
class DataSetPlan:
    """`pairs` holds (left, right) indexes into `views`, never across the two halves."""

    views: tuple[PlannedView, ...]
    pairs: tuple[tuple[int, int], ...]


def plan_dataset(views: int = 54, seed: int = 0) -> DataSetPlan:
    """Plan the views, with up to four image pairs each. With fewer than four views, all have plants."""
    require_range("The number of views", views, 2, MAX_VIEWS)
    without_plants = views // 2 if views >= 4 else 0
    columns = math.isqrt(views - without_plants - 1) + 1
    planned: list[PlannedView] = []
    pairs: list[tuple[int, int]] = []
    for plants, count in ((True, views - without_plants), (False, without_plants)):
        room, first = furnished_room(seed, plants=plants), len(planned)
        chosen = _pairs(count, columns, np.random.default_rng([seed, plants]))
        pairs += [(first + left, first + right) for left, right in chosen]
        planned += [
            PlannedView(room, plants, camera_at(position, np.eye(3))) for position in _grid(columns)[:count]
        ]
    return DataSetPlan(tuple(planned), tuple(pairs))


def _grid(columns: int) -> Array:
    lines = np.cumsum([0, *np.resize(_GRID_SPACINGS, columns - 1)])
    lines = (lines - lines[-1] / 2) * min(1, _MAX_GRID_WIDTH / lines[-1])
    return np.array([(x, -_CAMERA_HEIGHT, z) for z in lines for x in lines])


def _pairs(count: int, columns: int, rng: np.random.Generator) -> list[tuple[int, int]]:
    """All neighbours along x and z, which connect the view graph, and then random image pairs."""
    pairs = {(view - 1, view) for view in range(count) if view % columns}
    pairs |= {(view - columns, view) for view in range(columns, count)}
    while len(pairs) < min(_PAIRS_PER_VIEW * count, math.comb(count, 2)):
        left, right = sorted(rng.choice(count, 2, replace=False).tolist())
        pairs.add((left, right))
    return sorted(pairs)
