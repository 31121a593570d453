"""Camera models: the only place below the file readers where pixels of a user's file appear.

Pixel (0, 0) is the centre of the top-left pixel; a pixel is (u, v), column then row.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stereoviz.geometry.rays import lonlat_from_ray, ray_from_lonlat
from stereoviz.records import Array


class Camera(Protocol):
    """A camera model, which maps between the pixels of an image file and unit rays in the camera's frame.

    A pixel is (u, v), column then row, and (0, 0) is the centre of the top-left pixel.

    Attributes
    ----------
    width, height : int
        The size of the image as stored, in pixels.

    Examples
    --------
    >>> camera = sv.open_pair("left.jpg", "right.jpg").left.camera
    >>> camera.pixel_from_ray(np.array([0.0, 0.0, 1.0])).tolist()
    [127.5, 63.5]
    """

    @property
    def width(self) -> int: ...

    @property
    def height(self) -> int: ...

    def ray_from_pixel(self, pixels: Array) -> Array:
        """Pixels (..., 2) to unit rays (..., 3); NaN where the camera has none."""

    def pixel_from_ray(self, rays: Array) -> Array:
        """Rays (..., 3) to pixels (..., 2); NaN where the camera has none."""


@dataclass(frozen=True)
class Equirectangular:
    """A whole panorama: longitude runs across it, latitude down it."""

    width: int
    height: int

    def ray_from_pixel(self, pixels: Array) -> Array:
        lon = 2 * np.pi * ((pixels[..., 0] + 0.5) / self.width - 0.5)
        lat = np.pi * (0.5 - (pixels[..., 1] + 0.5) / self.height)
        return ray_from_lonlat(lon, lat)

    def pixel_from_ray(self, rays: Array) -> Array:
        lon, lat = lonlat_from_ray(rays)
        u = (lon / (2 * np.pi) + 0.5) * self.width - 0.5
        return np.stack([u, (0.5 - lat / np.pi) * self.height - 0.5], axis=-1)


def pixel_rays(camera: Camera) -> Array:
    """The ray of every pixel: (height, width, 3)."""
    return camera.ray_from_pixel(np.stack(np.meshgrid(range(camera.width), range(camera.height)), axis=-1))
