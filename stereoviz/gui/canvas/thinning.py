"""Chooses which marks to draw, by non-maximum suppression on grids of several sizes."""

from dataclasses import dataclass

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.rays import fibonacci_rays, upright_frame
from stereoviz.gui.canvas.ellipses import half_lengths
from stereoviz.records import Array

# Cells along the edge of a cube face. Several rotated cubes catch neighbours that one cube's cell borders
# separate.
_GRIDS = (1, 2, 3, 4, 6, 8, 11, 16, 22, 32, 45, 64)
_CUBES = upright_frame(fibonacci_rays(7)[:3])
_MIN_CLEARANCE = 0.005
_CLEARANCE_PER_LENGTH = 4.5


@dataclass(frozen=True, eq=False)
class Thinning:
    """`order` lists the rows as they appear on zooming in. `clearance` is the angle within which each is
    strongest.

    The grids are fixed to the sphere, so rotating changes nothing, and a new mark displaces only weaker
    neighbours.
    """

    order: Array
    clearance: Array

    @classmethod
    def of(cls, atoms: Atom, strength: Array) -> "Thinning":
        ranked = np.argsort(-strength, kind="stable")
        rays = atoms.ray.take(ranked, axis=0).T.astype(np.float32, order="C")
        clearance = np.min([_widest_cell_won(*cube.T.astype(np.float32) @ rays) for cube in _CUBES], axis=0)
        # An atom that is large for its clearance would cover its neighbours, so it appears only at a higher
        # zoom.
        clearance *= np.minimum(clearance / (_CLEARANCE_PER_LENGTH * half_lengths(atoms)[ranked]), 1) ** 0.7
        by_clearance = np.argsort(-clearance, kind="stable")
        return cls(ranked[by_clearance], np.maximum(clearance[by_clearance], _MIN_CLEARANCE))

    def rows(self, spacing: float) -> Array:
        """The rows that are about `spacing` radians apart or more."""
        return self.order[: np.count_nonzero(self.clearance >= spacing)]


def _widest_cell_won(x: Array, y: Array, z: Array) -> Array:
    """For each ray, the width of the widest cell in which it comes first."""
    count, longest = len(x), np.maximum(np.maximum(np.abs(x), np.abs(y)), np.abs(z))
    on_x = np.abs(x) == longest
    on_y = (np.abs(y) == longest) & ~on_x
    on_z = ~(on_x | on_y)
    # Multiplying is several times faster than indexing with an unpredictable mask.
    normal, *sideways = (on_x * a + on_y * b + on_z * c for a, b, c in ((x, y, z), (y, z, x), (z, x, y)))
    face = np.int32(2) * on_y + np.int32(4) * on_z + (normal < 0)
    position = np.clip(np.arctan(sideways / longest) / (np.pi / 2) + 0.5, 0, 0.9999)
    width, leaders = np.full(count, np.pi / 4 / _GRIDS[-1]), np.arange(count)
    for cells in reversed(_GRIDS):
        column, row = (position.take(leaders, axis=1) * cells).astype(np.int32)
        first = np.full(6 * cells * cells, count)
        np.minimum.at(first, (face[leaders] * cells + row) * cells + column, leaders)
        leaders = first.compress(first < count)
        width[leaders] = np.pi / 2 / cells
    return width
