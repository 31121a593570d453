"""The relative poses that fit five pairs of rays, for many samples at once.

PoseLib finds them, but it has no build for Linux or Windows on Arm, or for Python 3.15. There, the solver of
Stewénius, Engels and Nistér, "Recent developments on direct relative orientation" (2006), takes its place,
as OpenCV's is several times slower. Five epipolar constraints leave E = xX + yY + zZ + W. Ten cubic equations
make E an essential matrix, and their solutions are the eigenvectors of multiplication by x.
"""

from itertools import combinations_with_replacement, product

import numpy as np

from stereoviz.records import Array

try:
    import poselib
except ModuleNotFoundError:
    poselib = None

# A monomial is a sorted triple of indices into (x, y, z, 1). The ten of degree three come first, and the
# others are the basis in which those are expressed.
_MONOMIALS = sorted(combinations_with_replacement(range(4), 3), key=lambda monomial: 3 in monomial)
_BASIS = _MONOMIALS[10:]
_MONOMIAL_FROM_TRIPLE = np.eye(20)[[_MONOMIALS.index(tuple(sorted(t))) for t in product(range(4), repeat=3)]]  # type: ignore[arg-type]
_BASIS_TIMES_X = [_MONOMIALS.index((0, first, second)) for first, second, _ in _BASIS]
_LINEAR = [_BASIS.index((index, 3, 3)) for index in range(4)]
# A solution of a degenerate sample is dropped if its R is further than this from a rotation.
_TOLERANCE = 1e-6


def five_point_poses(left: Array, right: Array) -> Array:
    """Every [R | t], (poses, 3, 4), that puts a sample's five points in front of both cameras.

    `left` and `right` are unit rays of shape (samples, 5, 3).
    """
    if poselib is None:
        return _by_eigenvectors(np.asarray(left, float), np.asarray(right, float))
    solutions = map(poselib.relpose_5pt, left, right)
    return np.reshape([pose.Rt for poses in solutions for pose in poses], (-1, 3, 4))


def _by_eigenvectors(left: Array, right: Array) -> Array:
    sample, essential = _essential_matrices(left, right)
    essential *= np.sqrt(2) / np.linalg.norm(essential, axis=(1, 2), keepdims=True)
    # For E = [t]×R, the cofactors are t tᵀR, and R is their difference from [t]×E.
    cofactors = np.cross(essential[:, [1, 2, 0]], essential[:, [2, 0, 1]])
    lengths = np.linalg.norm(cofactors, axis=1)
    t = cofactors[np.arange(len(sample)), :, lengths.argmax(axis=1)]
    t /= np.maximum(lengths.max(axis=1, keepdims=True), _TOLERANCE)
    crossed = np.cross(t[:, :, None], essential, axis=1)
    R, t, sample = (
        np.vstack([cofactors - crossed, cofactors + crossed]),
        np.tile(t, (2, 1)),
        np.tile(sample, 2),
    )

    rotated, seen = left[sample] @ R.mT, right[sample]
    cosine = np.einsum("npi,npi->np", rotated, seen)
    before, after = (np.einsum("npi,ni->np", rays, t) for rays in (rotated, seen))
    # The signs of the ten depths; reversing t reverses them all.
    votes = np.sign(np.hstack([cosine * after - before, after - cosine * before])).sum(axis=1)
    valid = (np.abs(votes) == 10) & (np.abs(R @ R.mT - np.eye(3)).max(axis=(1, 2)) < _TOLERANCE)
    return np.dstack([R, t * np.sign(votes)[:, None]])[valid]


def _essential_matrices(left: Array, right: Array) -> tuple[Array, Array]:
    """Every real solution, (solutions, 3, 3), after the number of its sample."""
    constraints = (right[..., None] * left[..., None, :]).reshape(-1, 5, 9)
    null_space = np.linalg.qr(constraints.mT, mode="complete").Q[:, :, 5:].mT.copy()
    equations = _cubic_equations(null_space.reshape(-1, 4, 3, 3))
    regular = np.flatnonzero(np.abs(np.linalg.det(equations[:, :, :10])) > 1e-200)
    cubics = -np.linalg.solve(equations[regular, :, :10], equations[regular, :, 10:])
    in_basis = np.concatenate([cubics, np.broadcast_to(np.eye(10), cubics.shape)], axis=1)
    values, vectors = np.linalg.eig(in_basis[:, _BASIS_TIMES_X])
    row, column = np.nonzero(values.imag == 0)
    weights = vectors.real[row, :, column][:, _LINEAR]
    finite = weights.any(axis=1)
    sample = regular[row[finite]]
    return sample, (weights[finite, None] @ null_space[sample]).reshape(-1, 3, 3)


def _cubic_equations(span: Array) -> Array:
    """The coefficients, (samples, 10, 20), of 2EEᵀE − tr(EEᵀ)E and det E, for E in a span (samples, 4, 3, 3).

    The indices a, b and c run over the span, and i and j over E.
    """
    count, rows, flat = len(span), span.reshape(-1, 12, 3), span.reshape(-1, 4, 9)
    aibcj = (rows @ rows.mT).reshape(count, 48, 3) @ span.swapaxes(1, 2).reshape(count, 3, 12)
    product_term = aibcj.reshape(count, 4, 3, 4, 4, 3).transpose(0, 2, 5, 1, 3, 4).reshape(count, 9, 64)
    trace_term = (flat @ flat.mT).reshape(count, 1, 16, 1) * flat.mT[:, :, None]
    determinant = span[:, :, 0] @ np.cross(span[:, :, None, 1], span[:, None, :, 2]).reshape(count, 16, 3).mT
    by_triple = [2 * product_term - trace_term.reshape(count, 9, 64), determinant.reshape(count, 1, 64)]
    return np.concatenate(by_triple, axis=1) @ _MONOMIAL_FROM_TRIPLE
