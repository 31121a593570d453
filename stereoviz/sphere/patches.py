"""Whitened patches, and pairs of them with their geometry: what the pursuit works on."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import dot
from stereoviz.records import Array, Rows
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import MARGIN, whiten

PATCH_SIZE = 12
# The standard deviation of grey below which a patch is flat: whitening would only blow up its noise.
FLAT_BELOW = 1.5 / 255


@dataclass(frozen=True, eq=False)
class PatchPairs(Rows):
    """n pairs of whitened patches, with their geometry. It indexes by patch pair.

    Attributes
    ----------
    left, right : ndarray of float32, shape (n, size²)
        The pixels, row by row, with mean 0 and variance 0.1.
    left_frames, right_frames : ndarray, shape (n, 3, 3)
        The columns are a patch's x axis, y axis and centre ray, in its camera's frame.
    essential, rotation : ndarray, shape (n, 3, 3)
        E and R between the two patch frames.
    source : ndarray of int, shape (n,)
        The number of the image pair that each was cut from.
    pitch : float
        The angle between pixels, in radians.
    size : int
        The pixels along a side.

    Examples
    --------
    >>> patches = sv.sample_patches(sv.open_pair("left.jpg", "right.jpg", "pose.json"), count=10)
    >>> patches[:4].left.reshape(-1, patches.size, patches.size).shape
    (4, 12, 12)
    """

    left: Array
    right: Array
    left_frames: Array
    right_frames: Array
    essential: Array
    rotation: Array
    source: Array
    pitch: float

    @classmethod
    def posed(
        cls, left: Array, right: Array, left_frames: Array, right_frames: Array, pose: Pose, pitch: float
    ) -> "PatchPairs":
        into_right = np.swapaxes(right_frames, -1, -2)
        essential, rotation = into_right @ pose.essential @ left_frames, into_right @ pose.R @ left_frames
        return cls(
            left, right, left_frames, right_frames, essential, rotation, np.zeros(len(left), int), pitch
        )

    @property
    def size(self) -> int:
        return round(self.left.shape[1] ** 0.5)


def contrast(windows: Array) -> Array:
    """Each row's standard deviation; NaN if any of it is masked."""
    centred = windows - windows.mean(axis=-1, keepdims=True)
    return np.sqrt(dot(centred, centred) / windows.shape[-1])


def cut_patches(
    pair: StereoPair, left_frames: Array, right_frames: Array, pitch: float, size: int = PATCH_SIZE
) -> tuple[PatchPairs, Array]:
    """The whitened patches at the frames where neither is flat or masked, and which frames those are."""
    rows = round(np.pi / pitch)
    left = sample_windows(pair.left.image.level(rows), left_frames, size + 2 * MARGIN, pitch)
    right = sample_windows(pair.right.image.level(rows), right_frames, size + 2 * MARGIN, pitch)
    kept = (contrast(left) > FLAT_BELOW) & (contrast(right) > FLAT_BELOW)
    patches = PatchPairs.posed(
        whiten(left[kept]), whiten(right[kept]), left_frames[kept], right_frames[kept], pair.known_pose, pitch
    )
    return patches, kept
