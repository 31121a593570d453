"""CamOdoCal's file for one camera, which VINS and the fisheyes of KITTI-360 use too."""

from typing import Any

from stereoviz.errors import InputError
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera
from stereoviz.io.calibration.rig import Rig, RigCamera
from stereoviz.io.calibration.values import field, integer, named_numbers

_GROUPS = ("mirror_parameters", "distortion_parameters", "projection_parameters")


def is_camodocal(fields: dict[str, Any]) -> bool:
    return "model_type" in fields and any(group in fields for group in _GROUPS)


def parse_camodocal(fields: dict[str, Any]) -> Rig:
    return Rig((RigCamera("cam0", lambda _: _camera(fields)),))


def _camera(fields: dict[str, Any]) -> Camera:
    width, height = (integer(field(fields, name), name) for name in ("image_width", "image_height"))
    groups = (fields[group] for group in _GROUPS if isinstance(fields.get(group), dict))
    values = {name: value for group in groups for name, value in group.items()}

    def lens(names: str) -> tuple[int, int, float, float, float, float]:
        fx, fy, cx, cy = named_numbers(values, names)
        return width, height, fx, fy, cx, cy

    match model := str(fields["model_type"]).upper():
        case "MEI":
            (xi,) = named_numbers(values, "xi")
            return lenses.Unified(*lens("gamma1 gamma2 u0 v0"), xi, named_numbers(values, "k1 k2 p1 p2"))
        case "PINHOLE":
            return lenses.Pinhole(*lens("fx fy cx cy"), named_numbers(values, "k1 k2 p1 p2"))
        case "KANNALA_BRANDT":
            # Its k1 is the coefficient of θ itself, and is always 1.
            return lenses.Fisheye(*lens("mu mv u0 v0"), named_numbers(values, "k2 k3 k4 k5"))
    raise InputError(f"The model_type {model!r:.40} is not supported. Use MEI, PINHOLE or KANNALA_BRANDT.")
