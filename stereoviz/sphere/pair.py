"""A view is one photograph on the sphere; an image pair is two, with what is known of their pose."""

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
    """One photograph, mapped to the sphere.

    Attributes
    ----------
    image : record
        ``image.colour`` is an equirectangular RGB image, uint8 of shape (rows, 2·rows, 3).
        ``image.valid`` is None, or an equirectangular mask that is False where the image is ignored.
    camera : Camera
        Maps between rays and the pixels of the original image.
    path : Path or None
        The image file; None for an array.
    ranges : ndarray or None
        Ground truth, if known: an equirectangular image of the distance in metres along each ray.
    share : float
        The fraction of the sphere that the camera sees, without regard to masks.
    upright : ndarray, shape (3, 3), or None
        The rotation from the axes in which the photograph looks upright to the camera's, if they differ.
    warnings : tuple of str
        What looked wrong when a data set read the file.

    Examples
    --------
    >>> sv.open_pair("left.jpg", "right.jpg").left.image.colour.shape
    (128, 256, 3)
    """

    image: SphereImage
    camera: Camera
    path: Path | None = None
    ranges: Array | None = None
    share: float = 1.0
    upright: Array | None = None
    warnings: tuple[str, ...] = ()

    @property
    def down(self) -> Array:
        """The ray that points down in the upright photograph."""
        return np.array([0.0, 1.0, 0.0]) if self.upright is None else self.upright[:, 1]

    @classmethod
    def from_panorama(cls, colour: Array, ranges: Array | None = None) -> "View":
        return cls(SphereImage(colour), Equirectangular(colour.shape[1], colour.shape[0]), None, ranges)


@dataclass(frozen=True, eq=False)
class StereoPair:
    """An image pair: two views, and what is known of their relative pose.

    Attributes
    ----------
    left, right : View
    pose : Pose or None
        ``right_from_left``. Functions that need a pose estimate a missing one.
    true_pose : Pose or None
        The ground-truth pose that belongs to ``left.ranges``.
    baseline : float or None
        The length in metres that an estimated translation is given.
    auto_mask : bool
        Whether the sky and the rig are detected, and kept out of the pose, the correspondences and finite
        depths. `auto_mask` shows what is found.

    Examples
    --------
    >>> pair = sv.open_pair("left.jpg", "right.jpg")
    >>> pair.with_pose(sv.Pose(np.eye(3), [-0.1, 0, 0])).swapped().pose.t.tolist()
    [0.1, 0.0, 0.0]
    """

    left: View
    right: View
    pose: Pose | None = None
    true_pose: Pose | None = None
    baseline: float | None = None
    auto_mask: bool = True

    @property
    def names(self) -> str:
        """Both files' names, for messages."""
        if self.left.path is None or self.right.path is None:
            return "the two images"
        return f"{self.left.path} and {self.right.path}"

    @property
    def default_rows(self) -> int:
        """The resolution that gives the narrower view a panorama's pixels, if both are that sharp."""
        share = max(min(self.left.share, self.right.share), 1e-6)
        rows = min(PANORAMA_ROWS / np.sqrt(share), self.left.image.rows, self.right.image.rows)
        return int(np.clip(64 * round(rows / 64), PANORAMA_ROWS, ROWS_RANGE[1]))

    @property
    def known_pose(self) -> Pose:
        """The pose, for the steps that come after one has been given or estimated."""
        assert self.pose is not None, "estimate the pose first"
        return self.pose

    def with_pose(self, pose: Pose | None) -> "StereoPair":
        """The same views with another pose, or with none."""
        return replace(self, pose=pose)

    def swapped(self) -> "StereoPair":
        """The image pair with left and right exchanged, and its pose inverted."""
        pose, true_pose = (
            None if known is None else known.inverse() for known in (self.pose, self.true_pose)
        )
        return replace(self, left=self.right, right=self.left, pose=pose, true_pose=true_pose)
