"""COLMAP models: cameras, poses, points and tracks.

Text is for people and scripts. COLMAP itself takes the binary files, whose names may hold spaces.
"""

import os
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.lenses import Calibrated
from stereoviz.geometry.pose import Pose
from stereoviz.io.atomic import staged_files
from stereoviz.io.calibration.formats.colmap import PARTS, SUFFIXES
from stereoviz.io.calibration.formats.colmap_cameras import MODELS, ColmapCamera
from stereoviz.io.exports.colmap_lens import MAX_FIT_PIXELS, exact_camera, fitted_camera, stored_camera
from stereoviz.io.exports.source import ExportSource, stored_axes
from stereoviz.io.outputs import would_replace
from stereoviz.io.reading import open_input
from stereoviz.io.results.tracks import TrackedView, pixels_of
from stereoviz.records import Array
from stereoviz.tracks.tracks import Tracks, rows_by_view

SIGNATURE = "# Written by stereoviz."
_HEADINGS = {
    "cameras": "CAMERA_ID MODEL WIDTH HEIGHT PARAMS[]",
    "images": "IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, then a line of (X Y POINT3D_ID)[]",
    "points3D": "POINT3D_ID X Y Z R G B ERROR (IMAGE_ID POINT2D_IDX)[]",
}
_MODEL_FILES = {f"{name}{suffix}" for name in PARTS for suffix in SUFFIXES}
_RECENT_MODELS = {"EQUIRECTANGULAR", "EUCM"}
# COLMAP's lenses project only points in front of the camera.
_MIN_RAY_Z = 1e-3

# An item of a model, as text and as bytes.
_Record: TypeAlias = tuple[str, bytes]


@dataclass(frozen=True, eq=False)
class _ModelImage:
    view: int
    name: str
    camera: Camera
    pose: Pose
    rows: Array


def write_colmap(folder: Path, source: ExportSource, overwrite: bool = False) -> list[str]:
    if not overwrite:
        require_replaceable(folder)
    triangulated, notes = source.triangulated()
    views, triangulated = _as_stored(source.views, triangulated)
    tracks = _in_front(triangulated, views)
    if not len(tracks):
        raise NoAnswerError(f"COLMAP's lenses see up to 90° off axis, and all of {source.name} is beyond.")
    if behind := len(triangulated) - len(tracks):
        notes.append(f"Left out {behind:,} that lie over 90° off axis, where COLMAP's lenses end.")
    root, images = _images(views, tracks)
    cameras = _cameras(images, tracks, notes)
    pixels, ids = pixels_of(tracks, views), {camera: number for number, camera in enumerate(cameras, 1)}
    keypoints = np.rec.fromarrays([*(pixels.T + 0.5), tracks.track + 1], formats="<f8,<f8,<u8")
    parts = {
        "cameras": (len(cameras), map(_camera_record, ids.values(), cameras.values())),
        "images": (len(images), (_image_record(each, ids[each.camera], keypoints) for each in images)),
        "points3D": (len(tracks), _point_records(tracks, images, pixels)),
    }
    # Another model's rigs and frames would contradict the new images.
    with staged_files(folder, replaces=lambda path: path.name in _MODEL_FILES) as staging:
        for name, (count, records) in parts.items():
            _write_part(staging / name, count, records)
    if needing := sorted({camera.model for camera in cameras.values()} & _RECENT_MODELS):
        notes.append(f"Its camera model {' and '.join(needing)} needs COLMAP 4.1 or later.")
    where = [f"The images' names start at {root}."] if source.has_files else []
    return [f"Wrote {len(images):,} images and {len(tracks):,} points to {folder}.", *notes, *where]


def require_replaceable(folder: Path) -> None:
    """Only an earlier export is replaced. COLMAP adds rigs and frames when it saves a model."""
    present = {name for name in PARTS for suffix in SUFFIXES if os.path.exists(folder / f"{name}{suffix}")}  # noqa: PTH110
    if not present:
        return
    if present <= _HEADINGS.keys() and (folder / "cameras.txt").is_file():
        with open_input(folder / "cameras.txt") as file:
            if file.read(len(SIGNATURE)) == SIGNATURE.encode():
                return
    raise would_replace(
        f"{folder} holds a model that stereoviz did not write", "Give a new or an empty folder"
    )


def _as_stored(views: tuple[TrackedView, ...], tracks: Tracks) -> tuple[tuple[TrackedView, ...], Tracks]:
    stored, rays = list(views), tracks.ray.copy()
    for number, rows in enumerate(rows_by_view(tracks.view, len(views))):
        view, axes = views[number], stored_axes(views[number], "COLMAP")
        if view.camera and (pose := view.camera_from_world):
            camera = stored_camera(view.camera)
            if camera is not view.camera:
                rotated = Pose(axes.T @ pose.R, axes.T @ pose.t, pose.unit)
                stored[number], rays[rows] = TrackedView(view.image, camera, rotated), rays[rows] @ axes
    return tuple(stored), replace(tracks, ray=rays)


def _in_front(tracks: Tracks, views: tuple[TrackedView, ...]) -> Tracks:
    is_panorama = np.array([isinstance(view.camera, Equirectangular) for view in views])
    visible = is_panorama[tracks.view] | (tracks.ray[:, 2] > _MIN_RAY_Z)
    visible &= np.isfinite(pixels_of(tracks, views)).all(axis=1)
    lengths = np.bincount(tracks.track[visible], minlength=len(tracks))
    return replace(tracks, length=lengths, view=tracks.view[visible], ray=tracks.ray[visible]).where(
        lengths > 1
    )


def _images(views: tuple[TrackedView, ...], tracks: Tracks) -> tuple[Path, list[_ModelImage]]:
    """Names start at the deepest folder that holds all the images."""
    paths = [view.image.parent.resolve() / view.image.name for view in views]
    if len({path.drive for path in paths}) > 1:
        raise InputError(
            "COLMAP needs the images under one folder, but they are on several drives. Move them."
        )
    root = Path(os.path.commonpath([path.parent for path in paths]))
    images = [
        _ModelImage(
            number, paths[number].relative_to(root).as_posix(), view.camera, view.camera_from_world, rows
        )
        for number, (view, rows) in enumerate(zip(views, rows_by_view(tracks.view, len(views)), strict=True))
        if view.camera and view.camera_from_world
    ]
    if len({image.name for image in images}) < len(images):
        raise InputError("COLMAP needs a file for each view, but two views share one. Export csv or ply.")
    return root, images


def _cameras(images: list[_ModelImage], tracks: Tracks, notes: list[str]) -> dict[Camera, ColmapCamera]:
    cameras: dict[Camera, ColmapCamera] = {}
    max_angle = float(np.arccos(np.clip(tracks.ray[:, 2].min(), _MIN_RAY_Z, 0.99)))
    fit_errors = []
    for image in images:
        if image.camera in cameras:
            continue
        found, error = exact_camera(image.camera), 0.0
        if found is None and isinstance(image.camera, Calibrated):
            found, error = fitted_camera(image.camera, max_angle)
            fit_errors.append(error)
        if found is None or not error <= MAX_FIT_PIXELS:
            why = (
                f": the best fit is {error:.1f} pixels off"
                if found
                else ", which is cropped, split, stored sideways, a cube map or a dual fisheye"
            )
            raise InputError(f"COLMAP has no camera model for {image.name}{why}. Export csv or ply.")
        cameras[image.camera] = found
    if fit_errors:
        notes.append(f"COLMAP lacks the lens model; a fitted fisheye is within {max(fit_errors):.2f} pixels.")
    return cameras


def _camera_record(number: int, camera: ColmapCamera) -> _Record:
    rest = (camera.width, camera.height, *camera.parameters)
    layout = f"<IiQQ{len(camera.parameters)}d"
    return _line(number, camera.model, *rest), struct.pack(layout, number, MODELS.index(camera.model), *rest)


def _image_record(image: _ModelImage, camera: int, keypoints: Array) -> _Record:
    from scipy.spatial.transform import Rotation

    quaternion = Rotation.from_matrix(image.pose.R.copy()).as_quat(canonical=True, scalar_first=True)
    head, own = (image.view + 1, *quaternion.tolist(), *image.pose.t.tolist(), camera), keypoints[image.rows]
    listed = " ".join(f"{x:.4f} {y:.4f} {point}" for x, y, point in own.tolist())
    one_line = re.sub(r"[\x00-\x1f\ud800-\udfff]", "?", image.name)
    packed = struct.pack("<I7dI", *head) + os.fsencode(image.name) + struct.pack("<xQ", len(own))
    return f"{_line(*head, one_line)}\n{listed}", packed + own.tobytes()


def _point_records(tracks: Tracks, images: list[_ModelImage], pixels: Array) -> Iterator[_Record]:
    index, errors, track = np.zeros(len(pixels), int), np.zeros(len(pixels)), tracks.track
    for image in images:
        index[image.rows] = np.arange(len(image.rows))
        local = tracks.point[track[image.rows]] @ image.pose.R.T + image.pose.t
        residual = np.abs(image.camera.pixel_from_ray(local) - pixels[image.rows])
        if isinstance(image.camera, Equirectangular):
            residual[:, 0] = np.minimum(residual[:, 0], image.camera.width - residual[:, 0])
        errors[image.rows] = np.linalg.norm(residual, axis=1)
    # COLMAP's −1 stands for an unknown error.
    means = np.nan_to_num(np.bincount(track, errors) / tracks.length, nan=-1).round(4)
    observations = np.split(np.column_stack([tracks.view + 1, index]), np.cumsum(tracks.length)[:-1])
    for number, own in enumerate(observations):
        head = (
            number + 1,
            *tracks.point[number].tolist(),
            *tracks.colour[number].tolist(),
            float(means[number]),
        )
        packed = struct.pack("<Q3d3BdQ", *head, len(own)) + own.astype("<u4").tobytes()
        yield _line(*head, *own.ravel().tolist()), packed


def _line(*values: object) -> str:
    return " ".join(map(str, values))


def _write_part(stem: Path, count: int, records: Iterable[_Record]) -> None:
    with stem.with_suffix(".txt").open("wb") as text, stem.with_suffix(".bin").open("wb") as binary:
        text.write(f"{SIGNATURE}\n# {_HEADINGS[stem.name]}\n".encode())
        binary.write(struct.pack("<Q", count))
        for line, packed in records:
            text.write(f"{line}\n".encode())
            binary.write(packed)
