"""The coder's dictionary: a list of shapes, each at 16 orientations and at every point of a lattice.

A shape is a generating function with its scales (α, β). Its positions are the points of a Fibonacci lattice
on the sphere, which is denser for a smaller shape. An atom's index is the row (shape, position, orientation).
Every number here that sets the range of a stream's symbols is an integer, and is part of the stream format.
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
# In units of 2π / 2³².
GOLDEN_ANGLE = 0x61C88647
IDENTIFIER_BITS = 24
# Scales are integer multiples of 1/16 per radian. These rise in half octaves from 1 to 90 per radian.
_UNIT = 16
_SCALES = (16, 23, 32, 45, 64, 91, 128, 181, 256, 362, 512, 724, 1024, 1448)
_GAUSSIANS = [(_SCALES[i], _SCALES[i - offset]) for i in range(1, 8) for offset in (0, 2, 4) if offset <= i]
# Positions per unit of αβ. A wide atom needs no precise position, and so costs fewer bits.
_RIDGE_DENSITY, _GAUSSIAN_DENSITY = 40, 24


@dataclass(frozen=True, eq=False)
class Shapes:
    """One row per shape: Gaussians for the low frequencies, then the paper's ridges (equation 31).

    `identifier` is a checksum of the ridges' scales, or None for the uniform dictionary.
    """

    rows: int
    alpha: Array
    beta: Array
    is_ridge: Array
    position_count: Array
    orientation_count: Array
    identifier: int | None

    def __len__(self) -> int:
        return len(self.alpha)

    @cached_property
    def amplitude(self) -> Array:
        """The factor that gives a small atom unit norm over pixels weighted by cos(latitude)."""
        return np.pi / self.rows * np.sqrt(self.alpha * self.beta / np.where(self.is_ridge, 1.5, 0.5) / np.pi)

    @cached_property
    def bits(self) -> Array:
        """The approximate cost of coding one atom of each shape."""
        return np.log2(self.position_count * self.orientation_count) + 4

    @cached_property
    def table(self) -> Array:
        """The shapes as one array for the kernels; its columns are numbered in `atom_kernels`."""
        counts = self.position_count, self.orientation_count
        columns = self.alpha, self.beta, self.is_ridge, *counts, self.amplitude, self.bits
        return np.column_stack(columns).astype(float)

    def atoms(self, indices: Array, coefficient: Array | None = None) -> Atom:
        shape, position, orientation = np.moveaxis(indices, -1, 0)
        lon, lat = lattice_lonlat(position, self.position_count[shape])
        ray, east = ray_from_lonlat(lon, lat), east_at(lon)
        zeta = np.pi * orientation[..., None] / ORIENTATIONS
        across = np.cos(zeta) * east + np.sin(zeta) * cross(ray, east)
        coefficient = np.ones(shape.shape) if coefficient is None else coefficient
        return Atom(ray, across, self.alpha[shape], self.beta[shape], coefficient)


def lattice_lonlat(position: Array, count: Array | int) -> tuple[Array, Array]:
    """The longitude and latitude of points of the Fibonacci lattice that has `count` points."""
    return 2 * np.pi * (position * GOLDEN_ANGLE % 2**32) / 2**32, np.arcsin(1 - (2 * position + 1) / count)


def shapes_for(dictionary: Dictionary | None, rows: int) -> Shapes:
    """The shapes for images of `rows` rows: uniform ones, or a dictionary's left and right scales."""
    ridges = _uniform_ridges(rows) if dictionary is None else _learned_ridges(dictionary, rows)
    alpha, beta = np.array(_GAUSSIANS + ridges, np.int64).T
    is_ridge = np.arange(len(alpha)) >= len(_GAUSSIANS)
    position_count = np.where(is_ridge, _RIDGE_DENSITY, _GAUSSIAN_DENSITY) * alpha * beta // _UNIT**2
    orientation_count = np.where(is_ridge | (alpha != beta), ORIENTATIONS, 1)
    checksum = zlib.crc32(np.array(ridges, "<u2").tobytes()) % 2**IDENTIFIER_BITS
    identifier = None if dictionary is None else checksum
    return Shapes(rows, alpha / _UNIT, beta / _UNIT, is_ridge, position_count, orientation_count, identifier)


def _uniform_ridges(rows: int) -> list[tuple[int, int]]:
    return [
        (alpha, _SCALES[i - offset])
        for i, alpha in enumerate(_SCALES)
        for offset in (0, 2, 4, 6)
        if 2 * _UNIT <= alpha <= 6 * rows and offset < i
    ]


def _learned_ridges(dictionary: Dictionary, rows: int) -> list[tuple[int, int]]:
    if dictionary.function != PAPER_FUNCTION:
        raise InputError(
            f"The dictionary's generating function is {dictionary.function!r}, which the stream format does "
            f"not support. Give a dictionary of {PAPER_FUNCTION!r} atoms."
        )
    # Products and quotients round identically on every machine; logarithms would not.
    zoom = dictionary.pitch * rows * _UNIT / np.pi
    scales = np.rint(np.vstack([dictionary.left, dictionary.right]) * zoom).clip(_UNIT, 8 * rows)
    return sorted({(int(alpha), int(beta)) for alpha, beta in scales})
