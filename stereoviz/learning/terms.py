"""The three energy terms that depend on the scales (equation 30), each with its gradient in log-scales.

Every kernel fills `energy`, one value for each patch pair, and adds to `gradient`, which has a row of
(∂/∂log α, ∂/∂log β) for each scale. `scale_index`, (2, patches, atoms), is each atom's row.
"""

import numpy as np

from stereoviz.atoms.epipolar_distance import NODE_U, NODE_V, NODE_WEIGHTS
from stereoviz.kernels import kernel
from stereoviz.records import Array


@kernel
def _inner(first: Array, second: Array) -> float:
    total = first[0] * second[0]
    for i in range(1, len(first)):
        total += first[i] * second[i]
    return total


@kernel
def fidelity(
    signals: Array,
    values: Array,
    by_alpha: Array,
    by_beta: Array,
    coefficients: Array,
    scale_index: Array,
    weight: float,
    energy: Array,
    gradient: Array,
) -> None:
    """‖y − Σ a g/‖g‖‖² on both sides, from each atom's g and its two derivatives over the pixels."""
    atoms = scale_index.shape[2]
    residual = np.empty(values.shape[3], values.dtype)
    squares, factors = np.empty(atoms), np.empty(atoms, values.dtype)
    energy[:] = 0
    for side in range(2):
        for patch in range(len(energy)):
            signal = signals[side, patch]
            for i in range(len(residual)):
                residual[i] = signal[i]
            for k in range(atoms):
                atom = values[side, patch, k]
                squares[k] = _inner(atom, atom)
                factors[k] = coefficients[side, patch, k] / np.sqrt(squares[k])
                factor = factors[k]
                for i in range(len(residual)):
                    residual[i] -= factor * atom[i]
            energy[patch] += weight * _inner(residual, residual)
            for k in range(atoms):
                atom = values[side, patch, k]
                # The norm's own derivative removes the part of g′ that lies along g.
                along = _inner(residual, atom) / squares[k]
                for axis in range(2):
                    derivative = by_beta[side, patch, k] if axis else by_alpha[side, patch, k]
                    projection = _inner(residual, derivative) - along * _inner(atom, derivative)
                    gradient[scale_index[side, patch, k], axis] -= 2 * weight * factors[k] * projection


@kernel
def _node_rays(scales: Array) -> Array:
    """(scales, nodes, 3, 3): each node's ray in its atom's frame, and that ray's two derivatives."""
    rays = np.empty((len(scales), len(NODE_U), 3, 3))
    for row in range(len(scales)):
        for node in range(len(NODE_U)):
            x, y = NODE_U[node] / scales[row, 0], NODE_V[node] / scales[row, 1]
            shrink = 1 / (1 + (x * x + y * y) / 4)
            by_x, by_y = (shrink * x) ** 2 / 2, (shrink * y) ** 2 / 2
            out = rays[row, node]
            out[0, 0], out[0, 1], out[0, 2] = x * shrink, y * shrink, 2 * shrink - 1
            out[1, 0], out[1, 1], out[1, 2] = x * (by_x - shrink), y * by_x, 2 * by_x
            out[2, 0], out[2, 1], out[2, 2] = x * by_y, y * (by_y - shrink), 2 * by_y
    return rays


@kernel
def epipolar(
    scales: Array, essential: Array, scale_index: Array, weight: float, energy: Array, gradient: Array
) -> None:
    """ΣW, with `essential`, (patches, atoms, 3, 3), expressed in the frames of each pair's two atoms."""
    rays = _node_rays(scales)
    energy[:] = 0
    for patch in range(len(energy)):
        for k in range(scale_index.shape[2]):
            left, right = scale_index[0, patch, k], scale_index[1, patch, k]
            for node in range(len(NODE_WEIGHTS)):
                residual = left_alpha = left_beta = right_alpha = right_beta = 0.0
                for i in range(3):
                    from_left = from_right = 0.0
                    for j in range(3):
                        from_left += essential[patch, k, i, j] * rays[left, node, 0, j]
                        from_right += essential[patch, k, j, i] * rays[right, node, 0, j]
                    residual += from_left * rays[right, node, 0, i]
                    right_alpha += from_left * rays[right, node, 1, i]
                    right_beta += from_left * rays[right, node, 2, i]
                    left_alpha += from_right * rays[left, node, 1, i]
                    left_beta += from_right * rays[left, node, 2, i]
                factor = 4 * weight * NODE_WEIGHTS[node] * residual
                energy[patch] += factor * residual / 2
                gradient[left, 0] += factor * left_alpha
                gradient[left, 1] += factor * left_beta
                gradient[right, 0] += factor * right_alpha
                gradient[right, 1] += factor * right_beta


@kernel
def coefficient(
    scales: Array, coefficients: Array, scale_index: Array, weight: float, energy: Array, gradient: Array
) -> None:
    """Σ(b − a√J)², with J = α_l β_l / (α_r β_r)."""
    energy[:] = 0
    for patch in range(len(energy)):
        for k in range(scale_index.shape[2]):
            left, right = scale_index[0, patch, k], scale_index[1, patch, k]
            growth = scales[left, 0] * scales[left, 1] / (scales[right, 0] * scales[right, 1])
            expected = coefficients[0, patch, k] * np.sqrt(growth)
            mismatch = coefficients[1, patch, k] - expected
            energy[patch] += weight * mismatch * mismatch
            for axis in range(2):
                gradient[left, axis] -= weight * mismatch * expected
                gradient[right, axis] += weight * mismatch * expected
