"""Tracks files: the views of a data set in one frame, and each scene point with its observations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from stereoviz import parallel
from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import DepthUnit, Pose
from stereoviz.geometry.rays import require_rays
from stereoviz.io.json_file import parse_json, write_json
from stereoviz.io.links import path_from, relative_path
from stereoviz.io.reading import naming, read_text
from stereoviz.io.results.cameras import camera_fields, camera_from_fields
from stereoviz.io.results.dataset import MAX_VIEWS
from stereoviz.io.results.pairs import Colour, ImageName, Triple
from stereoviz.records import Array
from stereoviz.tracks.tracks import Tracks, rows_by_view

MAX_BYTES = 2**30


@dataclass(frozen=True, eq=False)
class TrackedView:
    """A view of which no pair was matched has no camera, and one outside the common frame no pose."""

    image: Path
    camera: Camera | None
    camera_from_world: Pose | None


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """`pairs` names the pairs file of each (left, right) that was matched."""

    views: tuple[TrackedView, ...]
    pairs: dict[tuple[int, int], Path]
    tracks: Tracks
    unit: DepthUnit


class _Pose(BaseModel):
    R: Any
    t: Any


class _View(BaseModel):
    image: ImageName
    camera: Any
    pose: _Pose | None


class _Pair(BaseModel):
    views: tuple[int, int]
    file: str


class _Observation(TypedDict):
    view: Annotated[int, Field(ge=0, lt=MAX_VIEWS)]
    ray: Triple


class _Track(TypedDict):
    point: Triple
    colour: Colour
    observations: Annotated[list[_Observation], Field(min_length=2)]


class _TracksFile(BaseModel):
    format: str = "stereoviz-tracks"
    version: int = 1
    unit: DepthUnit
    views: list[_View]
    pairs: list[_Pair]
    tracks: list[_Track]


def write_tracks(path: Path, found: Reconstruction) -> None:
    views = [
        {
            "image": relative_path(view.image, path),
            "camera": view.camera and camera_fields(view.camera),
            "pose": (pose := view.camera_from_world) and {"R": pose.R, "t": pose.t},
        }
        for view in found.views
    ]
    pairs = [{"views": both, "file": relative_path(file, path)} for both, file in found.pairs.items()]
    head = {"format": "stereoviz-tracks", "version": 1, "unit": found.unit, "views": views, "pairs": pairs}
    write_json(path, {**head, "tracks": _records(found.tracks, pixels_of(found.tracks, found.views))})


def read_tracks(path: Path) -> Reconstruction:
    """The observations' pixels follow from their rays: see `pixels_of`."""
    text, folder = read_text(path, MAX_BYTES), path.resolve().parent
    with naming(path):
        content = parse_json(text, _TracksFile)
        views = tuple(
            TrackedView(
                path_from(folder, view.image),
                None if view.camera is None else camera_from_fields(view.camera),
                Pose(view.pose.R, view.pose.t, content.unit) if view.pose else None,
            )
            for view in content.views
        )
        seen = [observation for track in content.tracks for observation in track["observations"]]
        tracks = Tracks(
            np.array([track["point"] for track in content.tracks]).reshape(-1, 3),
            np.array([track["colour"] for track in content.tracks], np.uint8).reshape(-1, 3),
            np.array([len(track["observations"]) for track in content.tracks], int),
            np.array([observation["view"] for observation in seen], int),
            np.array([observation["ray"] for observation in seen]).reshape(-1, 3),
        )
        require_rays("A track", tracks.ray)
        for number in np.unique(tracks.view):
            if number >= len(views) or not (views[number].camera and views[number].camera_from_world):
                raise InputError(
                    f"A track is seen in view {number}, which has no camera or no pose. Match again."
                )
    pairs = {pair.views: path_from(folder, pair.file) for pair in content.pairs}
    return Reconstruction(views, pairs, tracks, content.unit)


def pixels_of(tracks: Tracks, views: Sequence[TrackedView]) -> Array:
    """Each observation's (u, v) in its view's own file."""
    pixels = np.empty((len(tracks.view), 2))
    for view, rows in zip(views, rows_by_view(tracks.view, len(views)), strict=True):
        if view.camera is not None:
            pixels[rows] = view.camera.pixel_from_ray(tracks.ray[rows])
    return pixels


def _records(tracks: Tracks, pixels: Array) -> Iterator[dict[str, Any]]:
    starts = np.concatenate([[0], np.cumsum(tracks.length)])
    for part in parallel.chunks(len(tracks), 4096):
        rows = slice(starts[part.start], starts[part.stop])
        columns = (tracks.view[rows], tracks.ray[rows].round(7), pixels[rows].round(3))
        seen = zip(*(column.tolist() for column in columns), strict=True)
        heads = (tracks.point[part].round(7), tracks.colour[part], tracks.length[part])
        for point, colour, length in zip(*(column.tolist() for column in heads), strict=True):
            observations = [
                dict(zip(("view", "ray", "pixel"), next(seen), strict=True)) for _ in range(length)
            ]
            yield {"point": point, "colour": colour, "observations": observations}
