"""Least-squares planes through many small sets of points at once."""

import numpy as np

from stereoviz.records import Array


def plane_residuals(design: Array, values: Array, weights: Array, damping: Array | float) -> Array:
    """The weighted sum of squares that a linear fit of `values` to `design` leaves in each set.

    `design` is (sets, points, 3), and `values` and `weights` are (sets, points). `damping` is the ridge
    penalty on each of the three unknowns, which settles a plane through collinear points.
    """
    weighted = (design * weights[..., None]).mT
    moments = weighted @ values[..., None]
    plane = np.linalg.solve(weighted @ design + np.eye(3) * damping, moments)
    return np.maximum((weights * values**2).sum(axis=1) - (plane * moments).sum(axis=(1, 2)), 0)
