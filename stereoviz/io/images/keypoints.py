"""Matching pixels of two images from a stereo camera, found before either is mapped to the sphere."""

import cv2
import numpy as np

from stereoviz.io.images.frame import Frame
from stereoviz.records import Array

MIN_MATCHES = 20

_MAX_SIDE = 1024
_MAX_FEATURES = 2000
_CONTRAST_THRESHOLD = 0.02
_RATIO = 0.7


def matching_pixels(left: Frame, right: Frame) -> tuple[Array, Array]:
    """SIFT matches as two arrays (n, 2), in the pixels of each frame at its full size. Some are outliers."""
    (left_pixels, ours), (right_pixels, theirs) = _features(left), _features(right)
    nearest = cv2.BFMatcher().knnMatch(ours, theirs, k=2) if min(len(ours), len(theirs)) > 1 else ()
    clear = [best for best, second in nearest if best.distance < _RATIO * second.distance]
    return left_pixels[[each.queryIdx for each in clear]], right_pixels[[each.trainIdx for each in clear]]


def _features(frame: Frame) -> tuple[Array, Array]:
    grey = cv2.cvtColor(frame.colour, cv2.COLOR_RGB2GRAY)
    shrink = min(_MAX_SIDE / max(grey.shape), 1)
    size = [max(round(side * shrink), 1) for side in grey.shape[::-1]]
    detector = cv2.SIFT.create(_MAX_FEATURES, 3, _CONTRAST_THRESHOLD, 10, 1.6, True)
    points, descriptors = detector.detectAndCompute(
        cv2.resize(grey, size, interpolation=cv2.INTER_AREA), None
    )
    pixels = np.reshape([point.pt for point in points], (-1, 2))
    scale = np.divide((frame.width, frame.height), size)
    return (pixels + 0.5) * scale - 0.5, descriptors if points else np.empty((0, 128), np.float32)
