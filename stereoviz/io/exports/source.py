"""The input of every export. Correspondences and tracks are both 3D points with observations in views."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.pose import DepthUnit, Pose
from stereoviz.io.images.orientation import Reoriented, upright_from_stored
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
