"""Stereo cameras shift their two images sideways for viewing, so far points get negative disparities."""

from collections.abc import Sequence

import numpy as np

from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.layouts import Inset
from stereoviz.geometry.lenses import Pinhole
from stereoviz.geometry.pose import Pose
from stereoviz.io.images.arrays import ImageSource
from stereoviz.io.images.keypoints import MIN_MATCHES, matching_pixels
from stereoviz.io.images.optics import Optics
from stereoviz.io.images.orientation import Reoriented
from stereoviz.io.images.photograph import DecodedImage

# The smallest disparity that counts as negative, and the largest vertical offset of a match, as fractions of
# the image's width and height.
_CLEARLY_NEGATIVE = 0.004
_SAME_ROW = 0.01
# This fraction of the matches may be outliers beyond the farthest point.
_OUTLIER_FRACTION = 0.03
# The true shift is unknown. This parallax, in radians, still lets the farthest points be triangulated.
_FARTHEST_PARALLAX = np.radians(1)


def fitted_shift(images: Sequence[DecodedImage], camera: Camera, optics: Optics, pose: Pose | None) -> float:
    """What to add to the disparities of one file's two views, in pixels; 0 if none is clearly negative.

    `camera` is the left view's. A calibration holds any shift already.
    """
    camera = camera.upright if isinstance(camera, Reoriented) else camera
    camera = camera.part if isinstance(camera, Inset) else camera
    # A given rotation, as of cameras that converge, explains negative disparities by itself.
    parallel = pose is None or (np.allclose(pose.R, np.eye(3)) and pose.t[0] < 0)
    if optics.calibration or not parallel or not isinstance(camera, Pinhole):
        return 0.0
    left, right = (image.frame.half(optics.split, side) for side, image in enumerate(images))
    disparity, rise = np.subtract(*matching_pixels(left, right)).T
    if len(rise) < MIN_MATCHES:
        return 0.0
    level = disparity[np.abs(rise - np.median(rise)) < max(_SAME_ROW * left.height, 1)]
    if len(level) < max(MIN_MATCHES, len(disparity) / 2):
        return 0.0
    farthest = float(np.quantile(level, _OUTLIER_FRACTION, method="higher"))
    if farthest > -max(_CLEARLY_NEGATIVE * left.width, 1):
        return 0.0
    return float(camera.fx * _FARTHEST_PARALLAX - farthest)


def shift_warning(source: ImageSource, shift: float) -> str:
    return (
        f"{source} has negative disparities, as when a stereo camera shifts its two views. They were shifted "
        f"back by {shift:.0f} pixels, so depth is only relative: near and far are in order, but not to "
        "scale. Give a calibration for true depth. If the right view comes first, save each view as a file."
    )
