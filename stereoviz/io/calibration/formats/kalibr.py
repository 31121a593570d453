"""Kalibr's camchain, with each camera posed relative to the one before, and EuRoC's sensor.yaml."""

import re
from functools import partial
from typing import Any

from stereoviz.errors import InputError
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.rig import BODY, CameraHints, Rig, RigCamera
from stereoviz.io.calibration.values import (
    distortion,
    field,
    fisheye_coefficients,
    in_part,
    numbers,
    optional,
    size_of,
    transform,
)

# How many intrinsics come before fx fy cx cy.
_EXTRA_INTRINSICS = {"pinhole": 0, "omni": 1, "ds": 2, "eucm": 2}
_COEFFICIENTS = {"none": [0, 1, 4, 5], "radtan": [0, 4, 5], "equidistant": [4, 5], "fov": [1]}
_SPELLINGS = {"radial-tangential": "radtan", "plumb_bob": "radtan", "equi": "equidistant"}


def is_camchain(fields: dict[str, Any]) -> bool:
    return any(isinstance(fields[f"cam{number}"], dict) for number in _camera_numbers(fields))


def parse_camchain(fields: dict[str, Any]) -> Rig:
    entries: list[RigCamera] = []
    for number in _camera_numbers(fields):
        name = f"cam{number}"
        follows = bool(entries) and entries[-1].name == f"cam{number - 1}"
        with in_part(name):
            pose, frame = _camera_pose(fields[name], entries[-1] if follows else None, number)
        entries.append(RigCamera(name, partial(_named_camera, name, fields[name]), pose, frame))
    return Rig(tuple(entries))


def _camera(fields: Any) -> Camera:
    model = str(field(fields, "camera_model")).strip().lower()
    if model not in _EXTRA_INTRINSICS:
        raise InputError(
            f"The camera_model {model!r:.40} is unknown. Give one of {', '.join(_EXTRA_INTRINSICS)}."
        )
    *extra, fx, fy, cx, cy = numbers(
        field(fields, "intrinsics"), "intrinsics", [_EXTRA_INTRINSICS[model] + 4]
    )
    lens = (*size_of(field(fields, "resolution"), "resolution"), fx, fy, cx, cy)
    kind, k = _distortion(fields)
    match model, kind:
        case "pinhole", "none" | "radtan":
            return lenses.Pinhole(*lens, k)
        case "pinhole", "equidistant":
            return lenses.Fisheye(*lens, k)
        case "pinhole", "fov":
            return lenses.FieldOfView(*lens, k[0])
        case "omni", "none" | "radtan":
            return lenses.Unified(*lens, extra[0], k)
        case "ds", "none":
            return lenses.DoubleSphere(*lens, extra[0], extra[1])
        case "eucm", "none":
            return lenses.Eucm(*lens, extra[0], extra[1])
    raise InputError(f"Kalibr has no {model} camera with {kind} distortion. Check both fields.")


def _distortion(fields: Any) -> tuple[str, tuple[float, ...]]:
    kind = str(field(fields, "distortion_model")).strip().lower()
    kind = _SPELLINGS.get(kind, kind)
    if kind not in _COEFFICIENTS:
        raise InputError(
            f"The distortion_model {kind!r:.40} is unknown. Give one of {', '.join(_COEFFICIENTS)}."
        )
    names = ("distortion_coeffs", "distortion_coefficients")
    written = (optional(fields, *names) or []) if kind == "none" else field(fields, *names)
    k = distortion(written, names[0], _COEFFICIENTS[kind])
    if kind == "none" and any(k):
        raise InputError("The distortion_model is none, but there are coefficients. Name their model.")
    if kind == "equidistant":
        return kind, fisheye_coefficients(k, names[0])
    return kind, () if kind == "none" else k


def _camera_numbers(fields: dict[str, Any]) -> list[int]:
    return sorted(int(key[3:]) for key in fields if re.fullmatch(r"cam(0|[1-9][0-9]{0,3})", key))


def _camera_pose(fields: Any, previous: RigCamera | None, number: int) -> tuple[Pose, int | str]:
    if previous and previous.camera_from_world and (link := optional(fields, "T_cn_cnm1")) is not None:
        step, before = transform(link, "T_cn_cnm1"), previous.camera_from_world
        return Pose(step.R @ before.R, step.R @ before.t + step.t, "metres"), previous.frame
    if (from_imu := optional(fields, "T_cam_imu")) is not None:
        return transform(from_imu, "T_cam_imu"), "imu"
    return Pose([[1, 0, 0], [0, 1, 0], [0, 0, 1]], [0, 0, 0], "metres"), number


def _named_camera(name: str, fields: Any, _: CameraHints) -> Camera:
    with in_part(name):
        return _camera(fields)


def is_euroc_sensor(fields: dict[str, Any]) -> bool:
    return "intrinsics" in fields or "t_bs" in fields


def parse_euroc_sensor(fields: dict[str, Any]) -> Rig:
    """One camera with Kalibr's fields. Its pose is in a body frame that the other cameras' files share."""
    to_body = optional(fields, "T_BS")
    pose = None if to_body is None else transform(to_body, "T_BS").inverse()
    return Rig((RigCamera("cam0", lambda _: _camera(fields), pose, BODY),))
