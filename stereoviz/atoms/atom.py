"""An atom on the sphere: a centre, a direction and two scales."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from stereoviz.errors import InputError
from stereoviz.geometry.rays import cross, dot, east_at, plane_from_ray, ray_from_lonlat, ray_from_plane, unit
from stereoviz.records import Array, Rows


@dataclass(frozen=True, eq=False)
class Atom(Rows):
    """One atom on the sphere, or an array of them (equation 31). It indexes like an array.

    Attributes
    ----------
    ray : ndarray, shape (..., 3)
        The centre, as a unit vector in its camera's frame.
    across : ndarray, shape (..., 3)
        The unit tangent that crosses the ridge, which gives the atom's orientation.
    alpha, beta : ndarray, shape (...)
        The scales, in 1/radian. The envelope falls to 1/e at 1/alpha radians across the ridge, and at
        1/beta radians along it.
    coefficient : ndarray, shape (...)
        The atom's weight in its whitened patch.

    Examples
    --------
    >>> atoms = sv.Atom.at(lon=[0, 0.5], lat=0, zeta=0, alpha=10, beta=5)
    >>> atoms.ray.shape, float(atoms[0].alpha)
    ((2, 3), 10.0)
    """

    ray: Array
    across: Array
    alpha: Array
    beta: Array
    coefficient: Array

    @classmethod
    def at(cls, lon: ArrayLike, lat: ArrayLike, zeta: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> "Atom":
        """Make atoms from angles and scales, which broadcast against each other.

        Parameters
        ----------
        lon, lat : array_like
            The centre in radians. Longitude grows to the right of the z axis, and latitude upwards.
        zeta : array_like
            The orientation in radians: the angle of `across` from east towards south.
        alpha, beta : array_like
            The scales across and along the ridge, in 1/radian.
        """
        try:
            values = np.array(np.broadcast_arrays(lon, lat, zeta, alpha, beta), dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError("An atom needs five numbers, or arrays of them in one shape.") from error
        if not (np.isfinite(values).all() and (values[3:] > 0).all()):
            raise InputError("An atom needs finite angles, and scales alpha and beta above zero.")
        lon, lat, zeta, alpha, beta = values
        if (np.abs(lat) > np.pi / 2 + 1e-6).any():
            raise InputError("A latitude is beyond ±π/2. Give angles in radians, longitude first.")
        ray, east = ray_from_lonlat(lon, lat), east_at(lon)
        across = np.cos(zeta)[..., None] * east + np.sin(zeta)[..., None] * cross(ray, east)
        return cls(ray, across, np.asarray(alpha), np.asarray(beta), np.ones_like(alpha))

    @property
    def frame(self) -> Array:
        axes = np.broadcast_arrays(self.across, cross(self.ray, self.across), self.ray)
        return np.stack(axes, axis=-1)

    def rays_at(self, u: Array, v: Array) -> Array:
        """The rays at the points (u, v) = (αx, βy) of each atom: (..., points, 3)."""
        local = ray_from_plane(u / np.asarray(self.alpha)[..., None], v / np.asarray(self.beta)[..., None])
        return local @ np.swapaxes(self.frame, -1, -2)

    def coordinates_of(self, rays: Array) -> tuple[Array, Array]:
        """The points (u, v) = (αx, βy) of rays (..., points, 3) on each atom."""
        x, y = plane_from_ray(rays @ self.frame)
        return x * np.asarray(self.alpha)[..., None], y * np.asarray(self.beta)[..., None]

    def rotated(self, rotation: Array) -> "Atom":
        """The atoms moved by rotations (..., 3, 3), such as out of their patches' frames."""
        return replace(
            self,
            ray=np.einsum("...ij,...j->...i", rotation, self.ray),
            across=np.einsum("...ij,...j->...i", rotation, self.across),
        )

    def warped(self, homography: Array) -> "Atom":
        """The atoms in another view, to which `homography` (..., 3, 3) maps this view's rays.

        The ridge keeps its position, its width and its length. An atom has no shear, so that is dropped.
        """
        across, along, centre = np.moveaxis(homography @ self.frame, -1, 0)
        distance, ray = np.sqrt(dot(centre, centre)), unit(centre)
        normal = cross(along, ray)
        length, direction = np.sqrt(dot(normal, normal)), unit(normal)
        width = np.abs(dot(across, direction))
        alpha, beta = (distance / np.maximum(size, 1e-3 * distance) for size in (width, length))
        return Atom(ray, direction, self.alpha * alpha, self.beta * beta, self.coefficient)
