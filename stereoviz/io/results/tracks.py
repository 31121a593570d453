"""Tracks files: the views of a data set in one frame, and each scene point with its observations."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os.path import isfile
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
from stereoviz.io.paths import path_from, relative_path
from stereoviz.io.reading import open_input, prefix_errors, read_text
from stereoviz.io.results.cameras import camera_fields, camera_from_fields
from stereoviz.io.results.cloud import read_cloud
from stereoviz.io.results.dataset import MAX_VIEWS
from stereoviz.io.results.pairs import Colour, ImageName, Triple
from stereoviz.records import Array
from stereoviz.sphere.dataset import ViewFiles
from stereoviz.tracks.cloud import DenseCloud
from stereoviz.tracks.tracks import Tracks, rows_by_view

TRACKS_NAME = "tracks.json"
MAX_BYTES = 2**30


@dataclass(frozen=True, eq=False)
class TrackedView:
    """One view of a `Reconstruction`: its image file, its camera model and its pose.

    Attributes
    ----------
    image : pathlib.Path
        The view's image file.
    camera : Camera or None
        Its camera model. ``camera.pixel_from_ray(rays)`` maps rays of shape (..., 3) in the camera's frame
        (x right, y down, z forward) to (u, v) of shape (..., 2) in the original image file, where (0, 0) is
        the centre of the top-left pixel. ``camera.ray_from_pixel`` is the inverse. None if no image pair with
        this view was matched.
    camera_from_world : Pose or None
        X_camera = R X_world + t, with t in the reconstruction's `unit`. None if the view could not be
        registered in the common frame.
    files : record or None
        The paths of its ``image``, and of any ``mask`` and ``calibration``, where those are known.

    Examples
    --------
    Project the first track's point into a view that observes it.

    >>> reconstruction = sv.match_dataset(sv.open_dataset("room"), rows=96)
    >>> tracks = reconstruction.tracks
    >>> view = reconstruction.views[tracks.view[0]]
    >>> point = view.camera_from_world.R @ tracks.point[0] + view.camera_from_world.t
    >>> bool(np.allclose(point / np.linalg.norm(point), tracks.ray[0], atol=0.03))
    True
    >>> view.camera.pixel_from_ray(point).shape
    (2,)
    """

    image: Path
    camera: Camera | None
    camera_from_world: Pose | None
    files: ViewFiles | None = None


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """The result of `match_dataset`: the views of a data set in one world frame, and the tracks through them.

    Attributes
    ----------
    views : tuple of TrackedView
        Every view of the data set, in its order.
    pairs : dict of (int, int) to pathlib.Path
        The pairs file of each matched image pair, by the indices of its left and right views. Empty if
        no files were written.
    tracks : Tracks
        n scene points with m observations in all. ``point``, shape (n, 3), is in the world frame and in
        `unit`. ``colour``, shape (n, 3), is RGB from 0 to 255. ``length``, shape (n,), counts each track's
        observations. The observations are listed track by track: ``track`` and ``view``, shape (m,), are
        their indices, and ``ray``, shape (m, 3), holds unit vectors in the observing camera's frame
        (x right, y down, z forward).
    unit : {"metres", "baselines"}
        The unit of points and translations. If the poses were estimated, it is the baseline of the first
        registered image pair, and the world frame is that pair's left camera.
    dense : DenseCloud or None
        The fused depth maps, in the same frame and unit, if they were asked for.

    Examples
    --------
    >>> reconstruction = sv.match_dataset(sv.open_dataset("room"), rows=96)
    >>> len(reconstruction.views), reconstruction.unit
    (3, 'metres')
    >>> tracks = reconstruction.tracks
    >>> in_all_views = tracks.point[tracks.length == 3]
    >>> in_all_views.shape[1]
    3
    >>> int(tracks.length.sum()) == len(tracks.ray)
    True
    """

    views: tuple[TrackedView, ...]
    pairs: dict[tuple[int, int], Path]
    tracks: Tracks
    unit: DepthUnit
    dense: DenseCloud | None = None


class _PoseEntry(BaseModel):
    R: Any
    t: Any


class _TrackedViewEntry(BaseModel):
    image: ImageName
    camera: Any
    pose: _PoseEntry | None
    mask: ImageName | None = None
    calibration: ImageName | None = None
    calibration_camera: str | None = None


class _ImagePairEntry(BaseModel):
    views: tuple[int, int]
    file: str


class _ObservationEntry(TypedDict):
    view: Annotated[int, Field(ge=0, lt=MAX_VIEWS)]
    ray: Triple


class _TrackEntry(TypedDict):
    point: Triple
    colour: Colour
    observations: Annotated[list[_ObservationEntry], Field(min_length=2)]


class _TracksFile(BaseModel):
    format: str = "stereoviz-tracks"
    version: int = 1
    unit: DepthUnit
    dense: str | None = None
    views: list[_TrackedViewEntry]
    pairs: list[_ImagePairEntry]
    tracks: list[_TrackEntry]


def write_tracks(path: Path, reconstruction: Reconstruction, dense_file: Path | None = None) -> None:
    """`dense_file` is where the caller writes the dense cloud."""
    views = [
        {
            "image": relative_path(view.image, path),
            "camera": view.camera and camera_fields(view.camera),
            "pose": (pose := view.camera_from_world) and {"R": pose.R, "t": pose.t},
            **_file_fields(view.files, path),
        }
        for view in reconstruction.views
    ]
    pairs = [
        {"views": numbers, "file": relative_path(file, path)}
        for numbers, file in reconstruction.pairs.items()
    ]
    head = {
        "format": "stereoviz-tracks",
        "version": 1,
        "unit": reconstruction.unit,
        **({"dense": relative_path(dense_file, path)} if dense_file else {}),
        "views": views,
        "pairs": pairs,
    }
    write_json(
        path,
        {
            **head,
            "tracks": _records(reconstruction.tracks, pixels_of(reconstruction.tracks, reconstruction.views)),
        },
    )


def _file_fields(files: ViewFiles | None, path: Path) -> dict[str, str]:
    if files is None:
        return {}
    paths = {"mask": files.mask, "calibration": files.calibration}
    fields = {name: relative_path(file, path) for name, file in paths.items() if file}
    return fields | ({"calibration_camera": files.camera} if files.camera else {})


def is_tracks_file(path: Path) -> bool:
    with suppress(InputError), open_input(path) as file:
        return b'"stereoviz-tracks"' in file.read(256)
    return False


def read_tracks(path: Path, *, dense: bool = False) -> Reconstruction:
    """With `dense`, also the cloud that the file names, if it is still there. For pixels, see `pixels_of`."""
    text, folder = read_text(path, MAX_BYTES), path.resolve().parent
    with prefix_errors(path):
        content = parse_json(text, _TracksFile)
        views = tuple(
            TrackedView(
                path_from(folder, view.image),
                None if view.camera is None else camera_from_fields(view.camera),
                Pose(view.pose.R, view.pose.t, content.unit) if view.pose else None,
                _view_files(view, folder),
            )
            for view in content.views
        )
        all_observations = [observation for track in content.tracks for observation in track["observations"]]
        tracks = Tracks(
            np.array([track["point"] for track in content.tracks]).reshape(-1, 3),
            np.array([track["colour"] for track in content.tracks], np.uint8).reshape(-1, 3),
            np.array([len(track["observations"]) for track in content.tracks], int),
            np.array([observation["view"] for observation in all_observations], int),
            np.array([observation["ray"] for observation in all_observations]).reshape(-1, 3),
        )
        require_rays("A track", tracks.ray)
        for number in np.unique(tracks.view):
            if number >= len(views) or not (views[number].camera and views[number].camera_from_world):
                raise InputError(
                    f"A track is seen in view {number}, which has no camera or no pose. Match again."
                )
        if any(not 0 <= view < len(views) for pair in content.pairs for view in pair.views):
            raise InputError("An image pair has a view that is not listed. Match again.")
    pairs = {pair.views: path_from(folder, pair.file) for pair in content.pairs}
    cloud_file = path_from(folder, content.dense) if dense and content.dense else None
    cloud = read_cloud(cloud_file) if cloud_file and isfile(cloud_file) else None  # noqa: PTH113
    return Reconstruction(views, pairs, tracks, content.unit, cloud)


def _view_files(view: _TrackedViewEntry, folder: Path) -> ViewFiles:
    mask, calibration = (path_from(folder, name) if name else None for name in (view.mask, view.calibration))
    return ViewFiles(path_from(folder, view.image), None, mask, calibration, view.calibration_camera)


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
        all_observations = zip(*(column.tolist() for column in columns), strict=True)
        per_track = (tracks.point[part].round(7), tracks.colour[part], tracks.length[part])
        for point, colour, length in zip(*(column.tolist() for column in per_track), strict=True):
            observations = [
                dict(zip(("view", "ray", "pixel"), next(all_observations), strict=True))
                for _ in range(length)
            ]
            yield {"point": point, "colour": colour, "observations": observations}
