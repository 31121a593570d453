"""The input of every export. Correspondences and tracks are both 3D points with observations in views."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL.ExifTags import Base

from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.layouts import CroppedPanorama
from stereoviz.geometry.lenses import Calibrated
from stereoviz.geometry.pose import DepthUnit, Pose
from stereoviz.io.images.orientation import SIDEWAYS, Reoriented, upright_from_stored
from stereoviz.io.images.photograph import opened_image
from stereoviz.io.reading import open_input
from stereoviz.io.results.pairs import StoredPairs, read_pairs
from stereoviz.io.results.tracks import Reconstruction, TrackedView, pixels_of, read_tracks
from stereoviz.records import Array
from stereoviz.tracks.tracks import Tracks

# The EXIF orientations that mirror the image.
_MIRRORED = (2, 4, 5, 7)


@dataclass(frozen=True, eq=False)
class ExportSource:
    """`tracks` holds only verified observations; a point is NaN where there is no depth.

    If the tracks came from a pairs file, `pairs` holds its rejected rows too. `name` is for messages.
    """

    name: str
    views: tuple[TrackedView, ...]
    tracks: Tracks
    unit: DepthUnit
    pairs: StoredPairs | None = None

    @classmethod
    def of_pairs(cls, name: str, stored: StoredPairs) -> "ExportSource":
        """The world is the left camera's frame. An image with no file is named after its side."""
        poses = (Pose(np.eye(3), np.zeros(3)), stored.pose)
        images = (image or Path(side) for image, side in zip(stored.images, ("left", "right"), strict=True))
        kept = stored[stored.verified]
        count, sides = len(kept), np.tile([0, 1], len(kept))
        tracks = Tracks(kept.point, kept.colour, np.full(count, 2), sides, kept.rays.reshape(-1, 3))
        views = tuple(map(TrackedView, images, stored.cameras, poses))
        return cls(name, views, tracks, stored.pose.unit, stored)

    @classmethod
    def of_tracks(cls, name: str, found: Reconstruction) -> "ExportSource":
        return cls(name, found.views, found.tracks, found.unit)

    @property
    def noun(self) -> str:
        return "tracks" if self.pairs is None else "verified correspondences"

    @property
    def rotation_only(self) -> bool:
        return self.pairs is not None and self.pairs.pose.rotation_only

    @property
    def has_files(self) -> bool:
        return self.pairs is None or all(self.pairs.images)

    @property
    def files(self) -> list[Path]:
        """The image files. An image that was an array has none."""
        images = self.pairs.images if self.pairs is not None else [view.image for view in self.views]
        return [image for image in images if image]

    def at_present_sizes(self) -> tuple["ExportSource", list[str]]:
        """With the cameras of any images that were resized since the match, and a warning about them."""
        files = set(self.files)
        views = tuple(_at_present_size(view) if view.image in files else view for view in self.views)
        resized = [view.image for view, old in zip(views, self.views, strict=True) if view is not old]
        if not resized:
            return self, []
        cameras: Any = tuple(view.camera for view in views)
        pairs = None if self.pairs is None else replace(self.pairs, cameras=cameras)
        others = f" and {len(resized) - 1:,} more" if len(resized) > 1 else ""
        return replace(self, views=views, pairs=pairs), [
            f"The size of {resized[0]}{others} has changed since the match, so pixel coordinates and cameras "
            "are scaled to the new size. After a crop or any other change, match again."
        ]

    @cached_property
    def pixels(self) -> Array:
        """Each observation's (u, v) in its view's original image file."""
        return pixels_of(self.tracks, self.views)

    def triangulated(self) -> tuple[Tracks, list[str]]:
        """The tracks that have a 3D point, and a note on the others."""
        if self.rotation_only:
            raise NoAnswerError(
                f"The cameras of {self.name} share one centre, so there are no 3D points. Export csv or pto."
            )
        triangulated = self.tracks.where(np.isfinite(self.tracks.point.sum(axis=1)))
        if not len(triangulated):
            raise NoAnswerError(f"There are no {self.noun} with a depth in {self.name}. Export csv instead.")
        far = len(self.tracks) - len(triangulated)
        return triangulated, [f"Left out {far:,} that are too far to measure."] if far else []


def _at_present_size(view: TrackedView) -> TrackedView:
    camera, size = view.camera, _stored_size(view.image)
    if camera is None or size is None or size == (camera.width, camera.height):
        return view
    width, height = size
    # Resizing rounds each side to a whole pixel.
    same_shape = abs(width * camera.height - height * camera.width) <= max(camera.width, camera.height)
    resized = _resized(camera, width, height) if same_shape else None
    if resized is None:
        raise InputError(
            f"{view.image} is now {width}×{height}, but was matched at {camera.width}×{camera.height}. "
            "Put the original back, or match again."
        )
    return replace(view, camera=resized)


def _stored_size(path: Path) -> tuple[int, int] | None:
    """None for a file that is absent or unreadable, since an export needs no pixels."""
    with suppress(InputError):
        if isfile(path):  # noqa: PTH113
            with opened_image(path) as image:
                # Pillow states a TIFF's upright size.
                rotated = image.format == "TIFF" and image.getexif().get(Base.Orientation) in SIDEWAYS
                return (image.height, image.width) if rotated else image.size
    return None


def _resized(camera: Camera, width: int, height: int) -> Camera | None:
    """None for an image of several parts, whose borders may now lie between pixels."""
    if isinstance(camera, Reoriented):
        sides = (height, width) if camera.orientation in SIDEWAYS else (width, height)
        upright = _resized(camera.upright, *sides)
        return upright and replace(camera, upright=upright)
    if isinstance(camera, Equirectangular | CroppedPanorama):
        return replace(camera, width=width, height=height)
    return camera.resized(width, height) if isinstance(camera, Calibrated) else None


def read_export_source(path: Path) -> ExportSource:
    """Read a pairs file or a tracks file, whichever its content shows it to be."""
    with open_input(path) as file:
        start = file.read(2**16)
    if re.search(rb'"stereoviz-tracks"|"views"\s*:', start, re.IGNORECASE):
        return ExportSource.of_tracks(str(path), read_tracks(path))
    return ExportSource.of_pairs(str(path), read_pairs(path))


def stored_axes(view: TrackedView, tool: str) -> Array:
    """The rotation from the axes of the stored pixels to those of the view's rays.

    Other tools ignore the EXIF orientation, so they are given the camera of the pixels as stored.
    """
    orientation = view.camera.orientation if isinstance(view.camera, Reoriented) else 1
    if orientation in _MIRRORED:
        raise InputError(f"{tool} cannot use {view.image}, which its EXIF tag mirrors. Save it upright.")
    return upright_from_stored(orientation)
