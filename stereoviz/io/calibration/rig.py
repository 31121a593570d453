"""The form that every calibration format is read into: named cameras, with any poses that the file gives."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose

MAX_CAMERAS = 100_000
# EuRoC's body frame, the only one that separate files share.
BODY = "body"


@dataclass(frozen=True)
class CameraHints:
    """Supplies what a file may omit: the image size, and the lens model that four coefficients describe."""

    image: Path
    model: str | None = None


@dataclass(frozen=True, eq=False)
class RigCamera:
    """One camera of a rig, or one photograph of a project. Only poses in one `frame` are comparable.

    The camera is built on demand, so that an unsupported lens does not block the pose or other cameras.
    """

    name: str
    camera: Callable[[CameraHints], Camera] | None
    camera_from_world: Pose | None = None
    frame: int | str = 0


@dataclass(frozen=True, eq=False)
class Rig:
    """The cameras of one file. In a COLMAP or OpenSfM `project`, they are named after the image files.

    `shared_lens_pose` reads the `right_from_left` of a file that gives one lens for both cameras.
    """

    entries: tuple[RigCamera, ...]
    project: bool = False
    unit_unknown: bool = False
    size_unknown: bool = False
    shared_lens_pose: Callable[[], Pose | None] | None = None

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

    @property
    def listing(self) -> str:
        return name_list([entry.name for entry in self.entries])

    @cached_property
    def _by_file_name(self) -> dict[str, list[RigCamera]]:
        index = defaultdict(list)
        for entry in self.entries:
            index[written_path(entry.name).name.casefold()].append(entry)
        return index


def written_path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def name_list(names: list[str]) -> str:
    more = f" and {len(names) - 4:,} more" if len(names) > 4 else ""
    return ", ".join(f"{name:.80}" for name in names[:4]) + more


def require_camera_count(count: int) -> None:
    if count > MAX_CAMERAS:
        raise InputError(f"It claims over {MAX_CAMERAS:,} cameras or images, the limit. Split the project.")
