"""Our cameras as COLMAP's: exactly where it has the model, and otherwise fitted to the rays in use."""

from dataclasses import replace

import numpy as np

from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.layouts import inside
from stereoviz.geometry.rays import fibonacci_rays
from stereoviz.io.calibration.formats.colmap_cameras import ColmapCamera, parameter_count
from stereoviz.io.images.orientation import SIDEWAYS, Reoriented, upright_from_stored
from stereoviz.records import Array

# COLMAP itself drops observations with a larger reprojection error.
MAX_FIT_PIXELS = 4.0

_GOOD_FIT_PIXELS = 0.25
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
        case lenses.ThinPrismFisheye() if len(camera.k) == 4:
            model = "THIN_PRISM_FISHEYE"
            rest = (*camera.k[:2], camera.p1, camera.p2, *camera.k[2:], camera.sx, camera.sy)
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


def fitted_camera(camera: lenses.Calibrated, max_angle: float) -> tuple[ColmapCamera, float]:
    """The best-fitting fisheye up to `max_angle` radians off axis, and its largest error in pixels."""
    rays = fibonacci_rays(_FITTED_RAYS)[:, [0, 2, 1]]
    # Compress the rays of the whole sphere into that cone.
    angle = np.arccos(rays[:, 2]) * max_angle / np.pi
    azimuth = rays[:, :2] / np.hypot(rays[:, 0], rays[:, 1])[:, None]
    pixels = camera.pixel_from_ray(np.column_stack([azimuth * np.sin(angle)[:, None], np.cos(angle)]))
    visible = inside(camera, pixels)
    planar, pixels = (azimuth * angle[:, None])[visible], pixels[visible] + 0.5
    size = camera.width, camera.height
    if len(pixels) < _MIN_RAYS:
        return ColmapCamera("OPENCV_FISHEYE", *size, ()), np.inf
    a, b = planar.T
    square, zeros = a * a + b * b, np.zeros(len(a))
    k1, k2, k3, k4 = (planar * square[:, None] ** power for power in range(1, 5))
    radial, error = _fit(planar, [k1, k2, k3, k4], pixels)
    if error > _GOOD_FIT_PIXELS:
        # Few other tools read the model that has tangential terms, so it has to be clearly better.
        terms = (
            (2 * a * b, square + 2 * b * b),
            (square + 2 * a * a, 2 * a * b),
            (square, zeros),
            (zeros, square),
        )
        p1, p2, sx, sy = map(np.column_stack, terms)
        full, full_error = _fit(planar, [k1, k2, p1, p2, k3, k4, sx, sy], pixels)
        if full_error < 0.7 * error:
            return ColmapCamera("THIN_PRISM_FISHEYE", *size, full), full_error
    return ColmapCamera("OPENCV_FISHEYE", *size, radial), error


def _fit(planar: Array, terms: list[Array], pixels: Array) -> tuple[tuple[float, ...], float]:
    """Fit fx, fy, cx, cy and a coefficient for each distortion term; also return the largest error."""
    from scipy.optimize import least_squares

    stacked = np.stack(terms, axis=-1)

    def residuals(values: Array) -> Array:
        return ((planar + stacked @ values[4:]) * values[:2] + values[2:4] - pixels).ravel()

    start = np.concatenate([pixels.std(axis=0) / planar.std(axis=0), pixels.mean(axis=0), [0] * len(terms)])
    best = least_squares(residuals, start, method="lm", x_scale="jac")
    return tuple(best.x.tolist()), float(np.hypot(*best.fun.reshape(-1, 2).T).max())


def stored_camera(camera: Camera) -> Camera:
    """The same lens without its EXIF orientation. A camera with no such equivalent is returned as it is."""
    if not isinstance(camera, Reoriented):
        return camera
    upright, sideways = camera.upright, camera.orientation in SIDEWAYS
    if isinstance(upright, Equirectangular) and not sideways:
        return upright
    skewed = isinstance(upright, lenses.Unified) and upright.skew != 0
    if (
        not isinstance(upright, lenses.Lens)
        or isinstance(upright, lenses.ThinPrismFisheye)
        or (sideways and skewed)
    ):
        return camera
    fx, fy = (upright.fy, upright.fx) if sideways else (upright.fx, upright.fy)
    cx, cy = camera.pixel_from_ray(np.array([0.0, 0.0, 1.0])).tolist()
    lens = replace(upright, width=camera.width, height=camera.height, fx=fx, fy=fy, cx=cx, cy=cy)
    if isinstance(lens, lenses.Pinhole | lenses.Unified) and len(lens.distortion) > 2:
        # The tangential terms rotate as the vector (p2, p1) does.
        k1, k2, p1, p2, *rest = (*lens.distortion, 0.0)[: max(len(lens.distortion), 4)]
        p2, p1 = (np.array([p2, p1]) @ upright_from_stored(camera.orientation)[:2, :2]).tolist()
        return replace(lens, distortion=(k1, k2, p1, p2, *rest))
    return lens
