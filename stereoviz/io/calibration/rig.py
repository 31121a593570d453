"""The form that every calibration format is read into: named cameras, with any poses that the file gives."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.lenses import Pinhole
from stereoviz.geometry.pose import Pose
from stereoviz.records import Array

MAX_CAMERAS = 100_000
# The only frames that separate files share: EuRoC's body, and the rectified left camera of ROS.
BODY, RECTIFIED = "body", "rectified"
ORIGIN = Pose(np.eye(3), np.zeros(3), "metres")

# With no size stated, a principal point off centre by more than this fraction suggests a resized image.
_MAX_CENTRE_OFFSET = 0.2


@dataclass(frozen=True)
class CameraHints:
    """Supplies what a file may omit: the image size, and the lens model that four coefficients describe."""

    image: Path
    size: Callable[[], tuple[int, int]]
    model: str | None = None

    def size_around(self, cx: float, cy: float) -> tuple[int, int]:
        """The image's own size, if this can be its principal point."""
        width, height = self.size()
        if max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > _MAX_CENTRE_OFFSET:
            raise InputError(
                f"It gives no image size, and its centre ({cx:.0f}, {cy:.0f}) is far from that of "
                f"{self.image}, which is {width}×{height}. Add the image_width and image_height that were "
                "calibrated, or give the images at that size."
            )
        return width, height


@dataclass(frozen=True, eq=False)
class RigCamera:
    """One camera of a rig, or one photograph of a project. Only poses in one `frame` are comparable.

    The camera is built on demand, so that an unsupported lens does not block the pose or other cameras.
    """

    name: str
    camera: Callable[[CameraHints], Camera] | None
    camera_from_world: Pose | None = None
    frame: int | str = 0
    mask: str | None = None


@dataclass(frozen=True, eq=False)
class Rig:
    """The cameras of one file. In a `project`, such as COLMAP's, they are named after the image files.

    `shared_lens_pose` reads the `right_from_left` of a file that gives one lens for both cameras.
    `rectified` has the cameras of the rectified images, if the file describes those beside the raw ones.
    `folder` finds a camera's number in the name of its images' folder. `notices` follow the file's name.
    """

    entries: tuple[RigCamera, ...]
    project: bool = False
    unit_unknown: bool = False
    size_unknown: bool = False
    shared_lens_pose: Callable[[], Pose | None] | None = None
    rectified: "Rig | None" = None
    folder: re.Pattern[str] | None = None
    notices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.entries:
            raise InputError("There is no camera in it. Check that it is the right file.")

    def named(self, name: str) -> RigCamera:
        """A bare number stands for the camera whose name ends in it."""
        if self.project:
            namesakes = self._by_file_name.get(written_path(name).name.casefold(), [])
            exact = next((entry for entry in namesakes if entry.name == name), None)
            return exact or self.of_image(Path(written_path(name)))
        wanted = name.strip().casefold()
        for entry in self.entries:
            if entry.name.casefold() in (wanted, f"cam{wanted}"):
                return entry
        raise InputError(f"There is no camera {name!r:.60}. Choose among {self.listing}.")

    def of_image(self, image: Path) -> RigCamera:
        """The entry with the image's file name; among several, the one whose folders match best."""
        own_parts = image.absolute().parts[::-1]

        def agreement(entry: RigCamera) -> tuple[int, int]:
            both = list(zip(written_path(entry.name).parts[::-1], own_parts, strict=False))
            folded = [theirs.casefold() == own.casefold() for theirs, own in both]
            return (len(both) if all(folded) else 0), sum(theirs == own for theirs, own in both)

        found = sorted(self._by_file_name.get(image.name.casefold(), []), key=agreement, reverse=True)
        if not found:
            raise InputError(f"There is no image called {image.name}. Give one of {self.listing}.")
        if len(found) > 1 and agreement(found[0]) == agreement(found[1]):
            raise InputError(
                f"{image} could be {found[0].name} or {found[1].name}. Keep it in a folder of that name."
            )
        return found[0]

    def of_folder(self, image: Path) -> RigCamera | None:
        """The camera that the image's folder, or the one above it, is named after."""
        found = (self.folder and self.folder.fullmatch(name) for name in image.absolute().parts[-3:-1])
        names = [f"cam{each[1]}" for each in found if each]
        return next((entry for entry in self.entries if entry.name in names), None)

    @property
    def listing(self) -> str:
        return name_list([entry.name for entry in self.entries])

    @cached_property
    def _by_file_name(self) -> dict[str, list[RigCamera]]:
        index = defaultdict(list)
        for entry in self.entries:
            index[written_path(entry.name).name.casefold()].append(entry)
        return index


def ideal_pinhole(size: tuple[int, int] | None, intrinsics: tuple[float, ...], hints: CameraHints) -> Pinhole:
    fx, fy, cx, cy = intrinsics
    return Pinhole(*(size or hints.size_around(cx, cy)), fx, fy, cx, cy)


def rectified_pose(baseline: float, name: str) -> Pose:
    if baseline <= 0:
        raise InputError(f"{name} is not positive. Give the distance to the right camera, in metres.")
    return Pose(np.eye(3), [-baseline, 0, 0], "metres")


def before_rectifying(rectified_from_world: Pose, rectified_from_raw: Array) -> Pose:
    """The raw camera's pose."""
    undo = Pose(rectified_from_raw, np.zeros(3)).R.T
    return Pose(undo @ rectified_from_world.R, undo @ rectified_from_world.t, "metres")


def written_path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def name_list(names: list[str]) -> str:
    more = f" and {len(names) - 4:,} more" if len(names) > 4 else ""
    return ", ".join(f"{name:.80}" for name in names[:4]) + more


def require_camera_count(count: int) -> None:
    if count > MAX_CAMERAS:
        raise InputError(f"It claims over {MAX_CAMERAS:,} cameras or images, the limit. Split the project.")
