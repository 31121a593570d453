"""The transforms.json of nerfstudio and Instant NGP. Its pixel (0, 0) is the image's corner, as COLMAP's."""

import math
import re
from functools import partial
from typing import Any

import numpy as np

from stereoviz.errors import InputError, require_range
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.rig import CameraHints, Rig, RigCamera, require_camera_count, written_path
from stereoviz.io.calibration.values import (
    field,
    in_part,
    integer,
    keyword,
    named_numbers,
    object_fields,
    transform,
)
from stereoviz.io.json_file import load_json

FILE_NAME = "transforms.json"

# Its cameras have y up and z backward.
_FLIP = np.diag([1.0, -1.0, -1.0])
_PINHOLES = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL")


def is_transforms(start: bytes) -> bool:
    return bool(re.search(rb'(?i)"(fl_x|camera_angle_x|transform_matrix)"\s*:', start))


def parse_transforms(text: str) -> Rig:
    shared = object_fields(load_json(text))
    if not isinstance(frames := field(shared, "frames"), list):
        raise InputError("The frames are not a list. Give nerfstudio's transforms.json.")
    require_camera_count(len(frames))
    entries: dict[str, RigCamera] = {}
    for number, frame in enumerate(map(object_fields, frames)):
        with in_part(f"frame {number}"):
            path = written_path(str(field(frame, "file_path")))
            # The synthetic NeRF scenes leave out the suffix.
            name = str(path) if path.suffix else f"{path}.png"
            if name in entries:
                raise InputError(f"{name:.80} is listed twice. Keep one.")
            to_world = transform(field(frame, "transform_matrix"), "transform_matrix")
            pose = Pose(to_world.R @ _FLIP, to_world.t, "metres").inverse()
        mask = str(frame["mask_path"]) if frame.get("mask_path") else None
        entries[name] = RigCamera(name, partial(_camera, shared, frame), pose, mask=mask)
    return Rig(tuple(entries.values()), project=True, unit_unknown=True)


def _camera(shared: dict[str, Any], frame: dict[str, Any], hints: CameraHints) -> Camera:
    fields = shared | frame
    sized = "w" in fields or "h" in fields or "fl_x" in fields
    width, height = (integer(field(fields, side), side) for side in "wh") if sized else hints.size()
    for side in (width, height):
        require_range("A side of the image", side, 1, lenses.MAX_SIDE)
    written = fields.get("camera_model", "OPENCV_FISHEYE" if fields.get("is_fisheye") else "OPENCV")
    model = keyword(written, "camera_model", (*_PINHOLES, "OPENCV_FISHEYE", "EQUIRECTANGULAR"))
    if model == "EQUIRECTANGULAR":
        return Equirectangular(width, height)
    if "fl_x" not in fields and "camera_angle_x" in fields:
        (angle,) = named_numbers(fields, "camera_angle_x")
        require_range("camera_angle_x", angle, 1e-6, 3.14)
        focal = width / 2 / math.tan(angle / 2)
        fields = {"fl_x": focal, "fl_y": focal, "cx": width / 2, "cy": height / 2} | fields
    fx, fy, cx, cy = named_numbers(fields, "fl_x fl_y cx cy")
    lens = (width, height, fx, fy, cx - 0.5, cy - 0.5)
    if "distortion_params" in fields:
        raise InputError("The field distortion_params is not supported. Give k1, k2, k3, k4, p1 and p2.")
    k1, k2, k3, k4, p1, p2 = named_numbers(fields, "k1 k2 k3 k4 p1 p2", default=0)
    if model == "OPENCV_FISHEYE":
        k = (k1, k2, k3, k4)
        return lenses.ThinPrismFisheye(*lens, k, p1, p2) if p1 or p2 else lenses.Fisheye(*lens, k)
    if k4:
        raise InputError(f"An {model} camera with k4 is not supported. Check its camera_model.")
    return lenses.Pinhole(*lens, (k1, k2, p1, p2, k3))
