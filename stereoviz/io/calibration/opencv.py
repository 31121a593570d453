"""OpenCV's FileStorage, under the key names of its samples and of ROS."""

from functools import partial
from typing import Any

import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.rig import CameraHints, Rig, RigCamera
from stereoviz.io.calibration.values import (
    camera_matrix,
    distortion,
    integer,
    number,
    numbers,
    pose_of_vector,
    size_of,
)
from stereoviz.io.images.photograph import opened_image

MODELS = ("pinhole", "fisheye")

# Keys are compared without case or underscores.
_MATRIX = ("k", "m", "cameramatrix", "intrinsicmatrix", "mtx")
_DISTORTION = ("d", "distortioncoefficients", "distcoeffs", "distcoeff", "distortion", "dist")
_SUFFIX_PAIRS = (("1", "2"), ("0", "1"), ("left", "right"), ("l", "r"))
_MODEL_NAMES = {"equidistant": "fisheye", "fisheye": "fisheye", "plumb_bob": "pinhole", "radtan": "pinhole"}
# With no size stated, a principal point off centre by more than this fraction suggests a resized image.
_MAX_CENTRE_OFFSET = 0.2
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
        return Rig(
            (entry,), unit_unknown=True, size_unknown=_size(keys, "") is None, shared_lens_pose=read_pose
        )
    pose = _pose(keys)
    if two is None and pose is None:
        return None
    left, right = (partial(_camera, keys, suffix) for suffix in two) if two else (None, None)
    origin = pose and Pose(np.eye(3), [0, 0, 0], "metres")
    entries = (RigCamera("cam0", left, origin), RigCamera("cam1", right, pose))
    return Rig(entries, unit_unknown=True, size_unknown=bool(two and _size(keys, two[0]) is None))


def _find(keys: _Keys, stems: tuple[str, ...], suffix: str = "") -> tuple[Any, str] | None:
    """A value and its name, as `numbers` takes them."""
    names = (name for stem in stems for name in (stem + suffix, suffix + stem))
    return next((keys[name][::-1] for name in names if name in keys), None)


def _matrix(keys: _Keys, suffix: str) -> tuple[Any, str] | None:
    found = _find(keys, _MATRIX, suffix)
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
    k = distortion(*coefficients, [4, 5, 8, 12, 14])
    if any(k[8:]):
        raise InputError(
            f"{coefficients[1]} has unsupported thin-prism or tilt terms. Calibrate without them."
        )
    lens = (*(_size(keys, suffix) or _size_of_image(hints, cx, cy)), fx, fy, cx, cy)
    if xi := _find(keys, ("xi",), suffix) or _find(keys, ("xi",)):
        return lenses.Unified(*lens, numbers(*xi, [1])[0], k[:8], skew)
    if _model(keys, len(k), hints.model, coefficients[1]) == "pinhole":
        return lenses.Unified(*lens, 0.0, k[:8], skew) if skew else lenses.Pinhole(*lens, k[:8])
    if abs(skew) * lens[1] / 2 > _MAX_SKEW_PIXELS * fy:
        raise InputError(f"The fisheye's {matrix[1]} has skew. Calibrate with CALIB_FIX_SKEW.")
    return lenses.Fisheye(*lens, k[:4])


def _model(keys: _Keys, count: int, asked: str | None, name: str) -> str:
    """The file's own statement overrides the option, which may be meant for the other camera's file."""
    flag, stated = _find(keys, ("fisheyemodel",)), _find(keys, ("distortionmodel",))
    model = MODELS[bool(number(*flag))] if flag else stated and _MODEL_NAMES.get(str(stated[0]).lower())
    if count > 4:
        if model == "fisheye":
            raise InputError(f"A fisheye has four coefficients, but {name} has {count}. Check the model.")
        return "pinhole"
    if chosen := model or asked:
        return chosen
    raise InputError(
        f"{name} has four coefficients, which may be a pinhole's or a fisheye's. Say which with "
        "--calibration-model pinhole or fisheye, or add fisheye_model: 0 or 1 to the file."
    )


def _size_of_image(hints: CameraHints, cx: float, cy: float) -> tuple[int, int]:
    with opened_image(hints.image) as image:
        width, height = image.size
    if max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > _MAX_CENTRE_OFFSET:
        raise InputError(
            f"It gives no image size, and its centre ({cx:.0f}, {cy:.0f}) is far from that of {hints.image}, "
            f"which is {width}×{height}. Add the image_width and image_height that were calibrated."
        )
    return width, height
