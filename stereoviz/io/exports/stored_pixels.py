"""Other tools ignore EXIF orientation, so they get the camera of the stored pixels, in its own axes."""

from dataclasses import replace

import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.io.images.orientation import SIDEWAYS, Reoriented, upright_from_stored
from stereoviz.io.results.tracks import TrackedView
from stereoviz.records import Array

_MIRRORED = (2, 4, 5, 7)


def stored_axes(view: TrackedView, tool: str) -> Array:
    """The rotation from the axes of the stored pixels to those of the view's rays."""
    orientation = view.camera.orientation if isinstance(view.camera, Reoriented) else 1
    if orientation in _MIRRORED:
        raise InputError(f"{tool} cannot use {view.image}, which its EXIF tag mirrors. Save it upright.")
    return upright_from_stored(orientation)


def stored_camera(camera: Camera) -> Camera:
    """The same lens in `stored_axes`. One that has no such model is returned as it is."""
    if not isinstance(camera, Reoriented):
        return camera
    upright, sideways = camera.upright, camera.orientation in SIDEWAYS
    if isinstance(upright, Equirectangular) and not sideways:
        return upright
    skewed = isinstance(upright, lenses.Unified) and upright.skew != 0
    if not isinstance(upright, lenses.Lens) or (sideways and skewed):
        return camera
    fx, fy = (upright.fy, upright.fx) if sideways else (upright.fx, upright.fy)
    cx, cy = camera.pixel_from_ray(np.array([0.0, 0.0, 1.0])).tolist()
    lens = replace(upright, width=camera.width, height=camera.height, fx=fx, fy=fy, cx=cx, cy=cy)
    if isinstance(lens, lenses.Pinhole | lenses.Unified) and len(lens.distortion) > 2:
        # The tangential terms turn as the vector (p2, p1) does.
        k1, k2, p1, p2, *rest = (*lens.distortion, 0.0)[: max(len(lens.distortion), 4)]
        p2, p1 = (np.array([p2, p1]) @ upright_from_stored(camera.orientation)[:2, :2]).tolist()
        return replace(lens, distortion=(k1, k2, p1, p2, *rest))
    return lens
