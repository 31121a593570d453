"""Many atoms' values at once: by kernels for the paper's ridge, and by numpy for users' functions.

`x` and `y`, (atoms, pixels), are each pixel's stereographic point in each atom's frame.
"""

import numpy as np

from stereoviz.atoms.functions import PAPER_FUNCTION, function_named
from stereoviz.kernels import kernel
from stereoviz.records import Array

f32 = np.float32
_LOG_STEP = 1e-4


def fill_values(function: str, scales: Array, x: Array, y: Array, out: Array) -> None:
    """g at every row of (α, β) in `scales`, into the first rows of each block of `out`."""
    if function == PAPER_FUNCTION:
        _ridges(scales.astype(f32), x, y, out)
        return
    for block, (alpha, beta) in zip(out, scales.astype(f32), strict=True):
        block[: len(x)] = function_named(function)(alpha * x, beta * y)


def with_derivatives(function: str, scales: Array, x: Array, y: Array) -> Array:
    """(3, atoms, pixels): g, ∂g/∂log α and ∂g/∂log β, with one row of `scales` for each atom."""
    if function == PAPER_FUNCTION:
        out = np.empty((3, *x.shape), f32)
        _ridge_derivatives(scales.astype(f32), x, y, out)
        return out
    # Differences would drown in the rounding of single precision.
    value, u, v = function_named(function), scales[:, :1] * x, scales[:, 1:] * y
    up, down = np.exp(_LOG_STEP), np.exp(-_LOG_STEP)
    by_alpha, by_beta = value(u * up, v) - value(u * down, v), value(u, v * up) - value(u, v * down)
    return np.array([value(u, v), by_alpha / (2 * _LOG_STEP), by_beta / (2 * _LOG_STEP)])


@kernel
def _envelope(square: np.float32) -> np.float32:
    """exp(−square) as 2⁻ⁿ·exp(rest), which compiles to vector instructions. It stops short of denormals."""
    square = min(square, f32(40))
    halvings = np.int32(square * f32(1 / np.log(2)) + f32(0.5))
    rest = f32(halvings) * f32(np.log(2)) - square
    series = f32(1 / 24) + rest * (f32(1 / 120) + rest * f32(1 / 720))
    series = f32(1) + rest * (f32(1) + rest * (f32(1 / 2) + rest * (f32(1 / 6) + rest * series)))
    return series * np.int32((127 - halvings) << 23).view(f32)


@kernel
def _ridges(scales: Array, x: Array, y: Array, out: Array) -> None:
    for scale in range(len(scales)):
        alpha, beta = scales[scale, 0], scales[scale, 1]
        for atom in range(len(x)):
            for pixel in range(x.shape[1]):
                u, v = alpha * x[atom, pixel], beta * y[atom, pixel]
                out[scale, atom, pixel] = (f32(2) - f32(4) * u * u) * _envelope(u * u + v * v)


@kernel
def _ridge_derivatives(scales: Array, x: Array, y: Array, out: Array) -> None:
    for atom in range(len(x)):
        alpha, beta = scales[atom, 0], scales[atom, 1]
        for pixel in range(x.shape[1]):
            u, v = alpha * x[atom, pixel], beta * y[atom, pixel]
            across, along = u * u, v * v
            envelope = _envelope(across + along)
            out[0, atom, pixel] = value = (f32(2) - f32(4) * across) * envelope
            out[1, atom, pixel] = across * (f32(8) * across - f32(12)) * envelope
            out[2, atom, pixel] = f32(-2) * along * value
