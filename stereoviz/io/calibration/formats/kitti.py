"""KITTI's calib.txt, of rectified cameras, and calib_cam_to_cam.txt, which describes the raw ones too."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry.lenses import Pinhole
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.rig import Rig, RigCamera, ideal_pinhole
from stereoviz.io.calibration.values import (
    Token,
    camera_matrix,
    data_lines,
    distortion,
    field,
    in_part,
    lines_of,
    numbers,
    projection,
    size_of,
)

_FOLDER = re.compile(r"image_0?(\d)")


def is_kitti(text: str) -> bool:
    """Its matrices are numbers with spaces between them, where YAML would have brackets."""
    return bool(
        re.search(r"(?im)(^|\r)[ \t]*(P\d|(K|P_rect)_\d\d)[ \t]*:[ \t]*[-+.,\de]+[ \t]+[-+.\d]", text)
    )


def parse_kitti(text: str) -> Rig:
    fields: dict[str, Token] = {}
    for line in data_lines(lines_of(text)):
        key, colon, value = line.partition("#")[0].partition(":")
        if (key := key.strip().lower()) in fields:
            raise InputError(f"Line {line.line} repeats {key:.40}. Keep one.")
        if colon:
            fields[key] = Token(value.strip(), line.line)
    raw = [_raw(fields, key[2:]) for key in sorted(fields) if re.fullmatch(r"k_\d\d", key)]
    rectified = [_rectified(fields, key) for key in sorted(fields) if re.fullmatch(r"p\d|p_rect_\d\d", key)]
    sized = any(key.startswith("s_rect_") for key in fields)
    if not raw:
        return Rig(tuple(rectified), size_unknown=not sized, folder=_FOLDER)
    rig = Rig(tuple(raw), folder=_FOLDER)
    if not rectified:
        return rig
    if len(rectified) != len(raw):
        raise InputError("Only some of its cameras have both K and P_rect. Check that it is complete.")
    return replace(rig, rectified=replace(rig, entries=tuple(rectified), size_unknown=not sized))


def _raw(fields: dict[str, Token], number: str) -> RigCamera:
    S, K, D, R, T = ((field(fields, f"{name}_{number}"), f"{name}_{number}") for name in "SKDRT")
    camera = Pinhole(*size_of(*S), *camera_matrix(*K)[:4], distortion(*D, [5]))
    rotation, t = np.reshape(numbers(*R, [9]), (3, 3)), numbers(*T, [3])
    with in_part(R[1]):
        return RigCamera(f"cam{int(number)}", lambda _: camera, Pose(rotation, t, "metres"))


def _rectified(fields: dict[str, Token], key: str) -> RigCamera:
    number = key.removeprefix("p").removeprefix("_rect_")
    intrinsics, pose = projection(fields[key], key.capitalize())
    name = f"S_rect_{number}"
    size = size_of(fields[name.lower()], name) if name.lower() in fields else None
    return RigCamera(f"cam{int(number)}", partial(ideal_pinhole, size, intrinsics), pose)
