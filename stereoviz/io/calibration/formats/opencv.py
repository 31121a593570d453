"""OpenCV's FileStorage, under the key names of its samples and of ROS."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.rig import (
    ORIGIN,
    RECTIFIED,
    CameraHints,
    Rig,
    RigCamera,
    before_rectifying,
    ideal_pinhole,
)
from stereoviz.io.calibration.values import (
    camera_matrix,
    distortion,
    fisheye_coefficients,
    integer,
    number,
    numbers,
    pose_of_vector,
    projection,
    size_of,
)

MODELS = ("pinhole", "fisheye")

# Keys are compared without case or underscores.
_MATRIX = ("k", "m", "cameramatrix", "intrinsicmatrix", "mtx")
_DISTORTION = ("d", "distortioncoefficients", "distcoeffs", "distcoeff", "distortion", "dist")
_SUFFIX_PAIRS = (("1", "2"), ("0", "1"), ("left", "right"), ("l", "r"))
_MODEL_NAMES = dict.fromkeys(
    ("equidistant", "equi", "fisheye", "kannala_brandt4"), "fisheye"
) | dict.fromkeys(
    ("plumb_bob", "rational_polynomial", "radtan", "radial_tangential", "brown_conrady", "pinhole", "none"),
    "pinhole",
)
_MAX_SKEW_PIXELS = 0.1

_Keys = dict[str, tuple[str, Any]]


def parse_storage(fields: dict[str, Any]) -> Rig | None:
    """None if there is neither a camera matrix nor a pose."""
    keys: _Keys = {name.replace("_", ""): (name, value) for name, value in fields.items()}
    two = next((both for both in _SUFFIX_PAIRS if all(_matrix(keys, suffix) for suffix in both)), None)
    one = next((suffix for suffix in ("", "1", "0", "left", "l") if _matrix(keys, suffix)), None)
    if two is None and one is not None:
        if one:
            raise InputError(
                "It has the left camera's matrix, but not the right one's. Check that it is complete."
            )
        # Beside a single camera, rvec, tvec and extrinsic_parameters are the calibration board's pose.
        read_pose = partial(_pose, keys) if {"r", "t"} <= keys.keys() else None
        entry = RigCamera("cam0", partial(_camera, keys, ""))
        rig = Rig(
            (entry,), unit_unknown=True, size_unknown=_size(keys, "") is None, shared_lens_pose=read_pose
        )
        return rig if read_pose else _with_ros_projection(rig, keys)
    pose = _pose(keys)
    if two is None and pose is None:
        return None
    left, right = (partial(_camera, keys, suffix) for suffix in two) if two else (None, None)
    origin = pose and ORIGIN
    entries = (RigCamera("cam0", left, origin), RigCamera("cam1", right, pose))
    rig = Rig(entries, unit_unknown=True, size_unknown=bool(two and _size(keys, two[0]) is None))
    first, second = _rectified(keys, "cam0", "p1"), _rectified(keys, "cam1", "p2")
    if not (first and second):
        return rig
    rectified = Rig((first, second), unit_unknown=True, size_unknown=_size(keys, "") is None)
    return replace(rig, rectified=rectified)


def _with_ros_projection(rig: Rig, keys: _Keys) -> Rig:
    """P places the rectified camera beside the left one, and R rotates the raw camera into it."""
    rectified = _rectified(keys, "cam0", "projectionmatrix", "p")
    if rectified is None or rectified.camera_from_world is None:
        return rig
    found = _find(keys, ("rectificationmatrix", "r"))
    rotation = np.reshape(numbers(*found, [9]), (3, 3)) if found else np.eye(3)
    # A single camera's R may be left as zeros.
    pose = before_rectifying(rectified.camera_from_world, rotation if rotation.any() else np.eye(3))
    rig = replace(rig, unit_unknown=False)
    raw = replace(rig.entries[0], camera_from_world=pose, frame=RECTIFIED)
    return replace(rig, entries=(raw,), rectified=replace(rig, entries=(rectified,)))


def _rectified(keys: _Keys, name: str, *stems: str) -> RigCamera | None:
    """None unless there is a 3×4 projection. ROS leaves it as zeros if it is unknown."""
    found = _matrix(keys, "", stems)
    if found is None or len(values := numbers(*found, [12, 9])) == 9 or not any(values):
        return None
    intrinsics, pose = projection(*found)
    return RigCamera(name, partial(ideal_pinhole, _size(keys, ""), intrinsics), pose, RECTIFIED)


def _find(keys: _Keys, stems: tuple[str, ...], suffix: str = "") -> tuple[Any, str] | None:
    """A value and its name, as `numbers` takes them."""
    names = (name for stem in stems for name in (stem + suffix, suffix + stem))
    return next((keys[name][::-1] for name in names if name in keys), None)


def _matrix(keys: _Keys, suffix: str, stems: tuple[str, ...] = _MATRIX) -> tuple[Any, str] | None:
    found = _find(keys, stems, suffix)
    # A lone number under k1 is a distortion coefficient.
    return found if found and not (isinstance(found[0], str) and len(found[0].split()) < 2) else None


def _pose(keys: _Keys) -> Pose | None:
    rotation, translation = _find(keys, ("r", "rvec", "om")), _find(keys, ("t", "tvec"))
    if rotation and translation:
        rotation_values, t = numbers(*rotation, [9, 3]), numbers(*translation, [3])
        return (
            pose_of_vector(rotation_values, t)
            if len(rotation_values) == 3
            else Pose(np.reshape(rotation_values, (3, 3)), t, "metres")
        )
    if rotation or translation:
        raise InputError(f"The field {'T' if rotation else 'R'} is missing. Give both R and T, or neither.")
    if both := _find(keys, ("extrinsicparameters",)):
        six = numbers(*both, [6])
        return pose_of_vector(six[:3], six[3:])
    return None


def _size(keys: _Keys, suffix: str) -> tuple[int, int] | None:
    for end in (suffix, ""):
        width, height = (_find(keys, (f"image{side}", side), end) for side in ("width", "height"))
        if width and height:
            return integer(*width), integer(*height)
        if both := _find(keys, ("imagesize", "resolution", "cameraresolution", "size", "dim"), end):
            return size_of(*both)
    return None


def _camera(keys: _Keys, suffix: str, hints: CameraHints) -> Camera:
    matrix, coefficients = _matrix(keys, suffix), _find(keys, _DISTORTION, suffix)
    assert matrix is not None
    fx, fy, cx, cy, skew = camera_matrix(*matrix)
    if coefficients is None:
        raise InputError(f"{matrix[1]} has no distortion coefficients. Add D{suffix}; five zeros mean none.")
    k = distortion(*coefficients, [4, 5, 8, 12, 14, 0])
    if any(k[8:]):
        raise InputError(
            f"{coefficients[1]} has unsupported thin-prism or tilt terms. Calibrate without them."
        )
    lens = (*(_size(keys, suffix) or hints.size_around(cx, cy)), fx, fy, cx, cy)
    if xi := _find(keys, ("xi",), suffix) or _find(keys, ("xi",)):
        return lenses.Unified(*lens, numbers(*xi, [1])[0], k[:8], skew)
    if _model(keys, len(k), hints.model, coefficients[1]) == "pinhole":
        return lenses.Unified(*lens, 0.0, k[:8], skew) if skew else lenses.Pinhole(*lens, k[:8])
    if abs(skew) * lens[1] / 2 > _MAX_SKEW_PIXELS * fy:
        raise InputError(f"The fisheye's {matrix[1]} has skew. Calibrate with CALIB_FIX_SKEW.")
    return lenses.Fisheye(*lens, fisheye_coefficients(k, coefficients[1]))


def _model(keys: _Keys, count: int, asked: str | None, name: str) -> str:
    """The file's own statement overrides the option, which may be meant for the other camera's file."""
    flag, stated = _find(keys, ("fisheyemodel",)), _find(keys, ("distortionmodel",))
    written = re.sub("[- ]", "_", str(stated[0]).strip().lower()) if stated else ""
    model = MODELS[bool(number(*flag))] if flag else _MODEL_NAMES.get(written)
    if written and not model:
        if asked:
            return asked
        raise InputError(
            f"The distortion_model {written!r:.40} is unknown. Give plumb_bob, rational_polynomial or "
            "equidistant, or say which it is with --calibration-model."
        )
    if count != 4:
        return model or "pinhole"
    if chosen := model or asked:
        return chosen
    raise InputError(
        f"{name} has four coefficients, which may be a pinhole's or a fisheye's. Say which with "
        "--calibration-model pinhole or fisheye, or add fisheye_model: 0 or 1 to the file."
    )
