"""A view is one photograph on the sphere; a stereo pair is two, with what is known of their pose."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.pose import Pose
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage

PANORAMA_ROWS = 512
ROWS_RANGE = (64, 4096)


@dataclass(frozen=True, eq=False)
class View:
    """`camera` maps rays to the pixels of the file at `path`.

    `ranges`, where the truth is known, is an equirectangular image of the distance in metres along
    each ray, zero where there is none. `share` is how much of the sphere the camera sees, masks aside.
    `upright` turns the axes in which the photograph looks upright into the camera's, where they differ.
    `enu_from_camera` takes rays to east, north and up, where the file tells the camera's heading.
    `warnings` were raised while the file was read for a data set, and are yet to be told.
    """

    image: SphereImage
    camera: Camera
    path: Path | None = None
    ranges: Array | None = None
    share: float = 1.0
    upright: Array | None = None
    enu_from_camera: Array | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def from_panorama(cls, colour: Array, ranges: Array | None = None) -> "View":
        return cls(SphereImage(colour), Equirectangular(colour.shape[1], colour.shape[0]), None, ranges)


@dataclass(frozen=True, eq=False)
class StereoPair:
    """Two views. `pose` is the one to work with, if any; `true_pose` goes with the views' `ranges`.

    `baseline`, in metres, is the length that the user wants an estimated t to have.
    """

    left: View
    right: View
    pose: Pose | None = None
    true_pose: Pose | None = None
    baseline: float | None = None

    @property
    def names(self) -> str:
        """Both files' names, for messages."""
        if self.left.path is None or self.right.path is None:
            return "the two images"
        return f"{self.left.path} and {self.right.path}"

    @property
    def default_rows(self) -> int:
        """The working height that gives the narrower view a panorama's pixels, if both are that sharp."""
        share = max(min(self.left.share, self.right.share), 1e-6)
        rows = min(PANORAMA_ROWS / np.sqrt(share), self.left.image.rows, self.right.image.rows)
        return int(np.clip(64 * round(rows / 64), PANORAMA_ROWS, ROWS_RANGE[1]))

    @property
    def known_pose(self) -> Pose:
        """The pose, for the steps that come after one has been given or estimated."""
        assert self.pose is not None, "estimate the pose first"
        return self.pose

    def with_pose(self, pose: Pose | None) -> "StereoPair":
        return replace(self, pose=pose)

    def swapped(self) -> "StereoPair":
        pose, true_pose = (
            None if known is None else known.inverse() for known in (self.pose, self.true_pose)
        )
        return StereoPair(self.right, self.left, pose, true_pose, self.baseline)
