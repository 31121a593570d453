"""The dense baseline: OpenCV's semi-global matching with 8 paths, on the same rectification as ours."""

import cv2
import numpy as np

from stereoviz.depth.rectify import rectify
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


def sgbm_partners(pair: StereoPair, left_rays: Array, disparities: int, rows: int = 512) -> Array:
    """The right ray for each left one, for two whole panoramas."""
    left, right = rectify(pair, rows, 1)
    # Our left view's columns run against the direction that OpenCV expects.
    images = (
        np.rint(grey).clip(0, 255).astype(np.uint8) for grey in (left.channels[0, :, ::-1], right.channels[0])
    )
    disparity = sgbm_disparity(*images, disparities)[:, ::-1]
    return along_circle(pair.known_pose, left_rays, disparity[left.grid.locate(left_rays)] * left.grid.pitch)
