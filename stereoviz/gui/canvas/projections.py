"""Projections of rays onto the screen, for drawing and for picking. projection.glsl holds their inverses."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from stereoviz.geometry.rays import dot, lonlat_from_ray, ray_from_lonlat, unit
from stereoviz.records import Array

# Rays nearer than this to the image plane are far off any screen.
_GRAZING = 0.02


class Box(NamedTuple):
    """A rectangle in the widget's pixels."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, centre: Array, half_width: float, half_height: float) -> "Box":
        x, y = centre
        return cls(x - half_width, y - half_height, x + half_width, y + half_height)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> Array:
        return np.array([self.left + self.right, self.top + self.bottom]) / 2

    def holds(self, points: Array, margin: float | Array = 0.0) -> Array:
        x, y = self.centre
        beyond = np.abs(points[..., 0] - x) - self.width / 2, np.abs(points[..., 1] - y) - self.height / 2
        return np.maximum(*beyond) <= margin + 1e-6

    def within(self, other: "Box") -> "Box":
        return Box(*np.maximum(self[:2], other[:2]), *np.minimum(self[2:], other[2:]))


@dataclass(frozen=True, eq=False)
class ScreenProjection:
    """`frame` has the viewer's right, down and forward axes as columns. `scale` is in pixels per radian."""

    box: Box
    centre: Array
    scale: float
    frame: Array

    shader: ClassVar[str]

    def project(self, rays: Array) -> tuple[Array, Array]:
        """Pixels, and how directly each ray faces the viewer: 1 is head-on, and 0 or less is hidden."""
        plane, facing = self._plane_from(rays @ self.frame)
        return self.centre + self.scale * plane, facing

    def unproject(self, points: Array) -> tuple[Array, Array]:
        """Rays, and whether each pixel is on the sphere.

        A pixel beside a globe gives the nearest ray of its outline.
        """
        rays, hit = self._rays_from((points - self.centre) / self.scale)
        return rays @ self.frame.T, hit & self.box.holds(points)

    def locate(self, ray: Array) -> Array | None:
        """The pixel of one ray, or None if it is out of view."""
        point, facing = self.project(ray)
        return point if facing > -_GRAZING and self.box.holds(point) else None

    @property
    def repeats(self) -> Array:
        """The shifts at which to repeat geometry, so that what crosses a seam appears on both sides."""
        return np.zeros((1, 2))

    def unwrapped(self, points: Array, near: Array) -> Array:
        """In a periodic image, the copies of `points` that are closest to `near`."""
        return points

    def _plane_from(self, rays: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    def _rays_from(self, plane: Array) -> tuple[Array, Array | bool]:
        raise NotImplementedError


class GlobeProjection(ScreenProjection):
    """The inside of the far hemisphere, so that text in the scene is not mirrored."""

    shader = "GLOBE"

    def _plane_from(self, rays: Array) -> tuple[Array, Array]:
        return rays[..., :2], rays[..., 2]

    def _rays_from(self, plane: Array) -> tuple[Array, Array | bool]:
        remaining = 1 - dot(plane, plane)
        return unit(
            np.concatenate([plane, np.sqrt(np.maximum(remaining, 0))[..., None]], axis=-1)
        ), remaining >= 0


class PerspectiveProjection(ScreenProjection):
    shader = "INSIDE"

    def _plane_from(self, rays: Array) -> tuple[Array, Array]:
        return rays[..., :2] / np.maximum(rays[..., 2:], _GRAZING), np.where(rays[..., 2] > _GRAZING, 1, -1)

    def _rays_from(self, plane: Array) -> tuple[Array, Array | bool]:
        return unit(np.concatenate([plane, np.ones_like(plane[..., :1])], axis=-1)), True


class FlatProjection(ScreenProjection):
    shader = "FLAT"

    @property
    def period(self) -> float:
        """The width in pixels after which the image repeats."""
        return 2 * np.pi * self.scale

    @property
    def repeats(self) -> Array:
        return np.outer((0, -1, 1), (self.period, 0))

    def unwrapped(self, points: Array, near: Array) -> Array:
        return points - np.round((points - near) / self.period) * (self.period, 0)

    def _plane_from(self, rays: Array) -> tuple[Array, Array]:
        lon, lat = lonlat_from_ray(rays)
        return np.stack([lon, -lat], axis=-1), np.ones_like(lon)

    def _rays_from(self, plane: Array) -> tuple[Array, Array | bool]:
        return ray_from_lonlat(plane[..., 0], -plane[..., 1]), True
