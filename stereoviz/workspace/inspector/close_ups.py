"""Close-ups of the photographs around a correspondence, and outlines to draw on them."""

from dataclasses import dataclass

import cv2
import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.rays import plane_from_ray, unit
from stereoviz.records import Array
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.image import SphereImage

# A close-up is this many times as wide as the patch.
CLOSE_UP_SCALE = 3.0
_PIXELS = 256
_ANGLES = np.linspace(0, 2 * np.pi, 49)
_AHEAD = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class CloseUp:
    """`outlines` have coordinates from 0 to 1 in the RGB `photo`: the refined atom, and MVMP's."""

    photo: Array
    outlines: tuple[Array, ...] = ()


def close_up(image: SphereImage, frame: Array, patch_width: float, *atoms: Atom) -> CloseUp:
    width = CLOSE_UP_SCALE * patch_width
    photo = _sample(image, patch_rays(_PIXELS, width / _PIXELS) @ frame.T)
    ellipses = (atom.rays_at(np.cos(_ANGLES), np.sin(_ANGLES)) for atom in atoms)
    return CloseUp(photo, tuple(image_coordinates(rays @ frame, width) for rays in ellipses))


def aligned_images(
    images: tuple[SphereImage, ...], warps: tuple[Array, ...], width: int
) -> tuple[Array, Array]:
    """Both photographs through their windows' warps, `width` matching pixels wide, with equal exposure."""
    steps = ((np.arange(_PIXELS) + 0.5) / _PIXELS - 0.5) * width
    grid = np.stack([*np.meshgrid(steps, steps), np.ones((_PIXELS, _PIXELS))], axis=-1).reshape(-1, 3)
    left, right = (_sample(image, unit(grid @ warp.T)) for image, warp in zip(images, warps, strict=True))
    (left_mean, left_std), (right_mean, right_std) = cv2.meanStdDev(left), cv2.meanStdDev(right)
    gain = (left_std.mean() + 1) / (right_std.mean() + 1)
    return left, ((right - right_mean.ravel()) * gain + left_mean.ravel()).clip(0, 255).astype(np.uint8)


def image_coordinates(rays: Array, width: float) -> Array:
    """The coordinates, from 0 to 1, of rays in a patch's frame, in an image of it that is `width` radians
    wide.
    """
    return np.stack(plane_from_ray(rays), axis=-1) / width + 0.5


def circle_on_image(normal: Array, width: float) -> Array:
    """The part of a great circle that crosses such an image."""
    normal, angles = unit(normal), np.linspace(-width, width, 9)[:, None]
    nearest = unit(_AHEAD - normal[2] * normal)
    return image_coordinates(np.cos(angles) * nearest + np.sin(angles) * np.cross(normal, nearest), width)


def quarter_turns_upright(frame: Array) -> int:
    """The number of clockwise quarter turns that bring a patch's image closest to upright."""
    return round(np.arctan2(frame[1, 0], frame[1, 1]) / (np.pi / 2)) % 4


def sample_panorama(colour: Array, rays: Array) -> Array:
    """Bicubic samples of an equirectangular image along a grid of rays, (height, width, 3)."""
    rows = len(colour)
    u, v = np.moveaxis(Equirectangular(2 * rows, rows).pixel_from_ray(rays).astype(np.float32), -1, 0)
    return cv2.remap(colour, u, v.clip(0, rows - 1), cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)


def _sample(image: SphereImage, rays: Array) -> Array:
    return sample_panorama(image.colour, rays.reshape(_PIXELS, _PIXELS, 3))
