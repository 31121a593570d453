"""The SIFT script's matches and pose for an image pair, on the panoramas or on their cube faces."""

import cv2
import numpy as np

from benchmarks.baselines import sift_script
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.pose import Pose
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage, resize_mask
from stereoviz.sphere.pair import StereoPair

_ROWS = 512


def sift_matches(pair: StereoPair, *, cube: bool = False) -> tuple[Array, Array]:
    detect = sift_script.cube_features if cube else sift_script.panorama_features
    return sift_script.matches(*(detect(*_grey_and_mask(view.image)) for view in (pair.left, pair.right)))


def sift_pose(pair: StereoPair, seed: int = 0, *, cube: bool = False) -> Pose:
    left, right = sift_matches(pair, cube=cube)
    if len(left) < 8:
        raise NoAnswerError("SIFT found fewer than eight matches.")
    return Pose(*sift_script.relative_pose(left, right, seed)[:2])


def _grey_and_mask(image: SphereImage) -> tuple[Array, Array | None]:
    grey = cv2.cvtColor(image.colour, cv2.COLOR_RGB2GRAY)
    mask = None if image.valid is None else resize_mask(image.valid, _ROWS).astype(np.uint8)
    return cv2.resize(grey, (2 * _ROWS, _ROWS), interpolation=cv2.INTER_AREA), mask
