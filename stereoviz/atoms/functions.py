"""Generating functions g(u, v), with u = αx across the atom and v = βy along it."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from stereoviz.errors import InputError
from stereoviz.records import Array

PAPER_FUNCTION = "ridge"
GeneratingFunction: TypeAlias = Callable[[Array, Array], Array]


def _ridge(u: Array, v: Array) -> Array:
    """g = (2 − 4u²) exp(−u² − v²): a Gaussian along the atom, its second derivative across (31)."""
    across = u * u
    # Stopping at e⁻⁴⁰ keeps float32 products clear of denormal numbers, which are very slow.
    return (2 - 4 * across) * np.exp(-np.minimum(across + v * v, 40))


_FUNCTIONS: dict[str, GeneratingFunction] = {PAPER_FUNCTION: _ridge}


def register_function(name: str, value: GeneratingFunction) -> None:
    """Add a generating function, which a `Dictionary` can then name.

    Parameters
    ----------
    name : str
        Any name but "ridge", which is the paper's function.
    value : callable
        g(u, v) for arrays u = αx across the atom and v = βy along it. It must be even: g(u, v) = g(−u, −v).

    Examples
    --------
    >>> sv.register_function("gaussian", lambda u, v: np.exp(-u**2 - v**2))
    >>> sv.Dictionary([[20, 10]], [[20, 10]], function="gaussian").function
    'gaussian'
    """
    if name == PAPER_FUNCTION:
        raise InputError(f"{name!r} is the paper's generating function; choose another name.")
    u, v = np.meshgrid(np.linspace(-2, 2, 8), np.linspace(-2, 2, 8))
    sample = value(u, v)
    if not (np.any(sample) and np.allclose(sample, value(-u, -v))):
        raise InputError(f"The generating function {name!r} must be even and not zero: g(u, v) = g(−u, −v).")
    _FUNCTIONS[name] = value


def function_named(name: str) -> GeneratingFunction:
    if name not in _FUNCTIONS:
        raise InputError(
            f"The generating function {name!r} is unknown; use {', '.join(map(repr, _FUNCTIONS))}, "
            "or add it with stereoviz.register_function."
        )
    return _FUNCTIONS[name]
