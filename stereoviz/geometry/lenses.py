"""Calibrated lenses and mirrors. Each gives NaN where a pixel has no ray, or a ray no pixel.

A pixel outside the image is returned as it is. All models hold past 90° off axis where the lens does.
"""

from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.polynomial.polynomial import polyval

from stereoviz.errors import InputError, require_range
from stereoviz.geometry.distortion import (
    MonotonicCurve,
    distort,
    fisheye_curve,
    invert_by_newton,
    ocam_curve,
    undistort,
)
from stereoviz.geometry.rays import unit
from stereoviz.records import Array

MAX_SIDE = 2**20
_TINY = 1e-300


@dataclass(frozen=True)
class Calibrated(ABC):
    """What was calibrated on images of one size."""

    width: int
    height: int

    def __post_init__(self) -> None:
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), list | np.ndarray):
                object.__setattr__(self, field.name, tuple(map(float, value)))
        require_range("The image's width", self.width, 1, MAX_SIDE)
        require_range("The image's height", self.height, 1, MAX_SIDE)
        if not (np.abs(np.hstack(astuple(self))) < 1e12).all():
            raise InputError("A lens parameter is huge or not a number. Calibrate again.")
        self._check()

    def ray_from_pixel(self, pixels: Array) -> Array:
        with np.errstate(all="ignore"):
            return unit(np.stack(self._ray(pixels[..., 0], pixels[..., 1]), axis=-1))

    def pixel_from_ray(self, rays: Array) -> Array:
        with np.errstate(all="ignore"):
            u, v = self._pixel(*np.moveaxis(unit(rays), -1, 0))
            return np.where(np.isfinite(u + v)[..., None], np.stack([u, v], axis=-1), np.nan)

    @abstractmethod
    def resized(self, width: int, height: int) -> Self:
        """The same lens for an image that was resized, not cropped."""

    @abstractmethod
    def _check(self) -> None: ...

    @abstractmethod
    def _ray(self, u: Array, v: Array) -> tuple[Array, Array, Array]: ...

    @abstractmethod
    def _pixel(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]: ...


@dataclass(frozen=True)
class Lens(Calibrated):
    """A model that takes a unit ray to a point m, whose pixel is (fx mx + cx, fy my + cy)."""

    fx: float
    fy: float
    cx: float
    cy: float

    def resized(self, width: int, height: int) -> Self:
        across, down = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return replace(self, width=width, height=height, fx=self.fx * across, fy=self.fy * down, cx=cx, cy=cy)

    def _check(self) -> None:
        require_range("The focal length fx", self.fx, 1e-3, 1e9)
        require_range("The focal length fy", self.fy, 1e-3, 1e9)

    def _ray(self, u: Array, v: Array) -> tuple[Array, Array, Array]:
        return self._lift((u - self.cx) / self.fx, (v - self.cy) / self.fy)

    def _pixel(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        a, b = self._project(x, y, z)
        return self.fx * a + self.cx, self.fy * b + self.cy

    @abstractmethod
    def _lift(self, a: Array, b: Array) -> tuple[Array, Array, Array]: ...

    @abstractmethod
    def _project(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]: ...


@dataclass(frozen=True)
class Pinhole(Lens):
    """`distortion` is OpenCV's k1 k2 p1 p2 k3 k4 k5 k6, or the first few of them."""

    distortion: tuple[float, ...] = ()

    def _check(self) -> None:
        super()._check()
        require_range("The number of distortion coefficients", len(self.distortion), 0, 8)

    def _lift(self, a: Array, b: Array) -> tuple[Array, Array, Array]:
        return *undistort(a, b, self.distortion), np.ones_like(a)

    def _project(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        return distort(*_divided(x, y, z, z > 0), self.distortion)


@dataclass(frozen=True)
class Fisheye(Lens):
    """Kannala and Brandt's model, Kalibr's "equidistant": the radius is θ(1 + k1θ² + k2θ⁴ + …)."""

    k: tuple[float, ...] = ()

    def _lift(self, a: Array, b: Array) -> tuple[Array, Array, Array]:
        radius = np.hypot(a, b)
        return _off_axis(a, b, radius, fisheye_curve(self.k).inverse(radius))

    def _project(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        return _at_radius(x, y, z, fisheye_curve(self.k).forward(np.arctan2(np.hypot(x, y), z)))


@dataclass(frozen=True)
class ThinPrismFisheye(Lens):
    """COLMAP's fisheye with tangential and thin-prism terms, which act on the point θ(x, y)/r."""

    k: tuple[float, ...] = ()
    p1: float = 0.0
    p2: float = 0.0
    sx: float = 0.0
    sy: float = 0.0

    def _lift(self, a: Array, b: Array) -> tuple[Array, Array, Array]:
        curve, radius = fisheye_curve(self.k), np.maximum(np.hypot(a, b), _TINY)
        shrink = curve.estimate(radius) / radius
        a, b = invert_by_newton(self._distorted, a, b, a * shrink, b * shrink)
        angle = np.hypot(a, b)
        return _off_axis(a, b, angle, np.where(angle <= curve.inputs[-1], angle, np.nan))

    def _project(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        angle = np.arctan2(np.hypot(x, y), z)
        angle = np.where(angle <= fisheye_curve(self.k).inputs[-1], angle, np.nan)
        return self._distorted(*_at_radius(x, y, z, angle))

    def _distorted(self, a: Array, b: Array) -> tuple[Array, Array]:
        square = a * a + b * b
        gain = polyval(square, (1, *self.k)) + 2 * (self.p1 * b + self.p2 * a)
        return a * gain + (self.p2 + self.sx) * square, b * gain + (self.p1 + self.sy) * square


@dataclass(frozen=True)
class Unified(Lens):
    """Mei's model of mirrors and fisheyes, Kalibr's "omni". `skew` times my is added to u."""

    xi: float
    distortion: tuple[float, ...] = ()
    skew: float = 0.0

    def resized(self, width: int, height: int) -> Self:
        return replace(super().resized(width, height), skew=self.skew * width / self.width)

    def _check(self) -> None:
        super()._check()
        require_range("xi", self.xi, -0.99, 100)
        require_range("The number of distortion coefficients", len(self.distortion), 0, 8)

    def _lift(self, a: Array, b: Array) -> tuple[Array, Array, Array]:
        a, b = undistort(a - b * self.skew / self.fx, b, self.distortion)
        return _onto_sphere(a, b, np.ones_like(a), self.xi)

    def _project(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        seen = (z + self.xi > 0) & (1 + self.xi * z > 0)
        a, b = distort(*_divided(x, y, z + self.xi, seen), self.distortion)
        return a + b * self.skew / self.fx, b


@dataclass(frozen=True)
class DoubleSphere(Lens):
    xi: float
    alpha: float

    def _check(self) -> None:
        super()._check()
        require_range("xi", self.xi, -0.999, 100)
        require_range("alpha", self.alpha, 0, 1)

    def _lift(self, a: Array, b: Array) -> tuple[Array, Array, Array]:
        return _onto_sphere(a, b, _height(self.alpha, a * a + b * b), self.xi)

    def _project(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        return _through_ellipsoid(x, y, np.where(1 + self.xi * z > 0, z + self.xi, np.nan), self.alpha, 1.0)


@dataclass(frozen=True)
class Eucm(Lens):
    """The enhanced unified model."""

    alpha: float
    beta: float

    def _check(self) -> None:
        super()._check()
        require_range("alpha", self.alpha, 0, 1)
        require_range("beta", self.beta, 1e-6, 1e6)

    def _lift(self, a: Array, b: Array) -> tuple[Array, Array, Array]:
        return a, b, _height(self.alpha, self.beta * (a * a + b * b))

    def _project(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        return _through_ellipsoid(x, y, z, self.alpha, self.beta)


@dataclass(frozen=True)
class FieldOfView(Lens):
    """Devernay and Faugeras's model: the radius is atan(2 tan(w/2) tan θ)/w. At w = 0 it is a pinhole."""

    w: float

    def _check(self) -> None:
        super()._check()
        require_range("The field-of-view coefficient w", self.w, -3.1, 3.1)

    def _lift(self, a: Array, b: Array) -> tuple[Array, Array, Array]:
        w, radius = max(abs(self.w), 1e-9), np.hypot(a, b)
        angle = np.where(w * radius < np.pi, w * radius, np.nan)
        return _off_axis(a, b, radius, np.arctan2(np.sin(angle), 2 * np.tan(w / 2) * np.cos(angle)))

    def _project(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        w = max(abs(self.w), 1e-9)
        angle = np.arctan2(2 * np.tan(w / 2) * np.hypot(x, y), z)
        return _at_radius(x, y, z, np.where((z > 0) | (self.w != 0), angle / w, np.nan))


@dataclass(frozen=True)
class Ocam(Calibrated):
    """Scaramuzza's OCamCalib model; both polynomials are in ascending powers.

    `inverse` only approximates the inverse of `direct`, and only inside the image, so it is kept for other
    tools while `direct` is inverted exactly.
    """

    direct: tuple[float, ...]
    inverse: tuple[float, ...]
    centre_row: float
    centre_column: float
    c: float = 1.0
    d: float = 0.0
    e: float = 0.0

    def resized(self, width: int, height: int) -> Self:
        across, down = width / self.width, height / self.height
        return replace(
            self,
            width=width,
            height=height,
            direct=tuple(term * across ** (1 - power) for power, term in enumerate(self.direct)),
            inverse=tuple(term * across for term in self.inverse),
            centre_row=(self.centre_row + 0.5) * down - 0.5,
            centre_column=(self.centre_column + 0.5) * across - 0.5,
            c=self.c * down / across,
            d=self.d * down / across,
        )

    def _check(self) -> None:
        if not self.direct or self.direct[0] >= 0:
            raise InputError("The direct polynomial must start with a negative number. Export it again.")
        require_range("The affine c − d·e", self.c - self.d * self.e, 1e-3, 1e3)

    @property
    def _curve(self) -> MonotonicCurve:
        return ocam_curve(self.direct, float(np.hypot(self.width, self.height)))

    def _ray(self, u: Array, v: Array) -> tuple[Array, Array, Array]:
        down, right, determinant = v - self.centre_row, u - self.centre_column, self.c - self.d * self.e
        y, x = (down - self.d * right) / determinant, (self.c * right - self.e * down) / determinant
        radius = np.hypot(x, y)
        return x, y, np.where(radius <= self._curve.inputs[-1], -polyval(radius, self.direct), np.nan)

    def _pixel(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        x, y = _at_radius(x, y, z, self._curve.inverse(np.arctan2(np.hypot(x, y), z)))
        return self.e * y + x + self.centre_column, self.c * y + self.d * x + self.centre_row


def _divided(x: Array, y: Array, depth: Array, seen: Array) -> tuple[Array, Array]:
    depth = np.where(seen, depth, np.nan)
    return x / depth, y / depth


def _at_radius(x: Array, y: Array, z: Array, radius: Array) -> tuple[Array, Array]:
    """Straight behind, a ray would have a whole circle of pixels; it gets none."""
    off = np.hypot(x, y)
    return _divided(x * radius, y * radius, np.maximum(off, _TINY), (off > 0) | (z > 0))


def _off_axis(a: Array, b: Array, radius: Array, angle: Array) -> tuple[Array, Array, Array]:
    scale = np.sin(angle) / np.maximum(radius, _TINY)
    return a * scale, b * scale, np.cos(angle)


def _onto_sphere(a: Array, b: Array, height: Array, xi: float) -> tuple[Array, Array, Array]:
    """Where the line from (0, 0, −ξ) along (a, b, height) leaves the unit sphere."""
    square = a * a + b * b
    reach = (height * xi + np.sqrt(height**2 + (1 - xi * xi) * square)) / (height**2 + square)
    reach = np.where(reach > 0, reach, np.nan)
    return reach * a, reach * b, reach * height - xi


def _through_ellipsoid(x: Array, y: Array, z: Array, alpha: float, beta: float) -> tuple[Array, Array]:
    length = np.sqrt(beta * (x * x + y * y) + z * z)
    depth = alpha * length + (1 - alpha) * z
    return _divided(x, y, depth, (depth > 0) & (alpha * z + (1 - alpha) * length > 0))


def _height(alpha: float, square: Array) -> Array:
    return (1 - alpha**2 * square) / (alpha * np.sqrt(1 - (2 * alpha - 1) * square) + 1 - alpha)
