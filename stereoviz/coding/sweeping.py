"""A first estimate of the nearness, by trying many values at every node.

Gauss–Newton from one constant depth locks onto the wrong stripe of a patterned floor. A sweep compares
wide windows over a wide range, and each later one follows the slants that the last has found.
"""

import numpy as np
from scipy import linalg

from stereoviz.coding.grid import grid_of
from stereoviz.coding.warping import Warp, nodes_of, prior_spread
from stereoviz.records import Array

# Each sweep's span to either side, in multiples of the usual nearness, and its window in radians.
SWEEPS = ((2.0, 0.3), (1.0, 0.2), (1.0, 0.15))
_OFFSET_STEP, _MAX_OFFSETS = 0.02, 30
# Values below this share of the usual nearness are unlikely, and negative ones impossible.
_FAR = 0.15


def swept(
    warp: Warp, target: Array, noise: float, usual: float, nearness: Array, sweep: tuple[float, float]
) -> Array:
    """A better `nearness` at the nodes. `noise` is the squared error in a node's cell that costs one nat."""
    nodes, area = nodes_of(warp.rows), grid_of(warp.rows).area.astype(np.float32)
    span, window = sweep[0] * usual + _OFFSET_STEP, sweep[1]
    offsets = np.linspace(-span, span, 2 * int(np.clip(span / _OFFSET_STEP, 5, _MAX_OFFSETS)) + 1)
    field, errors = nodes.spread @ nearness, []
    for offset in offsets:
        difference = (warp(field + offset) - target).ravel()
        errors.append(nodes.spread.T @ (area * (difference - area @ difference / area.sum()) ** 2))
    windows = np.exp(-0.5 * (nodes.apart / window) ** 2)
    cost = windows @ np.transpose(errors) / (noise * windows.sum(axis=1, keepdims=True))
    cost += 2 * (offsets / span) ** 2 + 50 * (nearness[:, None] + offsets < _FAR * usual)
    weights = np.exp(cost.min(axis=1, keepdims=True) - cost)
    weights /= weights.sum(axis=1, keepdims=True)
    shift = weights @ offsets
    # Windows overlap, so each counts for less than a measurement of its own.
    variance = (weights @ offsets**2 - shift**2 + (_OFFSET_STEP / 2) ** 2) * (1 + (window / 0.1) ** 2)
    prior = prior_spread(usual) ** 2 * nodes.covariance
    factor = linalg.cho_factor(prior + np.diag(variance), lower=True, check_finite=False)
    return usual + prior @ linalg.cho_solve(factor, nearness + shift - usual, check_finite=False)
