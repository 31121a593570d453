"""OpenSfM's reconstruction.json: a list of reconstructions, each in a frame of its own."""

import re
from codecs import BOM_UTF8
from functools import partial
from typing import Any

from stereoviz.errors import InputError, require_range
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.layouts import CroppedPanorama
from stereoviz.io.calibration.rig import CameraHints, Rig, RigCamera, require_camera_count
from stereoviz.io.calibration.values import (
    field,
    in_part,
    integer,
    number,
    numbers,
    object_fields,
    pose_of_vector,
)
from stereoviz.io.images.frame import is_two_to_one
from stereoviz.io.json_file import load_json

MAX_BYTES = 2**29
FILE_NAME = "reconstruction.json"

_RADTAN = ("k1", "k2", "p1", "p2", "k3")
_LENSES: dict[str, tuple[Any, tuple[str, ...]]] = {
    "perspective": (lenses.Pinhole, _RADTAN[:2]),
    "simple_radial": (lenses.Pinhole, _RADTAN[:1]),
    "radial": (lenses.Pinhole, _RADTAN[:2]),
    "brown": (lenses.Pinhole, _RADTAN),
    "fisheye": (lenses.Fisheye, ("k1", "k2")),
    "fisheye_opencv": (lenses.Fisheye, ("k1", "k2", "k3", "k4")),
}


def is_reconstruction(start: bytes) -> bool:
    """A comment above it is passed over here, so that the parser can name it as the fault."""
    return bool(re.match(rb"(?:\s|//[^\r\n]*+)*+\[\s*\{", start.removeprefix(BOM_UTF8)))


def parse_reconstruction(text: str) -> Rig:
    """An image that is in several reconstructions belongs to the first, which OpenSfM makes the largest."""
    entries: dict[str, RigCamera] = {}
    for frame, reconstruction in enumerate(load_json(text)):
        cameras, shots = (field(object_fields(reconstruction), name) for name in ("cameras", "shots"))
        if not isinstance(cameras, dict) or not isinstance(shots, dict):
            raise InputError("The cameras and shots are not objects. Give OpenSfM's reconstruction.json.")
        require_camera_count(len(entries) + len(shots))
        for name, written in shots.items():
            with in_part(f"the shot {name}"):
                shot = object_fields(written)
                if (key := str(field(shot, "camera"))) not in cameras:
                    raise InputError(f"The camera {key!r:.60} is not listed. Reconstruct again.")
                rotation_vector, t = (
                    numbers(field(shot, part), part, [3]) for part in ("rotation", "translation")
                )
                camera = partial(_camera, object_fields(cameras[key]))
                entries.setdefault(name, RigCamera(name, camera, pose_of_vector(rotation_vector, t), frame))
    return Rig(tuple(entries.values()), project=True, unit_unknown=True)


def _camera(fields: dict[str, Any], _: CameraHints) -> Camera:
    kind = str(fields.get("projection_type", "perspective")).strip().lower()
    width, height = integer(field(fields, "width"), "width"), integer(field(fields, "height"), "height")
    if kind in ("spherical", "equirectangular"):
        require_range("The panorama's width", width, 2, lenses.MAX_SIDE)
        require_range("The panorama's height", height, 1, (width + 1) // 2)
        if is_two_to_one(width, height):
            return Equirectangular(width, height)
        # A pixel spans the same angle both ways, so a flatter image is a band around the equator.
        return CroppedPanorama(width, height, 0.0, 0.5 - height / width, 1.0, 2 * height / width)
    if kind not in _LENSES:
        raise InputError(
            f"The projection_type {kind!r:.40} is not supported. Use spherical, {', '.join(_LENSES)}."
        )
    lens, coefficients = _LENSES[kind]
    for name in (*_RADTAN, "k4"):
        if name not in coefficients and number(fields.get(name, 0), name):
            raise InputError(f"A {kind} camera has no {name}. Check its projection_type.")
    side = max(width, height)
    fx, fy = (side * number(field(fields, "focal", name), name) for name in ("focal_x", "focal_y"))
    x, y, *k = (number(fields.get(name, 0), name) for name in ("c_x", "c_y", *coefficients))
    return lens(width, height, fx, fy, side * x + (width - 1) / 2, side * y + (height - 1) / 2, tuple(k))
