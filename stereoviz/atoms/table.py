"""Every atom of one side of a dictionary, laid out on a square patch."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.waveforms import fill_values
from stereoviz.geometry.rays import frame_from, parallel_transport, plane_from_ray
from stereoviz.kernels import kernel
from stereoviz.records import Array
from stereoviz.sphere.grid import patch_rays


@dataclass(frozen=True, eq=False)
class Sites:
    """The places of atoms on a patch, in its frame: each pixel at each orientation, pixel by pixel.

    `x` and `y`, (sites, pixels), are every pixel's stereographic point in every site's own frame.
    `opposites` is, for each site in the first half of the pixels, the site opposite it, through the centre.
    """

    frames: Array
    x: Array
    y: Array
    opposites: Array


def site_frames(rays: Array, orientations: int) -> Array:
    """The frames of atoms at some pixels of a patch, each at every orientation."""
    angles = np.pi * np.arange(orientations) / orientations
    tangents = np.stack([np.cos(angles), np.sin(angles), np.zeros(orientations)], axis=-1)
    centres = np.repeat(rays, orientations, axis=0)
    across = parallel_transport(np.tile(tangents, (len(rays), 1)), np.array([0.0, 0.0, 1.0]), centres)
    return frame_from(centres, across)


@lru_cache(maxsize=6)
def patch_sites(size: int, pitch: float, orientations: int) -> Sites:
    rays = patch_rays(size, pitch)
    frames = site_frames(rays, orientations)
    x, y = plane_from_ray(rays.astype(np.float32) @ frames.astype(np.float32))
    opposites = np.arange(len(frames)).reshape(len(rays), -1)[::-1][: (len(rays) + 1) // 2].ravel()
    return Sites(frames, x, y, opposites)


@dataclass(frozen=True, eq=False)
class AtomTable:
    """Atom number `scale · sites + site` has that row of `scales` and that site."""

    scales: Array
    sites: Sites
    function: str

    def __len__(self) -> int:
        return len(self.scales) * len(self.sites.frames)

    def scale_and_site(self, index: Array) -> tuple[Array, Array]:
        return np.divmod(index, len(self.sites.frames))

    def atoms(self, index: Array, coefficient: Array | None = None) -> Atom:
        """The numbered atoms, in the patch's frame."""
        scale, site = self.scale_and_site(index)
        return Atom(
            self.sites.frames[site, :, 2],
            self.sites.frames[site, :, 0],
            self.scales[scale, 0],
            self.scales[scale, 1],
            np.ones(np.shape(index)) if coefficient is None else coefficient,
        )

    @cached_property
    def waveforms(self) -> Array:
        """(atoms, pixels) float32, each of unit norm over the patch."""
        sites, half = self.sites, len(self.sites.opposites)
        table = np.empty((len(self.scales), *sites.x.shape), np.float32)
        fill_values(self.function, self.scales, sites.x[:half], sites.y[:half], table)
        _normalise_and_rotate(table, sites.opposites, np.empty(table.shape[2], np.float32))
        return table.reshape(len(self), -1)


@kernel
def _normalise_and_rotate(table: Array, opposites: Array, rotated: Array) -> None:
    """Give the first sites of each scale unit norm, and their opposites the same pixels backwards."""
    pixels = table.shape[2]
    for scale in range(len(table)):
        for site in range(len(opposites)):
            squared = np.float32(0)
            for pixel in range(pixels):
                squared += table[scale, site, pixel] * table[scale, site, pixel]
            norm, opposite_site = np.sqrt(squared), np.uint64(opposites[site])
            for pixel in range(pixels):
                table[scale, site, pixel] /= norm
            for pixel in range(pixels):
                rotated[pixel] = table[scale, site, np.uint64(pixels - 1 - pixel)]
            for pixel in range(pixels):
                table[scale, opposite_site, pixel] = rotated[pixel]


def atom_tables(dictionary: Dictionary, size: int, pitch: float) -> tuple[AtomTable, AtomTable]:
    """The left and right tables for patches of `size` pixels a side; one object if the sides are equal."""
    scaled = dictionary.at_pitch(pitch)
    sites = patch_sites(size, pitch, dictionary.orientations)
    left = AtomTable(scaled.left, sites, dictionary.function)
    if np.array_equal(scaled.left, scaled.right):
        return left, left
    return left, AtomTable(scaled.right, sites, dictionary.function)
