"""EuRoC's sensor.yaml: one camera, in Kalibr's terms, placed on a body that the other files share."""

from typing import Any

from stereoviz.io.calibration.kalibr import kalibr_camera
from stereoviz.io.calibration.rig import BODY, Entry, Rig
from stereoviz.io.calibration.values import optional, transform


def is_sensor(fields: dict[str, Any]) -> bool:
    return "intrinsics" in fields or "t_bs" in fields


def parse_sensor(fields: dict[str, Any]) -> Rig:
    to_body = optional(fields, "T_BS")
    pose = None if to_body is None else transform(to_body, "T_BS").inverse()
    return Rig((Entry("cam0", lambda _: kalibr_camera(fields), pose, BODY),))
