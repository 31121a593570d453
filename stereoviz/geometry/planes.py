"""Fitting planes: by least squares to many small sets of points at once, and robustly to one set."""

import numpy as np

from stereoviz.records import Array

_PLANE_SAMPLES = 100


def plane_residuals(design: Array, values: Array, weights: Array, damping: Array | float) -> Array:
    """The weighted sum of squares that a linear fit of `values` to `design` leaves in each set.

    `design` is (sets, points, 3), and `values` and `weights` are (sets, points). `damping` is the ridge
    penalty on each of the three unknowns, which settles a plane through collinear points.
    """
    weighted = (design * weights[..., None]).mT
    moments = weighted @ values[..., None]
    plane = np.linalg.solve(weighted @ design + np.eye(3) * damping, moments)
    return np.maximum((weights * values**2).sum(axis=1) - (plane * moments).sum(axis=(1, 2)), 0)


def dominant_plane(rays: Array, inverse_depths: Array, tolerance: Array | float) -> tuple[Array, Array]:
    """The p for which p · ray is within `tolerance` of the most inverse depths, by RANSAC, and which."""
    if len(rays) < 3:
        return np.zeros(3), np.ones(len(rays), bool)
    samples = np.random.default_rng(0).integers(len(rays), size=(_PLANE_SAMPLES, 3))
    planes = (np.linalg.pinv(rays[samples]) @ inverse_depths[samples][..., None])[..., 0]
    inliers = max(np.abs(planes @ rays.T - inverse_depths) < tolerance, key=np.count_nonzero)
    weights = 1 / np.broadcast_to(tolerance, len(rays))
    for _ in range(2):
        plane = np.linalg.lstsq((rays * weights[:, None])[inliers], (inverse_depths * weights)[inliers])[0]
        inliers = np.abs(rays @ plane - inverse_depths) < tolerance
    return plane, inliers
