"""Middlebury's calib.txt: a rectified pair of pinhole cameras, with the baseline in millimetres."""

import re

import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry.lenses import Pinhole
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.rig import Rig, RigCamera
from stereoviz.io.calibration.values import (
    Token,
    camera_matrix,
    data_lines,
    field,
    integer,
    lines_of,
    number,
)


def is_middlebury(text: str) -> bool:
    return bool(re.search(r"(?i)\bcam[01][ \t]*=", text))


def parse_middlebury(text: str) -> Rig:
    fields: dict[str, Token] = {}
    for line in data_lines(lines_of(text)):
        key, equals, value = line.partition("#")[0].partition("=")
        if (key := key.strip().lower()) in fields:
            raise InputError(f"Line {line.line} repeats {key:.40}. Keep one.")
        if equals:
            fields[key] = Token(re.sub(r"[\[\];]|,\s", " ", value).strip(), line.line)
    size = integer(field(fields, "width"), "width"), integer(field(fields, "height"), "height")
    if (millimetres := number(field(fields, "baseline"), "baseline")) <= 0:
        raise InputError(
            f"Line {fields['baseline'].line} has a baseline that is not positive. Give it in mm."
        )

    def entry(name: str, x: float) -> RigCamera:
        camera = Pinhole(*size, *camera_matrix(field(fields, name), name)[:4])
        return RigCamera(name, lambda _: camera, Pose(np.eye(3), [x, 0, 0], "metres"))

    return Rig((entry("cam0", 0.0), entry("cam1", -millimetres / 1000)))
