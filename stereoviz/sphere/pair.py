"""A view is one photograph on the sphere; a stereo pair is two, with what is known of their pose."""

from dataclasses import dataclass, replace
from pathlib import Path

from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.pose import Pose
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage


@dataclass(frozen=True, eq=False)
class View:
    """`camera` maps rays to the pixels of the file at `path`.

    `ranges`, where the truth is known, is an equirectangular image of the distance in metres along
    each ray, zero where there is none.
    """

    image: SphereImage
    camera: Camera
    path: Path | None = None
    ranges: Array | None = None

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
