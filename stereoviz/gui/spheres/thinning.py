"""Chooses which marks to draw: those that are the strongest for a good way round them."""

from dataclasses import dataclass

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.rays import even_rays, upright_frame
from stereoviz.gui.spheres.ellipses import half_lengths
from stereoviz.records import Array

# Cells along the edge of a cube face. Cubes at odd angles part neighbours that one cube's edges would not.
_GRIDS = (1, 2, 3, 4, 6, 8, 11, 16, 22, 32, 45, 64)
_CUBES = upright_frame(even_rays(7)[:3])
_MIN_ROOM = 0.005
_ELBOW_ROOM = 4.5


@dataclass(frozen=True, eq=False)
class Thinning:
    """`order` lists rows as they appear on zooming in; `room` is the angle that each has to itself.

    The grids are fixed to the sphere, so turning changes nothing, and a new mark displaces only weaker
    neighbours.
    """

    order: Array
    room: Array

    @classmethod
    def of(cls, atoms: Atom, strength: Array) -> "Thinning":
        ranked = np.argsort(-strength, kind="stable")
        rays = atoms.ray.take(ranked, axis=0).T.astype(np.float32, order="C")
        room = np.min([_widest_cell_led(*cube.T.astype(np.float32) @ rays) for cube in _CUBES], axis=0)
        # An atom that is large for its room would cover its neighbours, so it waits for a closer look.
        room *= np.minimum(room / (_ELBOW_ROOM * half_lengths(atoms)[ranked]), 1) ** 0.7
        roomiest = np.argsort(-room, kind="stable")
        return cls(ranked[roomiest], np.maximum(room[roomiest], _MIN_ROOM))

    def rows(self, spacing: float) -> Array:
        """Rows about `spacing` radians apart or more."""
        return self.order[: np.count_nonzero(self.room >= spacing)]


def _widest_cell_led(x: Array, y: Array, z: Array) -> Array:
    """The width of the widest cell in which each ray comes first."""
    count, longest = len(x), np.maximum(np.maximum(np.abs(x), np.abs(y)), np.abs(z))
    on_x = np.abs(x) == longest
    on_y = (np.abs(y) == longest) & ~on_x
    on_z = ~(on_x | on_y)
    # Products, as choosing by an unpredictable mask is several times slower.
    normal, *sideways = (on_x * a + on_y * b + on_z * c for a, b, c in ((x, y, z), (y, z, x), (z, x, y)))
    face = np.int32(2) * on_y + np.int32(4) * on_z + (normal < 0)
    place = np.clip(np.arctan(sideways / longest) / (np.pi / 2) + 0.5, 0, 0.9999)
    width, leaders = np.full(count, np.pi / 4 / _GRIDS[-1]), np.arange(count)
    for cells in reversed(_GRIDS):
        column, row = (place.take(leaders, axis=1) * cells).astype(np.int32)
        first = np.full(6 * cells * cells, count)
        np.minimum.at(first, (face[leaders] * cells + row) * cells + column, leaders)
        leaders = first.compress(first < count)
        width[leaders] = np.pi / 2 / cells
    return width
