"""Distortion curves, and their inverses over the range in which they are monotonic.

A fitted polynomial stops rising somewhere outside the image. Past that point there is no answer (NaN), or
rays from far outside the field would fold into the picture.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyval

from stereoviz.records import Array

_SAMPLES = 8192
_MAX_STEPS = 20
# Of a normalised point: a ten-thousandth of a pixel at a focal length of 10,000.
_TOLERANCE = 1e-8


@dataclass(frozen=True, eq=False)
class MonotonicCurve:
    """A function from the start of `inputs` to where it stops rising."""

    function: Callable[[Array], Array]
    inputs: Array
    outputs: Array

    @classmethod
    def over(cls, inputs: Array, function: Callable[[Array], Array]) -> "MonotonicCurve":
        with np.errstate(all="ignore"):
            outputs = function(inputs)
            end = np.argmin(np.append(np.diff(outputs) > 0, False)) + 1
        return cls(function, inputs[:end], outputs[:end])

    def forward(self, values: Array) -> Array:
        return self.function(np.where(values <= self.inputs[-1], values, np.nan))

    def estimate(self, values: Array) -> Array:
        """The inverse from a lookup table, clamped to its range."""
        return np.interp(values, self.outputs, self.inputs)

    def inverse(self, values: Array) -> Array:
        guess = self.estimate(values)
        # The table's error is nearly constant locally, so subtracting it corrects the estimate.
        better = 2 * guess - self.estimate(self.function(guess))
        return np.where(values <= self.outputs[-1], better, np.nan)


@lru_cache(maxsize=32)
def fisheye_curve(k: tuple[float, ...]) -> MonotonicCurve:
    """From the angle off axis to the normalised radius."""
    return MonotonicCurve.over(
        np.linspace(0, np.pi, _SAMPLES), lambda angle: angle * polyval(angle**2, (1, *k))
    )


@lru_cache(maxsize=32)
def ocam_curve(direct: tuple[float, ...], reach: float) -> MonotonicCurve:
    """From the radius in pixels, up to `reach`, to the angle off axis."""
    radii = np.linspace(0, reach, _SAMPLES)
    return MonotonicCurve.over(radii, lambda radius: np.arctan2(radius, -polyval(radius, direct)))


def distort(a: Array, b: Array, coefficients: tuple[float, ...]) -> tuple[Array, Array]:
    """OpenCV's model, with its k1 k2 p1 p2 k3 k4 k5 k6 or the first few of them."""
    if not any(coefficients):
        return a, b
    folded = np.hypot(a, b) > _radial_curve(coefficients).inputs[-1]
    return _distorted(np.where(folded, np.nan, a), b, coefficients)


def undistort(x: Array, y: Array, coefficients: tuple[float, ...]) -> tuple[Array, Array]:
    if not any(coefficients):
        return x, y
    radius = np.maximum(np.hypot(x, y), 1e-300)
    shrink = _radial_curve(coefficients).estimate(radius) / radius
    a, b = invert_by_newton(lambda a, b: _distorted(a, b, coefficients), x, y, x * shrink, y * shrink)
    return np.where(np.hypot(a, b) > _radial_curve(coefficients).inputs[-1], np.nan, a), b


def invert_by_newton(
    function: Callable[[Array, Array], tuple[Array, Array]], x: Array, y: Array, a: Array, b: Array
) -> tuple[Array, Array]:
    """The point that `function` takes to (x, y), by Newton's method from (a, b); NaN if it is not found."""
    step = 1e-7
    for _ in range(_MAX_STEPS):
        at_x, at_y = function(a, b)
        residual_x, residual_y = x - at_x, y - at_y
        if not (np.hypot(residual_x, residual_y) > _TOLERANCE / 100).any():
            break
        xa, ya = (np.array(function(a + step, b)) - (at_x, at_y)) / step
        xb, yb = (np.array(function(a, b + step)) - (at_x, at_y)) / step
        determinant = xa * yb - xb * ya
        a, b = (
            a + (yb * residual_x - xb * residual_y) / determinant,
            b + (xa * residual_y - ya * residual_x) / determinant,
        )
    at_x, at_y = function(a, b)
    return np.where(np.hypot(x - at_x, y - at_y) < _TOLERANCE, a, np.nan), b


def _distorted(a: Array, b: Array, coefficients: tuple[float, ...]) -> tuple[Array, Array]:
    p1, p2 = (*coefficients, 0, 0, 0, 0)[2:4]
    square = a * a + b * b
    gain = _gain(square, coefficients)
    return (
        a * gain + 2 * p1 * a * b + p2 * (square + 2 * a * a),
        b * gain + 2 * p2 * a * b + p1 * (square + 2 * b * b),
    )


def _gain(square: Array, coefficients: tuple[float, ...]) -> Array:
    above, below = (1, *coefficients[:2], *coefficients[4:5]), (1, *coefficients[5:])
    return polyval(square, above) / polyval(square, below)


@lru_cache(maxsize=32)
def _radial_curve(coefficients: tuple[float, ...]) -> MonotonicCurve:
    radii = np.tan(np.linspace(0, np.pi / 2, _SAMPLES, endpoint=False))
    tangential = np.hypot.reduce((0.0, *coefficients[2:4]))

    def radial(radius: Array) -> Array:
        return radius * _gain(radius**2, coefficients)

    # The tangential terms fold the plane too, but not while the radial curve outgrows 3.1 |p| r².
    unfolded = MonotonicCurve.over(radii, lambda radius: radial(radius) - 3.1 * tangential * radius**2)
    return MonotonicCurve.over(unfolded.inputs, radial)
