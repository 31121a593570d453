"""The settings files of ORB-SLAM 2 and 3, and of stella_vslam, which was OpenVSLAM."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from stereoviz.errors import InputError, require_range
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.rig import (
    ORIGIN,
    CameraHints,
    Rig,
    RigCamera,
    before_rectifying,
    rectified_pose,
)
from stereoviz.io.calibration.values import (
    camera_matrix,
    distortion,
    field,
    integer,
    keyword,
    named_numbers,
    numbers,
    optional,
    transform,
)

_PINHOLE = (lenses.Pinhole, "k1 k2 p1 p2 k3")
_FISHEYE = (lenses.Fisheye, "k1 k2 k3 k4")
_LENSES: dict[str, tuple[Any, str]] = {
    "pinhole": _PINHOLE,
    "rectified": _PINHOLE,
    "perspective": _PINHOLE,
    "kannalabrandt8": _FISHEYE,
    "fisheye": _FISHEYE,
}
_DEPTH_CAMERA = "is for an RGB-D camera, so its baseline is not that of two images, and is not used."


def is_slam_settings(fields: dict[str, Any]) -> bool:
    return optional(_dotted(fields), "Camera.fx", "Camera1.fx", "Camera.cols") is not None


def parse_slam_settings(nested: dict[str, Any]) -> Rig:
    fields = _dotted(nested)
    first = "Camera1." if "camera1.fx" in fields else "Camera."
    left, size_unknown = partial(_camera, fields, first), _size(fields) is None
    link = next((name for name in ("Stereo.T_c1_c2", "Tlr") if name.lower() in fields), None)
    setup = keyword(fields.get("camera.setup", "stereo"), "setup", ("monocular", "stereo", "rgbd"))
    pose = None
    notices: tuple[str, ...] = ()
    if link:
        pose = transform(field(fields, link), link).inverse()
    elif setup == "rgbd" or any(key.endswith("depthmapfactor") for key in fields):
        notices = (_DEPTH_CAMERA,)
    elif setup != "monocular":
        pose = _rectified_pose(fields, first)
    if "camera2.fx" in fields:
        entries = (
            RigCamera("cam0", left, ORIGIN),
            RigCamera("cam1", partial(_camera, fields, "Camera2."), pose),
        )
        return Rig(entries, size_unknown=size_unknown)
    if pose and not link and optional(fields, "LEFT.K", "StereoRectifier.K_left") is not None:
        raw = _raw(fields, "cam0", "left", ORIGIN), _raw(fields, "cam1", "right", pose)
        rectified = Rig(
            (RigCamera("cam0", left, ORIGIN), RigCamera("cam1", left, pose)), size_unknown=size_unknown
        )
        return replace(rectified, entries=raw, rectified=rectified)
    return Rig(
        (RigCamera("cam0", left),), size_unknown=size_unknown, shared_lens_pose=lambda: pose, notices=notices
    )


def _dotted(fields: dict[str, Any]) -> dict[str, Any]:
    """stella_vslam nests the fields that the others join with a dot."""
    groups = ((name, fields.get(name)) for name in ("camera", "stereorectifier"))
    return fields | {
        f"{name}.{key}": value
        for name, group in groups
        if isinstance(group, dict)
        for key, value in group.items()
    }


def _size(fields: dict[str, Any], prefix: str = "Camera.") -> tuple[int, int] | None:
    for width, height in ((f"{prefix}width", f"{prefix}height"), (f"{prefix}cols", f"{prefix}rows")):
        if optional(fields, width, height) is not None:
            return integer(field(fields, width), width), integer(field(fields, height), height)
    return None


def _camera(fields: dict[str, Any], prefix: str, hints: CameraHints) -> Camera:
    size = _size(fields)
    # Only ORB-SLAM 2 names no model.
    written = (
        field(fields, "Camera.model")
        if "camera.cols" in fields
        else fields.get("camera.type", fields.get("camera.model", "pinhole"))
    )
    model = keyword(written, "the camera's model", [*_LENSES, *(["equirectangular"] if size else [])])
    if size and model == "equirectangular":
        for side in size:
            require_range("A side of the image", side, 1, lenses.MAX_SIDE)
        return Equirectangular(*size)
    lens, coefficients = _LENSES[model]
    fx, fy, cx, cy = named_numbers(fields, "fx fy cx cy", prefix)
    k = named_numbers(fields, coefficients, prefix, default=0)
    if lens is lenses.Pinhole and any(named_numbers(fields, "k4", prefix, default=0)):
        raise InputError(f"A pinhole camera has no {prefix}k4. Name the camera's type or model.")
    return lens(*(size or hints.size_around(cx, cy)), fx, fy, cx, cy, k)


def _rectified_pose(fields: dict[str, Any], prefix: str) -> Pose | None:
    for name in ("Stereo.b", "Camera.bf", "Camera.focal_x_baseline"):
        if value := named_numbers(fields, name, default=0)[0]:
            (fx,) = (1.0,) if name == "Stereo.b" else named_numbers(fields, "fx", prefix)
            require_range("The focal length fx", fx, 1e-3, 1e9)
            return rectified_pose(value / fx, name)
    return None


def _raw(fields: dict[str, Any], name: str, side: str, rectified_from_world: Pose) -> RigCamera:
    pattern = f"{side.upper()}.{{}}" if "left.k" in fields else f"StereoRectifier.{{}}_{side}"
    K, D, R = ((field(fields, pattern.format(part)), pattern.format(part)) for part in "KDR")
    lens, _ = _LENSES[keyword(fields.get("stereorectifier.model", "perspective"), "model", _LENSES)]
    fx, fy, cx, cy, _ = camera_matrix(*K)
    k = distortion(*D, [4, 5, 8] if lens is lenses.Pinhole else [4])
    size = _size(fields, f"{side.upper()}.") or _size(fields)
    return RigCamera(
        name,
        lambda hints: lens(*(size or hints.size_around(cx, cy)), fx, fy, cx, cy, k),
        before_rectifying(rectified_from_world, np.reshape(numbers(*R, [9]), (3, 3))),
    )
