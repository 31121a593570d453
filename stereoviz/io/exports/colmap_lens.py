"""Our cameras as COLMAP's: exactly where it has the model, and otherwise fitted to the rays in use."""

import numpy as np

from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.layouts import inside
from stereoviz.geometry.rays import even_rays
from stereoviz.io.calibration.colmap_cameras import ColmapCamera, parameter_count
from stereoviz.records import Array

# COLMAP itself drops observations that are further off.
MAX_FIT_PIXELS = 4.0

_CLOSE_PIXELS = 0.25
_FITTED_RAYS = 4000
_MIN_RAYS = 50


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
    """The nearest fisheye out to `widest` radians off axis, and its worst error in pixels."""
    rays = even_rays(_FITTED_RAYS)[:, [0, 2, 1]]
    # The whole sphere is squeezed into the cone.
    angle = np.arccos(rays[:, 2]) * widest / np.pi
    around = rays[:, :2] / np.hypot(rays[:, 0], rays[:, 1])[:, None]
    pixels = camera.pixel_from_ray(np.column_stack([around * np.sin(angle)[:, None], np.cos(angle)]))
    seen = inside(camera, pixels)
    planar, pixels = (around * angle[:, None])[seen], pixels[seen] + 0.5
    size = camera.width, camera.height
    if len(pixels) < _MIN_RAYS:
        return ColmapCamera("OPENCV_FISHEYE", *size, ()), np.inf
    a, b = planar.T
    square, none = a * a + b * b, np.zeros(len(a))
    k1, k2, k3, k4 = (planar * square[:, None] ** power for power in range(1, 5))
    radial, error = _fit(planar, [k1, k2, k3, k4], pixels)
    if error > _CLOSE_PIXELS:
        # Few other tools read the model that has tangential terms, so it has to be clearly better.
        terms = (
            (2 * a * b, square + 2 * b * b),
            (square + 2 * a * a, 2 * a * b),
            (square, none),
            (none, square),
        )
        p1, p2, sx, sy = map(np.column_stack, terms)
        full, less = _fit(planar, [k1, k2, p1, p2, k3, k4, sx, sy], pixels)
        if less < 0.7 * error:
            return ColmapCamera("THIN_PRISM_FISHEYE", *size, full), less
    return ColmapCamera("OPENCV_FISHEYE", *size, radial), error


def _fit(planar: Array, terms: list[Array], pixels: Array) -> tuple[tuple[float, ...], float]:
    """fx fy cx cy and a factor for each term that is added to `planar`; and the worst error."""
    from scipy.optimize import least_squares

    stacked = np.stack(terms, axis=-1)

    def misses(values: Array) -> Array:
        return ((planar + stacked @ values[4:]) * values[:2] + values[2:4] - pixels).ravel()

    start = np.concatenate([pixels.std(axis=0) / planar.std(axis=0), pixels.mean(axis=0), [0] * len(terms)])
    best = least_squares(misses, start, method="lm", x_scale="jac")
    return tuple(best.x.tolist()), float(np.hypot(*best.fun.reshape(-1, 2).T).max())
