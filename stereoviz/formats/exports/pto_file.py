"""Hugin projects: the images, and control points between them."""

import re
from pathlib import Path

import numpy as np

from stereoviz.errors import InputError, NoAnswerError
from stereoviz.formats.exports.subject import Subject
from stereoviz.formats.orientation import Reoriented, upright_from_stored
from stereoviz.formats.output import whole_file
from stereoviz.formats.pairs_file import relative_path
from stereoviz.formats.tracks_file import TrackedView
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.layouts import CroppedPanorama
from stereoviz.geometry.lenses import Calibrated, Pinhole
from stereoviz.records import Array

_RECTILINEAR, _FISHEYE, _EQUIRECTANGULAR = 0, 3, 4
_STEP = 1e-4
_WIDEST_OUTPUT = 8192


def write_pto(path: Path, subject: Subject) -> list[str]:
    """Each observation of a track is joined to the next."""
    if not subject.has_files:
        raise InputError(f"Hugin needs the image files, and {subject.name} have none. Export csv or ply.")
    views, tracks, pixels = subject.views, subject.tracks, subject.pixels
    seen = np.isfinite(pixels.sum(axis=1))
    firsts = np.flatnonzero((np.diff(tracks.track) == 0) & seen[:-1] & seen[1:])
    if not len(firsts):
        raise NoAnswerError(f"There are no {subject.noun} in {subject.name}, so no control points.")
    used, numbers = np.unique(tracks.view, return_inverse=True)
    cameras = {views[number]: camera for number in used if (camera := views[number].camera)}
    width = 2 * min(max(camera.width for camera in cameras.values()) // 2 + 1, _WIDEST_OUTPUT // 2)
    lines = ["# hugin project file", "#hugin_ptoversion 2", f"p f2 w{width} h{width // 2} v360"]
    lines += [_image_line(path, view, camera, subject.rotation_only) for view, camera in cameras.items()]
    lines += [f"v y{number} p{number} r{number}" for number in range(1, len(used))]
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\n".join(lines) + "\nv\n")
        table = np.column_stack([numbers[firsts], numbers[firsts + 1], pixels[firsts], pixels[firsts + 1]])
        np.savetxt(file, table, "c n%d N%d x%.4f y%.4f X%.4f Y%.4f t0")
    notes = [f"Wrote {len(firsts):,} control points to {path}."]
    if any(isinstance(_upright(camera), Calibrated) for camera in cameras.values()):
        notes.append("Hugin has other lens models: its lenses start without distortion, so optimise them.")
    return notes


def _image_line(path: Path, view: TrackedView, camera: Camera, turned: bool) -> str:
    name, upright = relative_path(view.image, path), _upright(camera)
    if re.search(r'["\x00-\x1f]', name):
        raise InputError(f"A .pto file cannot hold the quote or line end in {name!r}. Rename the image.")
    if isinstance(upright, Calibrated):
        kind = _RECTILINEAR if isinstance(upright, Pinhole) else _FISHEYE
    elif isinstance(upright, Equirectangular | CroppedPanorama) and _axes(camera)[1, 1]:
        kind = _EQUIRECTANGULAR
    else:
        raise InputError(
            f"Hugin has no lens for {view.image}, which is split, a cube map, a dual fisheye or a panorama "
            "stored sideways. Export csv or ply."
        )
    axis, beside = upright.pixel_from_ray(np.array([[0, 0, 1], [np.sin(_STEP), 0, np.cos(_STEP)]]))
    half = camera.width / 2 * _STEP / abs(beside[0] - axis[0])
    field = np.degrees(2 * (np.arctan(half) if kind == _RECTILINEAR else half))
    d, e = camera.pixel_from_ray(np.array([0.0, 0, 1])) - (np.array([camera.width, camera.height]) - 1) / 2
    # With parallax no rotation aligns the images, so Hugin is left to find its best.
    pose = view.camera_from_world
    yaw, pitch, roll = _angles((pose.R.T if turned and pose else np.eye(3)) @ _axes(camera))
    return (
        f"i w{camera.width} h{camera.height} f{kind} v{min(field, 360):.6g} r{roll:.7g} p{pitch:.7g} "
        f'y{yaw:.7g} d{round(d, 3) + 0:g} e{round(e, 3) + 0:g} n"{name}"'
    )


def _upright(camera: Camera) -> Camera:
    return camera.upright if isinstance(camera, Reoriented) else camera


def _axes(camera: Camera) -> Array:
    """Hugin works on stored pixels, and takes an EXIF turn as roll."""
    return upright_from_stored(camera.orientation) if isinstance(camera, Reoriented) else np.eye(3)


def _angles(world_from_camera: Array) -> Array:
    """Yaw to the right, pitch up and roll clockwise, in degrees."""
    from scipy.spatial.transform import Rotation

    if np.linalg.det(world_from_camera) < 0:
        raise InputError("Hugin cannot use an image whose EXIF orientation mirrors it. Save it upright.")
    return np.round(Rotation.from_matrix(world_from_camera).as_euler("YXZ", degrees=True), 6) + 0
