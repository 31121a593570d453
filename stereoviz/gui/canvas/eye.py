"""The eye of the 3D view. It orbits the scene or stands between the cameras, and flies between the two."""

from dataclasses import dataclass, replace

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.rays import cross, dot, unit
from stereoviz.gui.canvas.camera import unzoomed_scale
from stereoviz.gui.canvas.navigation import Navigation
from stereoviz.gui.canvas.projections import Box, PerspectiveProjection
from stereoviz.records import Array

# In units of the scene's radius. A far near plane keeps a 16-bit depth buffer precise.
_ORBIT_DISTANCE = 4.0
_NEAR_IN_ORBIT, _NEAR_INSIDE = 0.3, 0.015
# An atom on a plane that its camera sees edge-on is stretched no more than at this cosine.
_MIN_FACING = 0.2


@dataclass(frozen=True, eq=False)
class Site:
    """Most of a scene lies within `radius` of `centre`. Its `axes` are upright. `cameras` are (n, 3)."""

    centre: Array
    radius: float
    axes: Array
    cameras: Array

    def along_cameras(self, share: float) -> Array:
        stops = np.linspace(0, 1, len(self.cameras))
        return np.array([np.interp(share, stops, coordinate) for coordinate in self.cameras.T])


@dataclass(frozen=True, eq=False)
class Eye:
    """`projection` takes the directions from `position` to the screen. Nothing before `near` is drawn."""

    position: Array
    projection: PerspectiveProjection
    near: float

    @classmethod
    def of(cls, site: Site, navigation: Navigation, area: Box, glide: float, immersion: float) -> "Eye":
        """`immersion` is 0 in orbit, and 1 at the share `glide` of the way along the cameras."""
        orbit, inside = (replace(camera, base=site.axes) for camera in (navigation.orbit, navigation.left))
        frame, scale = orbit.towards(inside, immersion).frame, orbit.zoom * unzoomed_scale("3d", area)
        target = site.centre + immersion * (site.along_cameras(glide) - site.centre)
        position = target - (1 - immersion) * _ORBIT_DISTANCE * site.radius * frame[:, 2]
        focal = (_ORBIT_DISTANCE * scale) ** (1 - immersion)
        focal *= (inside.zoom * unzoomed_scale("inside", area)) ** immersion
        centre = area.centre + (1 - immersion) * scale * navigation.shift
        near = site.radius * (_NEAR_IN_ORBIT + immersion * (_NEAR_INSIDE - _NEAR_IN_ORBIT))
        return cls(position, PerspectiveProjection(area, centre, focal, frame), near)

    def project(self, points: Array) -> tuple[Array, Array]:
        """Pixels, and distances ahead of the eye. The pixel is meaningless unless that exceeds `near`."""
        seen = (points - self.position) @ self.projection.frame
        plane = seen[..., :2] / np.maximum(seen[..., 2:], self.near / 2)
        return self.projection.centre + self.projection.scale * plane, seen[..., 2]

    def locate(self, point: Array) -> Array | None:
        """The pixel of one point, or None if it is out of view."""
        pixel, distance = self.project(point)
        return pixel if distance > self.near and self.projection.box.holds(pixel) else None

    def ray_through(self, pixel: Array) -> Array:
        return self.projection.unproject(pixel)[0]

    def depth_of(self, distances: Array) -> Array:
        """The depth buffer's coordinate."""
        return 1 - 2 * self.near / np.maximum(distances, self.near)

    def segments(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """The pixels at both ends of those parts of some segments that lie ahead of the eye."""
        first, second = (self.project(points)[1] - self.near for points in (starts, ends))
        ahead, gap = np.maximum(first, second) > 0, np.where(first == second, 1, first - second)
        crossing = starts + (first / gap)[:, None] * (ends - starts)
        starts, ends = (
            np.where(first[:, None] > 0, starts, crossing),
            np.where(second[:, None] > 0, ends, crossing),
        )
        return self.project(starts[ahead])[0], self.project(ends[ahead])[0]

    def atoms_seen(self, atoms: Atom, points: Array, normals: Array) -> Atom:
        """Atoms of a camera at the origin, laid on the planes at their points, as this eye sees them."""
        sight = points - self.position
        rays, distances = unit(sight), np.linalg.norm(sight, axis=1)
        facing = np.minimum(dot(normals, atoms.ray), -_MIN_FACING)

        def seen(tangent: Array, scale: Array) -> Array:
            on_plane = tangent - atoms.ray * (dot(normals, tangent) / facing)[:, None]
            length = dot(points, atoms.ray) / (scale * distances)
            return (on_plane - rays * dot(on_plane, rays)[:, None]) * length[:, None]

        u, v = seen(atoms.across, atoms.alpha), seen(cross(atoms.ray, atoms.across), atoms.beta)
        # Rotate these conjugate semi-diameters to the nearest principal axes.
        excess = dot(u, u) - dot(v, v)
        angle = np.arctan2(np.where(excess < 0, -2, 2) * dot(u, v), np.abs(excess))[:, None] / 2
        u, v = np.cos(angle) * u + np.sin(angle) * v, np.cos(angle) * v - np.sin(angle) * u
        across, along = (np.linalg.norm(axis, axis=1) for axis in (u, v))
        thinnest = np.maximum(across, along) / 20
        return Atom(
            rays,
            unit(u),
            1 / np.maximum(across, thinnest),
            1 / np.maximum(along, thinnest),
            atoms.coefficient,
        )
