"""Kalibr's camchain: cam0, cam1, …, each placed from the one before."""

import re
from functools import partial
from typing import Any

from stereoviz.errors import InputError
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.rig import Entry, Hints, Rig
from stereoviz.io.calibration.values import (
    distortion,
    field,
    numbers,
    optional,
    size_of,
    transform,
    within,
)

# How many intrinsics come before fx fy cx cy.
_LEADING = {"pinhole": 0, "omni": 1, "ds": 2, "eucm": 2}
_COEFFICIENTS = {"none": [0, 1, 4, 5], "radtan": [4, 5], "equidistant": [4], "fov": [1]}
_SPELLINGS = {"radial-tangential": "radtan", "plumb_bob": "radtan", "equi": "equidistant"}


def is_camchain(fields: dict[str, Any]) -> bool:
    return any(isinstance(fields[f"cam{number}"], dict) for number in _numbered(fields))


def parse_camchain(fields: dict[str, Any]) -> Rig:
    entries: list[Entry] = []
    for number in _numbered(fields):
        name = f"cam{number}"
        follows = bool(entries) and entries[-1].name == f"cam{number - 1}"
        with within(name):
            pose, frame = _place(fields[name], entries[-1] if follows else None, number)
        entries.append(Entry(name, partial(_named_camera, name, fields[name]), pose, frame))
    return Rig(tuple(entries))


def kalibr_camera(fields: Any) -> Camera:
    model = str(field(fields, "camera_model")).strip().lower()
    if model not in _LEADING:
        raise InputError(f"The camera_model {model!r:.40} is unknown. Give one of {', '.join(_LEADING)}.")
    *leading, fx, fy, cx, cy = numbers(field(fields, "intrinsics"), "intrinsics", [_LEADING[model] + 4])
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
            return lenses.Unified(*lens, leading[0], k)
        case "ds", "none":
            return lenses.DoubleSphere(*lens, leading[0], leading[1])
        case "eucm", "none":
            return lenses.Eucm(*lens, leading[0], leading[1])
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
    return kind, () if kind == "none" else k


def _numbered(fields: dict[str, Any]) -> list[int]:
    return sorted(int(key[3:]) for key in fields if re.fullmatch(r"cam(0|[1-9][0-9]{0,3})", key))


def _place(fields: Any, previous: Entry | None, number: int) -> tuple[Pose, int | str]:
    if previous and previous.camera_from_world and (link := optional(fields, "T_cn_cnm1")) is not None:
        step, before = transform(link, "T_cn_cnm1"), previous.camera_from_world
        return Pose(step.R @ before.R, step.R @ before.t + step.t, "metres"), previous.frame
    if (from_imu := optional(fields, "T_cam_imu")) is not None:
        return transform(from_imu, "T_cam_imu"), "imu"
    return Pose([[1, 0, 0], [0, 1, 0], [0, 0, 1]], [0, 0, 0], "metres"), number


def _named_camera(name: str, fields: Any, _: Hints) -> Camera:
    with within(name):
        return kalibr_camera(fields)
