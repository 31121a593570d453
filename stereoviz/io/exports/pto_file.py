"""Hugin projects: the images, and control points between them."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.layouts import CroppedPanorama, Inset
from stereoviz.geometry.lenses import Calibrated
from stereoviz.geometry.rays import angle_between
from stereoviz.io.atomic import atomic_write
from stereoviz.io.exports.source import ExportSource, stored_axes
from stereoviz.io.images.orientation import Reoriented
from stereoviz.io.images.photograph import holds_two_views
from stereoviz.io.paths import relative_path
from stereoviz.io.results.tracks import TrackedView
from stereoviz.records import Array

_RECTILINEAR, _FISHEYE, _EQUIRECTANGULAR, _STEREOGRAPHIC = 0, 3, 4, 10
# For each projection: the image radius in focal lengths at an angle off axis, and that function's inverse.
_PROJECTIONS: dict[int, tuple[Callable[[Array], Array], Callable[[float], float]]] = {
    _RECTILINEAR: (np.tan, np.arctan),
    _FISHEYE: (np.positive, np.positive),
    _STEREOGRAPHIC: (lambda angle: 2 * np.tan(angle / 2), lambda radius: 2 * np.arctan(radius / 2)),
}
_AXIS = np.array([0.0, 0.0, 1.0])
_MAX_OUTPUT_WIDTH = 8192


def write_pto(path: Path, source: ExportSource) -> list[str]:
    """Each observation of a track is joined to the next."""
    if not source.has_files:
        raise InputError(f"Hugin needs the image files, and {source.name} have none. Export csv or ply.")
    views, tracks, pixels = source.views, source.tracks, source.pixels
    visible = np.isfinite(pixels.sum(axis=1))
    firsts = np.flatnonzero((np.diff(tracks.track) == 0) & visible[:-1] & visible[1:])
    if not len(firsts):
        raise NoAnswerError(f"There are no {source.noun} in {source.name}, so no control points.")
    used, numbers = np.unique(tracks.view, return_inverse=True)
    cameras = {views[number]: camera for number in used if (camera := views[number].camera)}
    if len(set(images := [view.image for view in cameras])) < len(images) and holds_two_views(images[0]):
        raise InputError(f"Hugin reads only the left view of {images[0]}. Export csv or ply.")
    height = (min(max(camera.width for camera in cameras.values()), _MAX_OUTPUT_WIDTH) + 1) // 2
    lines = ["# hugin project file", "#hugin_ptoversion 2", f"p f2 w{2 * height} h{height} v360"]
    lines += [_image_line(path, view, camera, source.rotation_only) for view, camera in cameras.items()]
    lines += [f"v y{number} p{number} r{number}" for number in range(1, len(used))]
    with atomic_write(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\n".join(lines) + "\nv\n")
        table = np.column_stack([numbers[firsts], numbers[firsts + 1], pixels[firsts], pixels[firsts + 1]])
        np.savetxt(file, table, "c n%d N%d x%.4f y%.4f X%.4f Y%.4f t0")
    notes = [f"Wrote {len(firsts):,} control points to {path}."]
    if any(isinstance(_innermost(camera), Calibrated) for camera in cameras.values()):
        notes.append("Hugin has other lens models: its lenses start without distortion, so optimise them.")
    return notes


def _image_line(path: Path, view: TrackedView, camera: Camera, rotation_only: bool) -> str:
    name, axes = relative_path(view.image, path), stored_axes(view, "Hugin")
    if re.search(r'["\x00-\x1f]', name):
        raise InputError(f"A .pto file cannot hold the quote or line end in {name!r}. Rename the image.")
    lens = _innermost(camera)
    if isinstance(lens, Calibrated):
        kind, fov_deg = _best_projection(lens, camera.width)
    elif isinstance(lens, Equirectangular | CroppedPanorama) and axes[1, 1]:
        across = lens.across if isinstance(lens, CroppedPanorama) else 1
        kind, fov_deg = _EQUIRECTANGULAR, 360 * across * camera.width / lens.width
    else:
        raise InputError(
            f"Hugin has no lens for {view.image}, which is a cube map, a dual fisheye or a panorama "
            "stored sideways. Export csv or ply."
        )
    centre = camera.pixel_from_ray(_AXIS)
    if not np.isfinite(centre).all():
        raise InputError(f"Hugin has no lens for {view.image}, whose axis is outside it. Export csv or ply.")
    d, e = centre - (np.array([camera.width, camera.height]) - 1) / 2
    # With parallax no rotation aligns the images, so Hugin's optimiser is left to find the best one.
    pose = view.camera_from_world
    yaw, pitch, roll = _angles((pose.R.T if rotation_only and pose else np.eye(3)) @ axes)
    return (
        f"i w{camera.width} h{camera.height} f{kind} v{fov_deg:.8g} r{roll:.9g} p{pitch:.9g} y{yaw:.9g} "
        f'd{round(d, 3) + 0:.9g} e{round(e, 3) + 0:.9g}{_crop(camera)} n"{name}"'
    )


def _innermost(camera: Camera) -> Camera:
    camera = camera.upright if isinstance(camera, Reoriented) else camera
    return camera.part if isinstance(camera, Inset) else camera


def _crop(camera: Camera) -> str:
    """One view of a split file is that file, cropped to its half."""
    if not isinstance(camera, Inset):
        return ""
    return f" S{camera.left},{camera.left + camera.part.width},{camera.top},{camera.top + camera.part.height}"


def _best_projection(lens: Calibrated, width: int) -> tuple[int, float]:
    """Hugin's projection that best fits the image circle, and its field of view across `width` pixels."""
    centre = lens.pixel_from_ray(_AXIS)
    offsets = np.outer(np.linspace(0.02, 1, 50), (min(lens.width, lens.height) / 2, 0))
    angles = angle_between(lens.ray_from_pixel(centre + offsets), _AXIS)
    angles, radii = angles[np.isfinite(angles)], offsets[np.isfinite(angles), 0]
    fits = []
    for kind, (radius_at, angle_at) in _PROJECTIONS.items():
        (focal,), residual = np.linalg.lstsq(radius_at(angles)[:, None], radii)[:2]
        if focal > 0:
            fits.append((residual.sum(), kind, float(np.degrees(2 * angle_at(width / 2 / focal)))))
    return min(fits, default=(0, _FISHEYE, 180.0))[1:]


def _angles(world_from_camera: Array) -> Array:
    """Yaw to the right, pitch up and roll clockwise, in degrees."""
    from scipy.spatial.transform import Rotation

    with warnings.catch_warnings():
        # Straight up or down, yaw and roll are one angle, and any split of it is right.
        warnings.simplefilter("ignore", UserWarning)
        return np.round(Rotation.from_matrix(world_from_camera).as_euler("YXZ", degrees=True), 6) + 0
