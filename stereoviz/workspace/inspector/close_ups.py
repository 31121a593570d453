"""Small images of the photographs around a correspondence, and outlines to draw on them.

An outline is an array (..., points, 2) of coordinates that run from 0 to 1 across its image.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.rays import plane_from_ray, unit, upright_frame
from stereoviz.records import Array
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import View

_PIXELS = 256
_ANGLES = np.linspace(0, 2 * np.pi, 49)
_AHEAD = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Viewport:
    """A square, `width` radians wide, in the stereographic plane of a camera's `frame`."""

    frame: Array
    width: float

    def rays(self, pixels: int) -> Array:
        return (patch_rays(pixels, self.width / pixels) @ self.frame.T).reshape(pixels, pixels, 3)

    def coordinates(self, rays: Array) -> Array:
        return np.stack(plane_from_ray(rays @ self.frame), axis=-1) / self.width + 0.5

    def ellipse(self, atom: Atom) -> Array:
        return self.coordinates(atom.rays_at(np.cos(_ANGLES), np.sin(_ANGLES)))

    def circle(self, normal: Array) -> Array:
        """The part of a great circle that crosses the square."""
        centre, angles = self.frame[:, 2], np.linspace(-self.width, self.width, 9)[:, None]
        nearest = unit(centre - (normal @ centre) * normal)
        return self.coordinates(np.cos(angles) * nearest + np.sin(angles) * np.cross(normal, nearest))


@dataclass(frozen=True, eq=False)
class CloseUp:
    """An RGB `photo` with outlines: the patch, the epipolar circle, and the refined atom and then MVMP's."""

    viewport: Viewport
    photo: Array
    patch: Array | None = None
    circle: Array | None = None
    atoms: tuple[Array, ...] = ()


@dataclass(frozen=True, eq=False)
class Globe:
    """A hemisphere as the globe view draws it, with a `point` and both halves of its epipolar circle."""

    photo: Array
    point: Array
    circle: tuple[Array, Array] | None


def close_up(
    image: SphereImage, viewport: Viewport, patch: Array | None, normal: Array | None, *atoms: Atom
) -> CloseUp:
    """`patch` holds the rays of the patch's outline, and `normal` is that of the epipolar plane."""
    return CloseUp(
        viewport,
        sample_panorama(image.colour, viewport.rays(_PIXELS)),
        None if patch is None else viewport.coordinates(patch),
        None if normal is None else viewport.circle(normal),
        tuple(map(viewport.ellipse, atoms)),
    )


def globe(image: SphereImage, axes: Array, facing: Array, ray: Array, normal: Array | None) -> Globe:
    """Upright in `axes`, and centred on the ray `facing`."""
    frame = axes @ upright_frame(facing @ axes)
    x, y = np.meshgrid(*2 * [(np.arange(2 * _PIXELS, dtype=np.float32) + 0.5) / _PIXELS - 1])
    rays = np.stack([x, y, np.sqrt(np.maximum(1 - x * x - y * y, 0))], axis=-1) @ frame.T.astype(np.float32)
    # Twice the pixels, as the photograph is much finer than this image.
    photo = cv2.resize(sample_panorama(image.colour, rays), (_PIXELS, _PIXELS), interpolation=cv2.INTER_AREA)
    circle = None
    if normal is not None:
        normal, angles = normal @ frame, (_ANGLES[:, None] - np.pi) / 2
        nearest = unit(_AHEAD - normal[2] * normal)
        visible = (np.cos(angles) * nearest + np.sin(angles) * np.cross(normal, nearest))[:, :2] / 2
        circle = 0.5 + visible, 0.5 - visible
    return Globe(photo, 0.5 + (ray @ frame)[:2] / 2, circle)


def aligned_images(
    images: tuple[SphereImage, ...], warps: tuple[Array, ...], width: int
) -> tuple[Array, Array]:
    """Both photographs through their windows' warps, `width` matching pixels wide, with equal exposure."""
    steps = ((np.arange(_PIXELS) + 0.5) / _PIXELS - 0.5) * width
    grid = np.stack([*np.meshgrid(steps, steps), np.ones((_PIXELS, _PIXELS))], axis=-1)
    left, right = (
        sample_panorama(image.colour, unit(grid @ warp.T)) for image, warp in zip(images, warps, strict=True)
    )
    (left_mean, left_std), (right_mean, right_std) = cv2.meanStdDev(left), cv2.meanStdDev(right)
    gain = (left_std.mean() + 1) / (right_std.mean() + 1)
    return left, ((right - right_mean.ravel()) * gain + left_mean.ravel()).clip(0, 255).astype(np.uint8)


def upright_axes(view: View) -> Array:
    return np.eye(3) if view.upright is None else view.upright


def roll_to_upright(view: View, frame: Array) -> Array:
    """The rotation about a frame's centre for which `frame @ rotation` is upright."""
    x, y, _ = upright_axes(view)[:, 1] @ frame
    angle = np.arctan2(x, y)
    return np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])


def sample_panorama(colour: Array, rays: Array) -> Array:
    """Bicubic samples of an equirectangular image along a grid of rays, (height, width, 3)."""
    rows = len(colour)
    u, v = np.moveaxis(Equirectangular(2 * rows, rows).pixel_from_ray(rays).astype(np.float32), -1, 0)
    return cv2.remap(colour, u, v.clip(0, rows - 1), cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
