"""Whether two images are raw or rectified, for a calibration that describes both."""

from collections.abc import Sequence

import numpy as np

from stereoviz.geometry.matches import match_errors
from stereoviz.geometry.rays import angle_between
from stereoviz.io.calibration.read import Calibration
from stereoviz.io.images.frame import Frame
from stereoviz.io.images.keypoints import MIN_MATCHES, matching_pixels
from stereoviz.records import Array

# One description fits clearly better if its median epipolar error is under this fraction of the other's.
_CLEARLY_LESS = 0.7
# Epipolar errors below this many pixels are the keypoints' own noise.
_NOISE = 0.02


def fit_rectified(raw: Calibration, rectified: Calibration, frames: Sequence[Frame]) -> bool | None:
    """Whether the images fit the rectified cameras better than the raw ones; None if they do not tell."""
    if raw.pose is None or rectified.pose is None:
        return None
    pixels = matching_pixels(*frames)
    if len(pixels[0]) < MIN_MATCHES:
        return None
    raw_error, rectified_error = (_NOISE + _median_error(each, frames, pixels) for each in (raw, rectified))
    if min(raw_error, rectified_error) >= _CLEARLY_LESS * max(raw_error, rectified_error):
        return None
    return rectified_error < raw_error


def _median_error(calibration: Calibration, frames: Sequence[Frame], pixels: Sequence[Array]) -> float:
    """In the images' own pixels, so that neither focal length is favoured."""
    assert calibration.pose is not None
    rays = []
    for camera, frame, own in zip((calibration.left, calibration.right), frames, pixels, strict=True):
        scale = np.divide((camera.width, camera.height), (frame.width, frame.height))
        rays.append(camera.ray_from_pixel((own + 0.5) * scale - 0.5))
    pitch = angle_between(rays[1], calibration.right.ray_from_pixel(np.add(own, (0.5, 1.5)) * scale - 0.5))
    errors = match_errors(calibration.pose, *rays) / pitch
    return float(np.median(np.nan_to_num(errors, nan=1e6)))
