"""OpenCV's semi-global matching with 8 paths, and its DIS optical flow, on the same rectification as ours."""

from collections.abc import Callable

import cv2
import numpy as np

from stereoviz.depth.rectify import Grid, rectify
from stereoviz.geometry.epipolar import along_circle
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair


def sgbm_disparity(left: Array, right: Array, disparities: int) -> Array:
    """For rectified grey images, in pixels. Holes are filled from the farther of their two sides."""
    matcher = cv2.StereoSGBM.create(0, disparities, 5, P1=200, P2=800, mode=cv2.STEREO_SGBM_MODE_HH)
    # Without a margin, the first columns would get no result.
    padded = (np.pad(image, ((0, 0), (disparities, 0)), "edge") for image in (left, right))
    found = matcher.compute(*padded)[:, disparities:] / 16
    sides = []
    for way in (1, -1):
        values = found[:, ::way]
        last_found = np.maximum.accumulate(np.where(values >= 0, np.arange(values.shape[1]), 0), axis=1)
        sides.append(np.take_along_axis(np.where(values >= 0, values, np.inf), last_found, axis=1)[:, ::way])
    return np.nan_to_num(np.minimum(*sides), posinf=0)


def dis_disparity(left: Array, right: Array) -> Array:
    """The medium preset, at full resolution."""
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    matcher.setFinestScale(0)
    return np.maximum(-matcher.calc(left, right, None)[..., 0], 0)


def rectified_grey(pair: StereoPair, rows: int = 512) -> tuple[Array, Array, Grid]:
    """Of two whole panoramas."""
    left, right = rectify(pair, rows, 1)
    # Our left view's columns run against the direction that OpenCV expects.
    first, second = (
        np.ascontiguousarray(np.rint(grey).clip(0, 255), np.uint8)
        for grey in (left.channels[0, :, ::-1], right.channels[0])
    )
    return first, second, left.grid


def partners_by(disparity_of: Callable[[Array, Array], Array], pair: StereoPair, left_rays: Array) -> Array:
    """The right ray for each left one."""
    left, right, grid = rectified_grey(pair)
    disparity = disparity_of(left, right)[:, ::-1]
    return along_circle(pair.known_pose, left_rays, disparity[grid.locate(left_rays)] * grid.pitch)
