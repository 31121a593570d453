"""Small pictures of the photographs round a pair, and outlines to draw on them."""

from dataclasses import dataclass

import cv2
import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.rays import plane_from_ray, unit
from stereoviz.records import Array
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.image import SphereImage

# The photograph is shown this many times as wide as the patch.
SURROUNDINGS = 3.0
_PIXELS = 256
_TURN = np.linspace(0, 2 * np.pi, 49)
_AHEAD = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class CloseUp:
    """`outlines` run from 0 to 1 across the RGB `photo`: an atom where it ended, and where MVMP put it."""

    photo: Array
    outlines: tuple[Array, ...] = ()


def close_up(image: SphereImage, frame: Array, patch_width: float, *atoms: Atom) -> CloseUp:
    width = SURROUNDINGS * patch_width
    photo = _sample(image, patch_rays(_PIXELS, width / _PIXELS) @ frame.T)
    ellipses = (atom.rays_at(np.cos(_TURN), np.sin(_TURN)) for atom in atoms)
    return CloseUp(photo, tuple(on_picture(rays @ frame, width) for rays in ellipses))


def aligned_pictures(
    images: tuple[SphereImage, ...], warps: tuple[Array, ...], width: int
) -> tuple[Array, Array]:
    """Both photographs through their windows' warps, `width` working pixels wide, and equally exposed."""
    steps = ((np.arange(_PIXELS) + 0.5) / _PIXELS - 0.5) * width
    grid = np.stack([*np.meshgrid(steps, steps), np.ones((_PIXELS, _PIXELS))], axis=-1).reshape(-1, 3)
    left, right = (_sample(image, unit(grid @ warp.T)) for image, warp in zip(images, warps, strict=True))
    (our_mean, our_spread), (their_mean, their_spread) = cv2.meanStdDev(left), cv2.meanStdDev(right)
    gain = (our_spread.mean() + 1) / (their_spread.mean() + 1)
    return left, ((right - their_mean.ravel()) * gain + our_mean.ravel()).clip(0, 255).astype(np.uint8)


def on_picture(rays: Array, width: float) -> Array:
    """Where rays, in a patch's frame, lie from 0 to 1 across a picture of it that is `width` radians wide."""
    return np.stack(plane_from_ray(rays), axis=-1) / width + 0.5


def circle_on_picture(normal: Array, width: float) -> Array:
    """The part of a great circle that passes a picture."""
    normal, angles = unit(normal), np.linspace(-width, width, 9)[:, None]
    nearest = unit(_AHEAD - normal[2] * normal)
    return on_picture(np.cos(angles) * nearest + np.sin(angles) * np.cross(normal, nearest), width)


def turns_upright(frame: Array) -> int:
    """The clockwise quarter turns that bring a patch's picture nearest to upright."""
    return round(np.arctan2(frame[1, 0], frame[1, 1]) / (np.pi / 2)) % 4


def _sample(image: SphereImage, rays: Array) -> Array:
    pixels = Equirectangular(2 * image.rows, image.rows).pixel_from_ray(rays)
    where = pixels.reshape(_PIXELS, _PIXELS, 2).astype(np.float32)
    where[..., 1] = where[..., 1].clip(0, image.rows - 1)
    return cv2.remap(image.colour, where[..., 0], where[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
