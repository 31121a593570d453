"""OpenCV's FileStorage, under the key names of its samples and of ROS."""

from functools import partial
from typing import Any

import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.rig import Entry, Hints, Rig
from stereoviz.io.calibration.values import (
    camera_matrix,
    distortion,
    number,
    numbers,
    pose_of_vector,
    size_of,
    whole,
)
from stereoviz.io.images.photograph import opened_image

MODELS = ("pinhole", "fisheye")

# Keys are compared without case or underscores.
_MATRIX = ("k", "m", "cameramatrix", "intrinsicmatrix", "mtx")
_DISTORTION = ("d", "distortioncoefficients", "distcoeffs", "distcoeff", "distortion", "dist")
_ENDINGS = (("1", "2"), ("0", "1"), ("left", "right"), ("l", "r"))
_STATED = {"equidistant": "fisheye", "fisheye": "fisheye", "plumb_bob": "pinhole", "radtan": "pinhole"}
# With no size stated, a principal point further than this share from the middle betrays a resized image.
_OFF_CENTRE = 0.2
_MAX_SKEW_PIXELS = 0.1

_Keys = dict[str, tuple[str, Any]]


def parse_storage(fields: dict[str, Any]) -> Rig | None:
    """None if there is neither a camera matrix nor a pose."""
    keys: _Keys = {name.replace("_", ""): (name, value) for name, value in fields.items()}
    two = next((both for both in _ENDINGS if all(_matrix(keys, ending) for ending in both)), None)
    one = next((ending for ending in ("", "1", "0", "left", "l") if _matrix(keys, ending)), None)
    if two is None and one is not None:
        if one:
            raise InputError(
                "It has the left camera's matrix, but not the right one's. Check that it is whole."
            )
        # Beside a single camera, rvec, tvec and extrinsic_parameters place the calibration board.
        placed = partial(_pose, keys) if {"r", "t"} <= keys.keys() else None
        entry = Entry("cam0", partial(_camera, keys, ""))
        return Rig((entry,), scaleless=True, sizeless=_size(keys, "") is None, shared_lens_pose=placed)
    pose = _pose(keys)
    if two is None and pose is None:
        return None
    left, right = (partial(_camera, keys, ending) for ending in two) if two else (None, None)
    origin = pose and Pose(np.eye(3), [0, 0, 0], "metres")
    entries = (Entry("cam0", left, origin), Entry("cam1", right, pose))
    return Rig(entries, scaleless=True, sizeless=bool(two and _size(keys, two[0]) is None))


def _find(keys: _Keys, stems: tuple[str, ...], ending: str = "") -> tuple[Any, str] | None:
    """A value and its name, as `numbers` takes them."""
    names = (name for stem in stems for name in (stem + ending, ending + stem))
    return next((keys[name][::-1] for name in names if name in keys), None)


def _matrix(keys: _Keys, ending: str) -> tuple[Any, str] | None:
    found = _find(keys, _MATRIX, ending)
    # A lone number under k1 is a distortion coefficient.
    return found if found and not (isinstance(found[0], str) and len(found[0].split()) < 2) else None


def _pose(keys: _Keys) -> Pose | None:
    rotation, shift = _find(keys, ("r", "rvec", "om")), _find(keys, ("t", "tvec"))
    if rotation and shift:
        turn, t = numbers(*rotation, [9, 3]), numbers(*shift, [3])
        return pose_of_vector(turn, t) if len(turn) == 3 else Pose(np.reshape(turn, (3, 3)), t, "metres")
    if rotation or shift:
        raise InputError(f"The field {'T' if rotation else 'R'} is missing. Give both R and T, or neither.")
    if both := _find(keys, ("extrinsicparameters",)):
        six = numbers(*both, [6])
        return pose_of_vector(six[:3], six[3:])
    return None


def _size(keys: _Keys, ending: str) -> tuple[int, int] | None:
    for end in (ending, ""):
        width, height = (_find(keys, (f"image{side}", side), end) for side in ("width", "height"))
        if width and height:
            return whole(*width), whole(*height)
        if both := _find(keys, ("imagesize", "resolution", "cameraresolution", "size", "dim"), end):
            return size_of(*both)
    return None


def _camera(keys: _Keys, ending: str, hints: Hints) -> Camera:
    matrix, coefficients = _matrix(keys, ending), _find(keys, _DISTORTION, ending)
    assert matrix is not None
    fx, fy, cx, cy, skew = camera_matrix(*matrix)
    if coefficients is None:
        raise InputError(f"{matrix[1]} has no distortion coefficients. Add D{ending}; five zeros mean none.")
    k = distortion(*coefficients, [4, 5, 8, 12, 14])
    if any(k[8:]):
        raise InputError(
            f"{coefficients[1]} has unsupported thin-prism or tilt terms. Calibrate without them."
        )
    lens = (*(_size(keys, ending) or _size_of_image(hints, cx, cy)), fx, fy, cx, cy)
    if xi := _find(keys, ("xi",), ending) or _find(keys, ("xi",)):
        return lenses.Unified(*lens, numbers(*xi, [1])[0], k[:8], skew)
    if _model(keys, len(k), hints.model, coefficients[1]) == "pinhole":
        return lenses.Unified(*lens, 0.0, k[:8], skew) if skew else lenses.Pinhole(*lens, k[:8])
    if abs(skew) * lens[1] / 2 > _MAX_SKEW_PIXELS * fy:
        raise InputError(f"The fisheye's {matrix[1]} has skew. Calibrate with CALIB_FIX_SKEW.")
    return lenses.Fisheye(*lens, k[:4])


def _model(keys: _Keys, count: int, asked: str | None, name: str) -> str:
    """What the file states comes first, as the other camera of the pair may be the one that needs telling."""
    flag, stated = _find(keys, ("fisheyemodel",)), _find(keys, ("distortionmodel",))
    model = MODELS[bool(number(*flag))] if flag else stated and _STATED.get(str(stated[0]).lower())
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


def _size_of_image(hints: Hints, cx: float, cy: float) -> tuple[int, int]:
    with opened_image(hints.image) as image:
        width, height = image.size
    if max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > _OFF_CENTRE:
        raise InputError(
            f"It gives no image size, and its centre ({cx:.0f}, {cy:.0f}) is far from that of {hints.image}, "
            f"which is {width}×{height}. Add the image_width and image_height that were calibrated."
        )
    return width, height
