"""Our cameras as COLMAP's: exactly where it has the model, and otherwise fitted to the rays in use."""

import numpy as np

from stereoviz.formats.calibration.colmap_cameras import ColmapCamera, parameter_count
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.layouts import inside
from stereoviz.geometry.rays import even_rays
from stereoviz.records import Array

MOST_FIT_PIXELS = 0.5

_FITTED_RAYS = 20_000


def exact_camera(camera: Camera) -> ColmapCamera | None:
    size = camera.width, camera.height
    if isinstance(camera, Equirectangular):
        return ColmapCamera("EQUIRECTANGULAR", *size, size)
    rest: tuple[float, ...]
    scale = 1.0
    match camera:
        case lenses.Pinhole(distortion=rest) | lenses.Unified(xi=0, skew=0, distortion=rest):
            model = "FULL_OPENCV" if any(rest[4:]) else "OPENCV" if any(rest) else "PINHOLE"
        case lenses.Fisheye(k=rest) if not any(rest[4:]):
            model = "OPENCV_FISHEYE"
        case lenses.FieldOfView():
            model, rest = "FOV", (camera.w,)
        case lenses.Eucm():
            model, rest = "EUCM", (camera.alpha, camera.beta)
        case lenses.Unified(skew=0) if camera.xi > 0 and not any(camera.distortion):
            # With β = 1 the enhanced model is the unified one.
            model, rest, scale = "EUCM", (camera.xi / (1 + camera.xi), 1.0), 1 / (1 + camera.xi)
        case _:
            return None
    values = (camera.fx * scale, camera.fy * scale, camera.cx + 0.5, camera.cy + 0.5, *rest, *[0.0] * 8)
    return ColmapCamera(model, *size, values[: parameter_count(model)])


def fitted_camera(camera: lenses.Calibrated, widest: float) -> tuple[ColmapCamera, float]:
    """The nearest OPENCV_FISHEYE out to `widest` radians off axis, and its worst error in pixels."""
    rays = even_rays(_FITTED_RAYS)[:, [0, 2, 1]]
    # The whole sphere is squeezed into the cone.
    angle = np.arccos(rays[:, 2]) * widest / np.pi
    around = rays[:, :2] / np.hypot(rays[:, 0], rays[:, 1])[:, None]
    pixels = camera.pixel_from_ray(np.column_stack([around * np.sin(angle)[:, None], np.cos(angle)]))
    angle, around, pixels = (each[inside(camera, pixels)] for each in (angle, around, pixels))
    powers = angle[:, None] ** np.arange(1, 10, 2)
    cx, fx, *terms = _fit(powers * around[:, :1], pixels[:, 0])
    with np.errstate(all="ignore"):
        k = np.nan_to_num(np.array(terms) / fx)
    planar = around * (powers @ [1, *k])[:, None]
    cy, fy = _fit(planar[:, 1:], pixels[:, 1])
    errors = np.linalg.norm(planar * (fx, fy) + (cx, cy) - pixels, axis=1)
    parameters = tuple(map(float, (fx, fy, cx + 0.5, cy + 0.5, *k)))
    worst = float(errors.max()) if len(errors) else np.inf
    return ColmapCamera("OPENCV_FISHEYE", camera.width, camera.height, parameters), worst


def _fit(columns: Array, values: Array) -> Array:
    """A constant, then a factor for each column."""
    return np.linalg.lstsq(np.column_stack([np.ones(len(values)), columns]), values)[0]
