"""Cameras made of parts: a window of another camera's image, the faces of a cube, and two lenses."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from stereoviz.errors import require_range
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import ray_from_lonlat, unit
from stereoviz.records import Array

CubeLayout: TypeAlias = Literal["cross", "upright-cross", "strip"]

# Each face's right, down and forward, for +x, −x, up, down, front and back: the order of OpenGL's faces.
_FACES = np.array(
    [
        [(0, 0, -1), (0, 1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, 1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, -1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
        [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, 1, 0), (0, 0, -1)],
    ],
    float,
)
# The column and row of each face.
_CELLS = {
    "cross": np.array([(2, 1), (0, 1), (1, 0), (1, 2), (1, 1), (3, 1)]),
    "upright-cross": np.array([(2, 1), (0, 1), (1, 0), (1, 2), (1, 1), (1, 3)]),
    "strip": np.array([(column, 0) for column in range(6)]),
}
CUBE_GRIDS: dict[CubeLayout, tuple[int, int]] = {"cross": (4, 3), "upright-cross": (3, 4), "strip": (6, 1)}


@dataclass(frozen=True)
class CroppedPanorama:
    """Part of a panorama. `left` and `top` are where it starts, `across` and `down` how far it reaches.

    All four are fractions of the whole. It may run on past the seam.
    """

    width: int
    height: int
    left: float
    top: float
    across: float
    down: float

    def __post_init__(self) -> None:
        for fraction in (self.left, self.top):
            require_range("The start of a panorama's crop", fraction, -1e9, 1e9)
        for fraction in (self.across, self.down):
            require_range("The fraction of a panorama that its crop covers", fraction, 1e-9, 1.001)

    def ray_from_pixel(self, pixels: Array) -> Array:
        lon = 2 * np.pi * (self.left + (pixels[..., 0] + 0.5) * self.across / self.width - 0.5)
        lat = np.pi * (0.5 - self.top - (pixels[..., 1] + 0.5) * self.down / self.height)
        return ray_from_lonlat(lon, lat)

    def pixel_from_ray(self, rays: Array) -> Array:
        x, y = np.moveaxis(Equirectangular(1, 1).pixel_from_ray(rays) + 0.5, -1, 0)
        unseen = (1 - self.across) / 2
        u = ((x - self.left + unseen) % 1 - unseen) * self.width / self.across
        return np.stack([u, (y - self.top) * self.height / self.down], axis=-1) - 0.5


@dataclass(frozen=True)
class Inset:
    """A camera whose image starts at (`left`, `top`) of a larger file, as one view of a split image does."""

    width: int
    height: int
    part: Camera
    left: int
    top: int

    def __post_init__(self) -> None:
        require_range("An inset's left edge", self.left, 0, self.width)
        require_range("An inset's top edge", self.top, 0, self.height)

    def ray_from_pixel(self, pixels: Array) -> Array:
        own = pixels - (self.left, self.top)
        return np.where(inside(self.part, own)[..., None], self.part.ray_from_pixel(own), np.nan)

    def pixel_from_ray(self, rays: Array) -> Array:
        own = self.part.pixel_from_ray(rays)
        return np.where(inside(self.part, own)[..., None], own + np.array([self.left, self.top]), np.nan)


@dataclass(frozen=True)
class CubeMap:
    """Six square faces. A cross has the front in its middle; in an upright one the back hangs upside down."""

    width: int
    height: int
    layout: CubeLayout

    @property
    def side(self) -> float:
        return self.width / CUBE_GRIDS[self.layout][0]

    @property
    def corners(self) -> Array:
        """Where each face starts, in pixels from the image's corner."""
        return _CELLS[self.layout] * self.side

    @property
    def faces(self) -> Array:
        """The rotation into each face's own axes."""
        faces = _FACES.copy()
        if self.layout == "upright-cross":
            faces[5, :2] *= -1
        return faces

    def ray_from_pixel(self, pixels: Array) -> Array:
        planes = (pixels[..., None, :] + 0.5 - self.corners) * (2 / self.side) - 1
        face = np.abs(planes).max(axis=-1).argmin(axis=-1)
        plane = np.take_along_axis(planes, face[..., None, None], axis=-2)[..., 0, :]
        depth = np.where(np.abs(plane).max(axis=-1, keepdims=True) <= 1 + 1e-9, 1.0, np.nan)
        return unit(np.einsum("...i,...ij->...j", np.concatenate([plane, depth], -1), self.faces[face]))

    def pixel_from_ray(self, rays: Array) -> Array:
        face = (rays @ self.faces[:, 2].T).argmax(axis=-1)
        local = np.einsum("...ij,...j->...i", self.faces[face], rays)
        return self.corners[face] + (local[..., :2] / local[..., 2:] + 1) * (self.side / 2) - 0.5


@dataclass(frozen=True)
class DualLens:
    """Two lenses that face apart, in the halves of one frame. A ray belongs to the one whose axis is nearer.

    Rays are in the front lens's axes; `back_from_front` is a rotation, row after row. The few centimetres
    between the lenses are ignored.
    """

    width: int
    height: int
    front: Inset
    back: Inset
    back_from_front: tuple[float, float, float, float, float, float, float, float, float]

    def __post_init__(self) -> None:
        Pose(self.rotation, np.zeros(3))  # Refuses what is no rotation.

    @property
    def rotation(self) -> Array:
        return np.reshape(self.back_from_front, (3, 3))

    def ray_from_pixel(self, pixels: Array) -> Array:
        front = self.front.ray_from_pixel(pixels)
        return np.where(np.isnan(front), self.back.ray_from_pixel(pixels) @ self.rotation, front)

    def pixel_from_ray(self, rays: Array) -> Array:
        rotated = rays @ self.rotation.T
        in_front = rays[..., 2:] >= rotated[..., 2:]
        return np.where(in_front, self.front.pixel_from_ray(rays), self.back.pixel_from_ray(rotated))


def inside(camera: Camera, pixels: Array) -> Array:
    """Which pixels lie in the camera's image; NaN does not."""
    u, v = pixels[..., 0], pixels[..., 1]
    return (u >= -0.5) & (u <= camera.width - 0.5) & (v >= -0.5) & (v <= camera.height - 0.5)
