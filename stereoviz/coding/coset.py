"""The decoder of the `coset` scheme, which follows the outline in Section VII-A of the paper.

The stream gives only the coset of each small atom. The decoder selects the member of the coset that resembles
an atom of the reference and lies on that atom's epipolar circle. The disparities of these correspondences
warp the reference, and the decoded atoms then correct the warped image.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.coding.atom_matrix import AtomMatrix
from stereoviz.coding.depth import DataTerm
from stereoviz.coding.stream import Stream, index_moduli
from stereoviz.coding.warping import (
    CONSTANT_INVERSE_DEPTHS,
    Warp,
    control_points,
    prior_covariance,
    prior_sigma,
)
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import cross, dot
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array, Rows

# A matching cost is a sum of squared, normalised differences. Two atoms may correspond below this cost.
_MAX_COST = 9.0
# A decoded atom is an outlier if its coefficient differs by more than this from the warped reference's.
_MAX_RELATIVE_ERROR = 0.5
# The pose is verified on this many of the strongest atoms.
_VERIFICATION_ATOMS = 128
# The log-likelihood, in nats, that is subtracted for a wrong pose that may fit as well as the correct one.
# With little parallax, for example, any translation fits.
_AMBIGUITY_PENALTY = 4.0
# The rotation errors of the alternative poses, in degrees, each with its penalty.
_ALTERNATIVE_ROTATIONS = ((4, _AMBIGUITY_PENALTY), (10, 0.0))
_STAGE = "Decoding cosets"


@dataclass(frozen=True, eq=False)
class CosetDecoding:
    """`indices` are the atoms' full indices wherever `resolved` is True.

    `agreement` is the fraction of the fully sent atoms' energy that the warped reference explains.
    `pose_margin` is the log-likelihood of the given pose minus that of the best alternative pose.
    `data` compares a warped reference with the resolved atoms, if there are any.
    """

    image: Array
    inverse_depth: Array | None
    indices: Array
    resolved: Array
    agreement: float
    data: DataTerm | None
    pose_margin: float = 0.0


@dataclass(frozen=True, eq=False)
class _CosetMatches(Rows):
    """Candidate correspondences, each between a `member` of a `coset` and a similar reference atom.

    At the inverse depth s, a candidate costs `cost` + `weight`·(s − `inverse_depth`)².
    """

    member: Array
    coset: Array
    cost: Array
    inverse_depth: Array
    weight: Array

    def best_per_coset(self, prior_mean: float, sigma: float) -> tuple[Array, Array]:
        """The row and the cost of each coset's best candidate, if it has one, under a Gaussian prior on s."""
        cost = self.cost + (self.inverse_depth - prior_mean) ** 2 / (1 / self.weight + sigma**2)
        rows = np.argsort(cost, kind="stable")[: np.sum(cost < _MAX_COST)]
        rows = rows[np.unique(self.coset[rows], return_index=True)[1]]
        return rows, cost[rows]


def decode_cosets_steps(
    stream: Stream, reference: Stream, reference_image: Array, pose: Pose
) -> Job[CosetDecoding]:
    """Decode the cosets under the given pose, and measure how much better it fits than some wrong poses."""
    yield Progress(0.0, _STAGE)
    coset, indices = _coset_members(stream)
    members = stream.shapes.atoms(indices, stream.coefficients[coset])
    products = AtomMatrix(reference.shapes, reference.indices).analyse(reference_image)
    reference_atoms = reference.shapes.atoms(reference.indices, products * stream.rows / reference.rows)
    is_ridge = stream.shapes.is_ridge[indices[:, 0]]
    reference_is_ridge = reference.shapes.is_ridge[reference.indices[:, 0]]

    def match(chosen: Array, hypothesis: Pose) -> _CosetMatches:
        same_function = is_ridge[chosen, None] == reference_is_ridge
        rotated = reference_atoms.rotated(hypothesis.R)
        matches = _match_atoms(members[chosen], rotated, same_function, hypothesis.right_epipole)
        return replace(matches, member=chosen[matches.member], coset=coset[chosen[matches.member]])

    def match_steps(chosen: Array, hypothesis: Pose) -> Job[_CosetMatches]:
        parts, chunks = [], parallel.chunks(len(chosen), 512)
        for part in parallel.imap(lambda chunk: match(chosen[chunk], hypothesis), chunks):
            parts.append(part)
            yield Progress(len(parts) / len(chunks), _STAGE)
        yield Progress(1.0, _STAGE, _CosetMatches.concatenate(parts))

    all_matches = yield from as_part(match_steps(np.arange(len(indices)), pose), 0, 0.3)
    strongest = np.argsort(-np.abs(stream.levels), kind="stable")[:_VERIFICATION_ATOMS]
    strongest_members = np.flatnonzero(np.isin(coset, strongest))
    fully_sent = strongest[~stream.partial[strongest]]
    atoms = AtomMatrix(stream.shapes, stream.indices[fully_sent])
    hypotheses, scores = [(pose, 0.0), *_alternative_poses(pose)], []
    for done, (hypothesis, penalty) in enumerate(hypotheses):
        fractions = 0.3 + 0.6 * np.array([done, done + 1]) / len(hypotheses)
        matches = yield from as_part(match_steps(strongest_members, hypothesis), *fractions)
        candidates = CONSTANT_INVERSE_DEPTHS if hypothesis is pose else CONSTANT_INVERSE_DEPTHS[::2]
        with parallel.serial_blas():
            warp = Warp(reference_image, hypothesis, stream.rows)
            likelihoods = _log_likelihoods(matches, atoms, stream.coefficients[fully_sent], warp, candidates)
        scores.append(likelihoods - penalty)
    prior_mean = float(CONSTANT_INVERSE_DEPTHS[scores[0].argmax()])
    with parallel.serial_blas():
        warp = Warp(reference_image, pose, stream.rows)
        decoding = _reconstruct(stream, all_matches, indices, warp, prior_mean)
    yield Progress(1.0, _STAGE, replace(decoding, pose_margin=float(scores[0].max() - np.max(scores[1:]))))


def _log_likelihoods(
    matches: _CosetMatches, atoms: AtomMatrix, coefficients: Array, warp: Warp, inverse_depths: Array
) -> Array:
    """The log-likelihood of each constant inverse depth, from the matches and from the fully sent `atoms`."""
    support = [np.sum(_MAX_COST - matches.best_per_coset(each, each / 4)[1]) for each in inverse_depths]
    errors = [np.sum(np.abs(atoms.analyse(warp(each)) - coefficients)) + 1 for each in inverse_depths]
    return np.array(support) / 4 - len(coefficients) * np.log(errors)


def _alternative_poses(pose: Pose) -> list[tuple[Pose, float]]:
    """Wrong poses with their penalties: t is reversed or perpendicular, or R is off by a small rotation."""
    perpendicular = pose.baseline * np.linalg.svd(pose.t[None])[2][1:]
    poses = [(Pose(pose.R, t), _AMBIGUITY_PENALTY) for t in (-pose.t, *perpendicular, *-perpendicular)]
    for degrees, penalty in _ALTERNATIVE_ROTATIONS:
        errors = Rotation.from_rotvec(degrees * np.vstack([np.eye(3), -np.eye(3)]), degrees=True)
        poses += [(Pose(error @ pose.R, pose.t), penalty) for error in errors.as_matrix()]
    return poses


def _coset_members(stream: Stream) -> tuple[Array, Array]:
    """Every member of every coset: the coset's row in the stream, and the member's full index."""
    shapes, (position_moduli, orientation_moduli) = stream.shapes, index_moduli(stream.shapes, "coset")
    rows = [
        (coset, shape, full_position, full_orientation)
        for coset, (shape, position, orientation) in enumerate(stream.indices.tolist())
        for full_position in range(position, shapes.position_count[shape], position_moduli[shape])
        for full_orientation in range(orientation, shapes.orientation_count[shape], orientation_moduli[shape])
    ]
    table = np.array(rows, np.int64).reshape(-1, 4)
    return table[:, 0], table[:, 1:]


def _match_atoms(members: Atom, reference: Atom, same_function: Array, translation: Array) -> _CosetMatches:
    """Compare the scales, coefficients, orientations and positions of all plausible atom pairs.

    The `reference` atoms are already rotated into the right camera's frame. There, the inverse depth s moves
    an atom to `ray` + s·`translation`.
    """
    same_sign = members.coefficient[:, None] * reference.coefficient > 0
    near = members.ray @ reference.ray.T > 0.6
    similar_width = np.abs(np.log(members.alpha)[:, None] - np.log(reference.alpha)) < 0.8
    member, partner = np.nonzero(same_function & same_sign & near & similar_width)
    right, left = members[member], reference[partner]
    along = cross(right.ray, right.across)
    alpha, beta = np.minimum(right.alpha, left.alpha), np.minimum(right.beta, left.beta)
    cost = (
        (np.log(right.alpha / left.alpha) / 0.3) ** 2
        + (np.log(right.beta / left.beta) / 0.55) ** 2
        + (np.log(right.coefficient / left.coefficient) / 0.25) ** 2
        + (dot(along, left.across) * np.maximum(alpha / beta, 2) / 0.5) ** 2
    )
    # The offset between the centres, in units of the atom's width and length, is linear in s.
    axes = np.stack([right.across * alpha[:, None] / 0.25, along * beta[:, None] / 0.5], axis=1)
    offset, jacobian = dot(axes, left.ray[:, None]), axes @ translation
    weight = dot(jacobian, jacobian) + 1e-9
    inverse_depth = -dot(offset, jacobian) / weight
    cost = cost + dot(offset, offset) - weight * inverse_depth**2
    return _CosetMatches(member, member, cost, inverse_depth, weight)[cost < _MAX_COST]


def _reconstruct(
    stream: Stream, candidates: _CosetMatches, indices: Array, warp: Warp, prior_mean: float
) -> CosetDecoding:
    """Select a member of each coset, reject the outliers, warp the reference, and correct the result."""
    points, rays = control_points(stream.rows), stream.shapes.atoms(indices).ray

    def dense_inverse_depth(matches: _CosetMatches) -> Array:
        """The Gaussian-process posterior mean at every pixel, given the inverse depths of the matches."""
        observed, variance = rays[matches.member], prior_sigma(prior_mean) ** 2
        covariance = variance * prior_covariance(observed, observed) + np.diag(2 / matches.weight)
        weights = variance * np.linalg.solve(covariance, matches.inverse_depth - prior_mean)
        at_points = prior_mean + prior_covariance(points.rays, observed) @ weights
        return points.interpolation @ np.maximum(at_points, 0)

    matches = candidates[candidates.best_per_coset(prior_mean, prior_sigma(prior_mean))[0]]
    predicted = AtomMatrix(stream.shapes, indices[matches.member]).analyse(warp(dense_inverse_depth(matches)))
    inliers = matches[np.abs(predicted / stream.coefficients[matches.coset] - 1) < _MAX_RELATIVE_ERROR]
    inverse_depth = dense_inverse_depth(inliers)
    warped = warp(inverse_depth)

    decoded, resolved = stream.indices.copy(), ~stream.partial
    decoded[inliers.coset], resolved[inliers.coset] = indices[inliers.member], True
    atoms, coefficients = AtomMatrix(stream.shapes, decoded[resolved]), stream.coefficients[resolved]
    residual = coefficients - atoms.analyse(warped)
    # Without regularisation, the quantisation noise would be amplified where atoms overlap.
    gram = atoms.gram + 0.1 * np.eye(len(residual))
    correction = np.linalg.solve(gram, residual)
    image = warped - atoms.grid.mean(warped) + stream.mean + atoms.synthesise(correction)
    fully_sent = ~stream.partial[resolved]
    agreement = 1 - np.sum(residual[fully_sent] ** 2) / max(np.sum(coefficients[fully_sent] ** 2), 1e-9)
    data = DataTerm(stream, atoms, np.linalg.solve(gram, coefficients)) if resolved.any() else None
    return CosetDecoding(
        image, inverse_depth.reshape(stream.rows, -1), decoded, resolved, float(agreement), data
    )
