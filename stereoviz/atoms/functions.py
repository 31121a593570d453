"""Generating functions g(u, v), with u = αx across the atom and v = βy along it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stereoviz.errors import InputError
from stereoviz.records import Array

PAPER_FUNCTION = "ridge"
_LOG_STEP = 1e-4


@dataclass(frozen=True)
class GeneratingFunction:
    """`slopes` gives g, ∂g/∂log α and ∂g/∂log β together; without it they are found numerically."""

    value: Callable[[Array, Array], Array]
    slopes: Callable[[Array, Array], tuple[Array, Array, Array]] | None = None

    def with_slopes(self, u: Array, v: Array) -> tuple[Array, Array, Array]:
        if self.slopes is not None:
            return self.slopes(u, v)
        up, down = np.exp(_LOG_STEP), np.exp(-_LOG_STEP)
        return (
            self.value(u, v),
            (self.value(u * up, v) - self.value(u * down, v)) / (2 * _LOG_STEP),
            (self.value(u, v * up) - self.value(u, v * down)) / (2 * _LOG_STEP),
        )


def _envelope(across: Array, along: Array) -> Array:
    # Stopping at e⁻⁴⁰ keeps float32 products clear of denormal numbers, which are very slow.
    return np.exp(-np.minimum(across + along, 40))


def _ridge(u: Array, v: Array) -> Array:
    """g = (2 − 4u²) exp(−u² − v²): a Gaussian along the atom, its second derivative across (31)."""
    across = u * u
    return (2 - 4 * across) * _envelope(across, v * v)


def _ridge_slopes(u: Array, v: Array) -> tuple[Array, Array, Array]:
    across, along = u * u, v * v
    envelope = _envelope(across, along)
    value = (2 - 4 * across) * envelope
    return value, across * (8 * across - 12) * envelope, -2 * along * value


_FUNCTIONS = {PAPER_FUNCTION: GeneratingFunction(_ridge, _ridge_slopes)}


def register_function(name: str, value: Callable[[Array, Array], Array]) -> None:
    """Make g(u, v) available to dictionaries under `name`. It must equal itself turned by half a turn."""
    if name == PAPER_FUNCTION:
        raise InputError(f"{name!r} is the paper's generating function; choose another name.")
    u, v = np.meshgrid(np.linspace(-2, 2, 8), np.linspace(-2, 2, 8))
    sample = value(u, v)
    if not (np.any(sample) and np.allclose(sample, value(-u, -v))):
        raise InputError(f"The generating function {name!r} must be even and not zero: g(u, v) = g(−u, −v).")
    _FUNCTIONS[name] = GeneratingFunction(value)


def function_named(name: str) -> GeneratingFunction:
    if name not in _FUNCTIONS:
        raise InputError(
            f"The generating function {name!r} is unknown; use {', '.join(map(repr, _FUNCTIONS))}, "
            "or add it with stereoviz.register_function."
        )
    return _FUNCTIONS[name]
