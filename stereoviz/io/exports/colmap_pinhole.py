"""A COLMAP project of pinhole faces, in the layout that Gaussian-splatting loaders expect."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.layouts import inside
from stereoviz.geometry.pose import Pose
from stereoviz.io.atomic import folder_of_outputs, require_writable, staged_files
from stereoviz.io.exports.colmap_model import SIGNATURE, require_replaceable, write_colmap
from stereoviz.io.exports.pinhole_faces import FACE_NAMES, Face, Photograph
from stereoviz.io.exports.source import ExportSource
from stereoviz.io.images.photograph import holds_two_views, read_image
from stereoviz.io.outputs import would_replace
from stereoviz.io.reading import open_input
from stereoviz.io.results.tracks import TrackedView
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.tracks.tracks import Tracks, rows_by_view

MAX_ERROR_PIXELS = 1.0

_STAGE = "Writing pinhole images"
_FACE_FILE = re.compile(rf" (\d{{2,}}_[\w-]*_(?:{'|'.join(FACE_NAMES)})\.jpg)$")


def pinhole_project_steps(folder: Path, source: ExportSource, overwrite: bool) -> Job[list[str]]:
    """Write `folder`/images and `folder`/sparse/0. The result is a summary."""
    images, model = folder / "images", folder / "sparse" / "0"
    if not source.has_files:
        raise InputError("Pinhole faces are cut from image files, but these images were arrays. Save them.")
    tracks, notes = source.triangulated()
    if not overwrite:
        require_replaceable(model)
    earlier, count = _earlier_faces(model), len(source.views)
    faces: list[TrackedView] = []
    seen_in, rays = np.full(len(tracks.view), -1), tracks.ray.copy()
    points = tracks.point[tracks.track]
    with (
        folder_of_outputs(folder),
        staged_files(images, replaces=lambda path: path.name in earlier) as staging,
    ):
        for number, rows in enumerate(rows_by_view(tracks.view, count)):
            view, pose = source.views[number], source.views[number].camera_from_world
            if view.camera is None or pose is None:
                continue
            photograph = _photograph(source.views, number)
            for face in photograph.faces():
                yield Progress(0.9 * number / count, _STAGE)
                stem = re.sub(r"[^\w-]", "_", view.image.stem, flags=re.ASCII)[:100]
                path = images / f"{number:0{max(len(str(count - 1)), 2)}}_{stem}_{face.name}.jpg"
                _require_free(path, source, overwrite or path.name in earlier)
                Image.fromarray(photograph.rendered(face)).save(
                    staging / path.name, quality=95, subsampling=0
                )
                axes = face.camera_from_face
                face_from_world = Pose(axes.T @ pose.R, axes.T @ pose.t, pose.unit)
                shown = rows[_fits(face, face_from_world, tracks.ray[rows] @ axes, points[rows])]
                seen_in[shown], rays[shown] = len(faces), tracks.ray[shown] @ axes
                faces.append(TrackedView(path, face.camera, face_from_world))
        kept = _observed(tracks, seen_in, rays)
        if not len(kept):
            raise NoAnswerError(
                f"No point of {source.name} lies within a pixel of its projection in two pinhole faces. "
                "Check the poses, or leave out --pinhole."
            )
        yield Progress(0.9, "Writing the model")
        with folder_of_outputs(model.parent):
            write_colmap(model, ExportSource(source.name, tuple(faces), kept, source.unit), overwrite=True)
    if lost := len(tracks) - len(kept):
        notes.append(f"Left out {lost:,} that fewer than two faces show to within a pixel.")
    wrote = f"Wrote {len(faces):,} pinhole images to {images}, and {len(kept):,} points to {model}."
    yield Progress(1.0, _STAGE, [wrote, *notes])


def _photograph(views: Sequence[TrackedView], number: int) -> Photograph:
    view = views[number]
    assert view.camera is not None
    second_frame = number == 1 and views[0].image == view.image and holds_two_views(view.image)
    decoded = read_image(view.image, right_view=second_frame)
    return Photograph(decoded.frame.stored(decoded.orientation), view.camera)


def _earlier_faces(model: Path) -> set[str]:
    """The images that an earlier export wrote, and that are therefore not the user's own."""
    with suppress(InputError), open_input(model / "images.txt") as file:
        if file.read(len(SIGNATURE)) == SIGNATURE.encode():
            lines = (line.decode(errors="replace") for line in file if line.endswith(b".jpg\n"))
            return {found[1] for found in map(_FACE_FILE.search, lines) if found}
    return set()


def _require_free(path: Path, source: ExportSource, may_replace: bool) -> None:
    if path.exists():
        require_writable(path, source.files)
        if not may_replace:
            raise would_replace(f"{path} is not from an earlier export", "Give a new or an empty folder")


def _fits(face: Face, face_from_world: Pose, rays: Array, points: Array) -> Array:
    """Which observations lie in the face, and near their points' projections."""
    pixels = face.camera.pixel_from_ray(rays)
    projected = face.camera.pixel_from_ray(points @ face_from_world.R.T + face_from_world.t)
    return inside(face.camera, pixels) & (np.linalg.norm(projected - pixels, axis=1) < MAX_ERROR_PIXELS)


def _observed(tracks: Tracks, faces: Array, rays: Array) -> Tracks:
    """The tracks with their observations in `faces`, where −1 stands for none."""
    shown = faces >= 0
    lengths = np.bincount(tracks.track[shown], minlength=len(tracks))
    return replace(tracks, length=lengths, view=faces[shown], ray=rays[shown]).where(lengths > 1)
