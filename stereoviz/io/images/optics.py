"""The user's description of the cameras: calibration files, or a kind of lens and a few measurements."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from stereoviz.errors import InputError, require_choice, require_range, require_type
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.layouts import CUBE_GRIDS, CroppedPanorama, CubeMap, DualLens, Inset
from stereoviz.geometry.lenses import Fisheye, Pinhole, Unified
from stereoviz.io.images.frame import is_two_to_one
from stereoviz.records import Array
from stereoviz.sphere.image_circle import ImageCircle

LensKind: TypeAlias = Literal["panorama", "fisheye", "mirror", "pinhole", "cube", "dual-fisheye"]
Split: TypeAlias = Literal["top-bottom", "side-by-side"]
CalibrationModel: TypeAlias = Literal["pinhole", "fisheye"]

SPLITS: tuple[Split, ...] = ("top-bottom", "side-by-side")
# In place of one of two calibrations, this says that its image is a panorama.
PANORAMA = Path("panorama")
ROUND_LENSES = ("fisheye", "mirror", "dual-fisheye")
FOV_RANGES_DEG = {
    "panorama": (1.0, 360.0),
    "fisheye": (1.0, 360.0),
    "dual-fisheye": (180.0, 360.0),
    "mirror": (1.0, 340.0),
    "pinhole": (1.0, 170.0),
}
FACING_BACK = np.diag([-1.0, 1.0, -1.0])


class UnknownLensError(InputError):
    """An image that cannot be mapped to the sphere until the user describes its lens."""


@dataclass(frozen=True)
class Optics:
    """Applies to both images. With the defaults, they are panoramas, or what their tags say.

    `fov_deg` spans the circle of `outer_radius` about `circle`, or the width of a panorama or pinhole
    image. All three are in pixels of the upright image, or of one half of a split or dual one.
    `pixel_aspect` is a pixel's width over its height; radii are then in widths. `rectified` says whether the
    images are, for a calibration that describes both raw and rectified ones.
    """

    calibration: tuple[Path, ...] = ()
    calibration_model: CalibrationModel | None = None
    cameras: tuple[str, str] | None = None
    lens: LensKind | None = None
    fov_deg: float | None = None
    circle: tuple[float, float] | None = None
    inner_radius: float | None = None
    outer_radius: float | None = None
    split: Split | None = None
    pixel_aspect: float | None = None
    rectified: bool | None = None

    def __post_init__(self) -> None:
        for name, kind in (("lens", LensKind), ("split", Split), ("calibration_model", CalibrationModel)):
            if (value := getattr(self, name)) is not None:
                require_choice(name.replace("_", " "), value, kind)
        if len(self.calibration) > 2:
            raise InputError(
                "There are more than two calibrations. Give one for both cameras, or one for each."
            )
        if not self.calibration and (self.calibration_model or self.cameras):
            raise InputError("--calibration-model and --cameras describe a calibration. Add --calibration.")
        if self.rectified is not None:
            require_type("rectified", self.rectified, bool, "True, False or None")
            if not self.calibration:
                raise InputError("--rectified and --raw choose a part of a calibration. Add --calibration.")
        if self.pixel_aspect is not None:
            require_range("The pixel aspect ratio", self.pixel_aspect, 0.1, 10)
            if self.lens == "cube":
                raise InputError("A cube map has square pixels. Leave out --pixel-aspect.")
        if self.cameras is not None:
            if not isinstance(self.cameras, tuple | list) or len(self.cameras) != 2:
                raise InputError(f"The cameras are {self.cameras!r}; name two, the left one first.")
            object.__setattr__(self, "cameras", tuple(map(str, self.cameras)))
        if self.calibration and (self.fov_deg is not None or self.lens not in (None, "dual-fisheye")):
            raise InputError(
                "A calibration describes the lens. Leave out --lens and --fov, or the calibration."
            )
        if self.has_ring and not self.calibration and self.lens not in ROUND_LENSES:
            raise InputError("Only a fisheye or a mirror has a circle and radii. Say which with --lens.")
        if self.split and self.lens in ("cube", "dual-fisheye"):
            raise InputError(f"A {self.lens} image cannot be split as well. Give a file for each view.")
        if self.fov_deg is not None and self.lens not in FOV_RANGES_DEG:
            raise InputError("A field of view needs a kind of lens that has one. Give it with --lens.")
        if self.lens in FOV_RANGES_DEG and not self.calibration:
            if self.fov_deg is None:
                raise InputError(
                    f"The {self.lens} lens needs its field of view. Give it in degrees with --fov."
                )
            require_range(
                f"The {self.lens} field of view in degrees", self.fov_deg, *FOV_RANGES_DEG[self.lens]
            )
        if self.circle is not None and np.shape(self.circle) != (2,):
            raise InputError(f"The circle is {self.circle!r}; give its centre's column and row.")
        for value in () if self.circle is None else self.circle:
            require_range("The circle's centre in pixels", value, -1e6, 1e6)
        if self.circle is not None:
            object.__setattr__(self, "circle", tuple(map(float, self.circle)))
        for name, radius, minimum in (("inner", self.inner_radius, 0), ("outer", self.outer_radius, 4)):
            if radius is not None:
                require_range(f"The {name} radius in pixels", radius, minimum, 1e6)

    def __bool__(self) -> bool:
        """Whether any field is set."""
        return self != Optics()

    @property
    def has_ring(self) -> bool:
        return any(given is not None for given in (self.circle, self.inner_radius, self.outer_radius))

    def with_square_pixels(self) -> "Optics":
        """For the frame that `Frame.with_square_pixels` gives."""
        aspect = self.pixel_aspect or 1
        circle = self.circle and (self.circle[0], (self.circle[1] + 0.5) / aspect - 0.5)
        return replace(self, circle=circle, pixel_aspect=None)

    def ring(self, found: ImageCircle) -> ImageCircle:
        """The detected image circle, with any values that the user gave in place of the detected ones."""
        given = {"centre": self.circle, "inner": self.inner_radius, "outer": self.outer_radius}
        ring = replace(found, **{name: value for name, value in given.items() if value is not None})  # type: ignore[arg-type]
        if ring.inner >= ring.outer:
            raise InputError(
                f"The inner radius, {ring.inner:g}, must be less than the outer, {ring.outer:g}."
            )
        return ring


def ideal_camera(optics: Optics, width: int, height: int, ring: ImageCircle) -> Camera:
    """The ideal model of the named lens, such as an equidistant fisheye or a parabolic mirror."""
    if optics.lens == "cube":
        for layout, (across, down) in CUBE_GRIDS.items():
            if width * down == height * across and width % across == 0:
                return CubeMap(width, height, layout)
        raise InputError(
            f"At {width}×{height} it is not a cube map. Give a 4:3 or 3:4 cross, or a 6:1 strip."
        )
    assert optics.fov_deg is not None
    half = math.radians(optics.fov_deg) / 2
    if optics.lens == "panorama":
        return _panorama(width, height, half / math.pi)
    if optics.lens == "pinhole":
        focal = width / 2 / math.tan(half)
        return Pinhole(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
    if optics.lens == "mirror":
        focal = ring.outer / math.tan(half / 2)
        return Unified(width, height, focal, focal, *ring.centre, xi=1.0)
    return Fisheye(width, height, ring.outer / half, ring.outer / half, *ring.centre)


def dual_lens(width: int, height: int, front: Camera, back: Camera, back_from_front: Array) -> DualLens:
    """The front lens is at the left or at the top."""
    halves = (
        Inset(width, height, front, 0, 0),
        Inset(width, height, back, width - back.width, height - back.height),
    )
    return DualLens(width, height, *halves, tuple(back_from_front.ravel().tolist()))


def _panorama(width: int, height: int, across: float) -> Camera:
    """Square pixels, with the horizon in the middle."""
    if across == 1 and is_two_to_one(width, height):
        return Equirectangular(width, height)
    down = 2 * across * height / width
    if down > 1 + 1e-9:
        raise InputError(
            f"At {width}×{height}, a panorama {360 * across:g}° wide would be over 180° high. "
            f"Give a field of view of at most {180 * width // height}°."
        )
    return CroppedPanorama(width, height, (1 - across) / 2, (1 - down) / 2, across, down)
