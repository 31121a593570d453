"""Basalt's calibration: a list of lenses, and each camera's pose in the frame of the IMU."""

from functools import partial
from typing import Any

from stereoviz.errors import InputError
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera
from stereoviz.io.calibration.rig import CameraHints, Rig, RigCamera
from stereoviz.io.calibration.values import (
    field,
    in_part,
    named_numbers,
    optional,
    pose_of_quaternion,
    size_of,
)

_LISTS = ("T_imu_cam", "intrinsics", "resolution")


def is_basalt(fields: dict[str, Any]) -> bool:
    return optional(fields.get("value0"), *_LISTS) is not None


def parse_basalt(fields: dict[str, Any]) -> Rig:
    lists = [field(fields["value0"], name) for name in _LISTS]
    if not all(isinstance(each, list) and len(each) == len(lists[0]) for each in lists):
        raise InputError(f"{', '.join(_LISTS)} are not lists of one length. Give each camera all three.")
    entries = []
    for number, (to_imu, lens, size) in enumerate(zip(*lists, strict=True)):
        with in_part(name := f"cam{number}"):
            pose = pose_of_quaternion(named_numbers(to_imu, "qw qx qy qz px py pz")).inverse()
        entries.append(RigCamera(name, partial(_camera, lens, size), pose))
    return Rig(tuple(entries))


def _camera(fields: Any, size: Any, _: CameraHints) -> Camera:
    values = partial(named_numbers, field(fields, "intrinsics"))
    fx, fy, cx, cy = values("fx fy cx cy")
    lens = (*size_of(size, "resolution"), fx, fy, cx, cy)
    match model := str(field(fields, "camera_type")).lower():
        case "pinhole":
            return lenses.Pinhole(*lens)
        case "pinhole-radtan8":
            return lenses.Pinhole(*lens, values("k1 k2 p1 p2 k3 k4 k5 k6"))
        case "kb4":
            return lenses.Fisheye(*lens, values("k1 k2 k3 k4"))
        case "ds":
            return lenses.DoubleSphere(*lens, *values("xi alpha"))
        case "eucm":
            return lenses.Eucm(*lens, *values("alpha beta"))
        case "ucm":
            # Basalt writes the unified model as the enhanced one with β = 1.
            return lenses.Eucm(*lens, values("alpha")[0], 1.0)
        case "fov":
            return lenses.FieldOfView(*lens, *values("w"))
    raise InputError(f"The camera_type {model!r:.40} is not supported. Use kb4, ds, eucm, ucm or pinhole.")
