"""Chooses which marks to draw: the strongest in each cell of a grid that grows finer with the zoom."""

from dataclasses import dataclass

import numpy as np

from stereoviz.records import Array

# Cells along the edge of a cube face.
_GRIDS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)


@dataclass(frozen=True, eq=False)
class Thinning:
    """`order` lists rows as they appear on zooming in; `room` is the angle that each has to itself.

    The grid is fixed to the sphere, so turning changes nothing, and a new mark displaces only a weaker
    neighbour.
    """

    order: Array
    room: Array

    @classmethod
    def of(cls, rays: Array, strength: Array) -> "Thinning":
        ranked = np.argsort(-strength, kind="stable")
        face, place = _cube_places(rays[ranked])
        room = np.zeros(len(rays))
        for cells in reversed(_GRIDS):
            column, row = (place * cells).astype(np.intp).T
            first = np.full(6 * cells * cells, len(rays))
            np.minimum.at(first, (face * cells + row) * cells + column, np.arange(len(rays)))
            room[first[first < len(rays)]] = np.pi / 2 / cells
        roomiest = np.argsort(-room, kind="stable")
        return cls(ranked[roomiest], room[roomiest])

    def rows(self, spacing: float) -> Array:
        """Rows about `spacing` radians apart or more; all of them, when that is finer than every grid."""
        if spacing < np.pi / 2 / _GRIDS[-1]:
            return self.order
        return self.order[: np.count_nonzero(self.room >= min(spacing, np.pi / 2))]


def _cube_places(rays: Array) -> tuple[Array, Array]:
    """Each ray's cube face, and its place there from 0 to 1, by angle."""
    axis = np.argmax(np.abs(rays), axis=1)
    rolled = np.take_along_axis(rays, (axis[:, None] + np.arange(3)) % 3, axis=1)
    place = np.arctan2(rolled[:, 1:], np.abs(rolled[:, :1])) / (np.pi / 2) + 0.5
    return 2 * axis + (rolled[:, 0] < 0), np.clip(place, 0, 1 - 1e-9)
