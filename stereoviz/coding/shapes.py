"""The coder's dictionary: shapes, each at the sites of its own spiral lattice and at 16 orientations.

Everything here that sizes a stream's symbols is a whole number, and is part of the stream's format.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.functions import PAPER_FUNCTION
from stereoviz.errors import InputError
from stereoviz.geometry.rays import cross, east_at, ray_from_lonlat
from stereoviz.records import Array

ORIENTATIONS = 16
# The golden angle, in 2⁻³² of a turn.
GOLDEN = 0x61C88647
IDENTIFIER_BITS = 24
# Scales are whole numbers of 1/16 per radian; these go up by half octaves from 1 to 90.
_UNIT = 16
_LADDER = (16, 23, 32, 45, 64, 91, 128, 181, 256, 362, 512, 724, 1024, 1448)
_GAUSSIANS = [
    (_LADDER[rung], _LADDER[rung - drop]) for rung in range(1, 8) for drop in (0, 2, 4) if drop <= rung
]
# Sites per unit of αβ: a wide atom need not be placed finely, and so costs fewer bits.
_RIDGE_DENSITY, _GAUSSIAN_DENSITY = 40, 24


@dataclass(frozen=True, eq=False)
class Shapes:
    """Gaussians for the low frequencies, then ridges. An atom's code is a row (shape, site, turn).

    `identifier` is None for the uniform dictionary.
    """

    rows: int
    alpha: Array
    beta: Array
    ridge: Array
    sites: Array
    turns: Array
    identifier: int | None

    def __len__(self) -> int:
        return len(self.alpha)

    @cached_property
    def height(self) -> Array:
        """The factor that gives a small atom a norm of 1 over pixels weighted by cos(lat)."""
        return np.pi / self.rows * np.sqrt(self.alpha * self.beta / np.where(self.ridge, 1.5, 0.5) / np.pi)

    @cached_property
    def bits(self) -> Array:
        """Roughly what an atom of each shape costs."""
        return np.log2(self.sites * self.turns) + 4

    @cached_property
    def table(self) -> Array:
        """For kernels: a row of α, β, ridge, sites, turns, height and bits for each shape."""
        columns = self.alpha, self.beta, self.ridge, self.sites, self.turns, self.height, self.bits
        return np.column_stack(columns).astype(float)

    def atoms(self, codes: Array, coefficient: Array | None = None) -> Atom:
        shape, site, turn = np.moveaxis(codes, -1, 0)
        lon, lat = site_lonlat(site, self.sites[shape])
        ray, east = ray_from_lonlat(lon, lat), east_at(lon)
        zeta = np.pi * turn[..., None] / ORIENTATIONS
        across = np.cos(zeta) * east + np.sin(zeta) * cross(ray, east)
        coefficient = np.ones(shape.shape) if coefficient is None else coefficient
        return Atom(ray, across, self.alpha[shape], self.beta[shape], coefficient)


def site_lonlat(site: Array, sites: Array | int) -> tuple[Array, Array]:
    return 2 * np.pi * (site * GOLDEN % 2**32) / 2**32, np.arcsin(1 - (2 * site + 1) / sites)


def shapes_for(dictionary: Dictionary | None, rows: int) -> Shapes:
    """The uniform shapes, or those of both sides of a dictionary, for images of so many rows."""
    ridges = _uniform_ridges(rows) if dictionary is None else _learned_ridges(dictionary, rows)
    alpha, beta = np.array(_GAUSSIANS + ridges, np.int64).T
    ridge = np.arange(len(alpha)) >= len(_GAUSSIANS)
    sites = np.where(ridge, _RIDGE_DENSITY, _GAUSSIAN_DENSITY) * alpha * beta // _UNIT**2
    turns = np.where(ridge | (alpha != beta), ORIENTATIONS, 1)
    digest = zlib.crc32(np.array(ridges, "<u2").tobytes()) % 2**IDENTIFIER_BITS
    return Shapes(
        rows, alpha / _UNIT, beta / _UNIT, ridge, sites, turns, None if dictionary is None else digest
    )


def _uniform_ridges(rows: int) -> list[tuple[int, int]]:
    return [
        (alpha, _LADDER[rung - drop])
        for rung, alpha in enumerate(_LADDER)
        for drop in (0, 2, 4, 6)
        if 2 * _UNIT <= alpha <= 6 * rows and drop < rung
    ]


def _learned_ridges(dictionary: Dictionary, rows: int) -> list[tuple[int, int]]:
    if dictionary.function != PAPER_FUNCTION:
        raise InputError(
            f"The dictionary's generating function is {dictionary.function!r}, which a stream cannot name. "
            f"Give a dictionary of {PAPER_FUNCTION!r} atoms."
        )
    # Products and quotients are rounded alike on every machine, as logarithms would not be.
    zoom = dictionary.pitch * rows * _UNIT / np.pi
    scales = np.rint(np.vstack([dictionary.left, dictionary.right]) * zoom).clip(_UNIT, 8 * rows)
    return sorted({(int(alpha), int(beta)) for alpha, beta in scales})
