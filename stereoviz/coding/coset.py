"""The `coset` scheme's decoder, after the paper's outline.

Of each atom's coset, it takes the member that is like an atom of the reference and lies on that atom's
epipolar circle. The pairs' disparities warp the reference, and the decoded atoms then correct the warp.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.coding.basis import Basis
from stereoviz.coding.stream import Stream, moduli
from stereoviz.coding.warping import NEARNESSES, Warp, kinship, nodes_of, prior_spread
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import cross, dot
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array, Rows

# Costs are sums of squared deviations; two atoms are alike below this.
_ALIKE = 9.0
# A decoded atom's coefficient must be within this share of the warped reference's.
_CONFIRMED_WITHIN = 0.5
_JUDGES = 128
# In nats, for a rival pose that may fit as well as the true one: with little parallax, any translation does.
_HANDICAP = 4.0
# Each rival turn in degrees, with its handicap.
_RIVAL_TURNS = ((4, _HANDICAP), (10, 0.0))
_STAGE = "Pairing atoms"


@dataclass(frozen=True, eq=False)
class Resolved:
    """`codes` are the stream's atoms in full, where `known`.

    `lead` is the log-likelihood of the pose, less that of the best of some wrong ones.
    `agreement` is the share of the fully sent atoms' energy that the warped reference explains.
    """

    image: Array
    nearness: Array | None
    codes: Array
    known: Array
    agreement: float
    lead: float = 0.0


@dataclass(frozen=True, eq=False)
class _Pairings(Rows):
    """A `member` of the coset numbered `owner`, paired with a like atom.

    At nearness s, the pairing costs `cost` + `weight`·(s − `nearness`)².
    """

    member: Array
    owner: Array
    cost: Array
    nearness: Array
    weight: Array

    def cheapest(self, usual: float, spread: float) -> tuple[Array, Array]:
        """At a nearness of `usual` ± `spread`: each coset's best row, if alike enough, and its cost."""
        cost = self.cost + (self.nearness - usual) ** 2 / (1 / self.weight + spread**2)
        rows = np.argsort(cost, kind="stable")[: np.sum(cost < _ALIKE)]
        rows = rows[np.unique(self.owner[rows], return_index=True)[1]]
        return rows, cost[rows]


def resolved_steps(stream: Stream, reference: Stream, image: Array, pose: Pose) -> Job[Resolved]:
    """`image` is the reference's."""
    yield Progress(0.0, _STAGE)
    owner, codes = _members(stream)
    members, ridge = stream.shapes.atoms(codes, stream.coefficients[owner]), stream.shapes.ridge[codes[:, 0]]
    products = Basis(reference.shapes, reference.codes).products(image) * stream.rows / reference.rows
    partners = reference.shapes.atoms(reference.codes, products)
    partner_ridge = reference.shapes.ridge[reference.codes[:, 0]]

    def pairings_of(chosen: Array, supposed: Pose) -> _Pairings:
        same_function = ridge[chosen, None] == partner_ridge
        found = _pairings(
            members[chosen], partners.rotated(supposed.R), same_function, supposed.right_epipole
        )
        return replace(found, member=chosen[found.member], owner=owner[chosen[found.member]])

    def pairing_steps(chosen: Array, supposed: Pose) -> Job[_Pairings]:
        parts, cuts = [], parallel.chunks(len(chosen), 512)
        for part in parallel.imap(lambda cut: pairings_of(chosen[cut], supposed), cuts):
            parts.append(part)
            yield Progress(len(parts) / len(cuts), _STAGE)
        yield Progress(1.0, _STAGE, _Pairings.concatenate(parts))

    pairings = yield from as_part(pairing_steps(np.arange(len(codes)), pose), 0, 0.3)
    # Poses are judged by the strongest atoms alone.
    strongest = np.argsort(-np.abs(stream.levels), kind="stable")[:_JUDGES]
    judges, whole = np.flatnonzero(np.isin(owner, strongest)), strongest[~stream.partial[strongest]]
    basis, coefficients = Basis(stream.shapes, stream.codes[whole]), stream.coefficients[whole]
    poses, fits = [(pose, 0.0), *_rival_poses(pose)], []
    for done, (supposed, handicap) in enumerate(poses):
        span = 0.3 + 0.6 * np.array([done, done + 1]) / len(poses)
        paired = yield from as_part(pairing_steps(judges, supposed), *span)
        tried = NEARNESSES if supposed is pose else NEARNESSES[::2]
        with parallel.serial_blas():
            warp = Warp(image, supposed, stream.rows)
            fits.append(_fits(paired, basis, coefficients, warp, tried) - handicap)
    usual, lead = float(NEARNESSES[fits[0].argmax()]), float(fits[0].max() - np.max(fits[1:]))
    with parallel.serial_blas():
        resolved = _resolve(stream, pairings, codes, Warp(image, pose, stream.rows), usual)
    yield Progress(1.0, _STAGE, replace(resolved, lead=lead))


def _fits(pairings: _Pairings, basis: Basis, coefficients: Array, warp: Warp, tried: Array) -> Array:
    """The log-likelihood of each nearness `tried`, by the pairs and by the atoms that were sent in full."""
    supports = [np.sum(_ALIKE - pairings.cheapest(each, each / 4)[1]) for each in tried]
    misfits = [np.sum(np.abs(basis.products(warp(each)) - coefficients)) + 1 for each in tried]
    return np.array(supports) / 4 - len(coefficients) * np.log(misfits)


def _rival_poses(pose: Pose) -> list[tuple[Pose, float]]:
    """The pose with t reversed or at right angles, or turned a little about an axis; each with a handicap."""
    across = pose.baseline * np.linalg.svd(pose.t[None])[2][1:]
    rivals = [(Pose(pose.R, t), _HANDICAP) for t in (-pose.t, *across, *-across)]
    for degrees, handicap in _RIVAL_TURNS:
        turns = Rotation.from_rotvec(degrees * np.vstack([np.eye(3), -np.eye(3)]), degrees=True)
        rivals += [(Pose(turn @ pose.R, pose.t), handicap) for turn in turns.as_matrix()]
    return rivals


def _members(stream: Stream) -> tuple[Array, Array]:
    """Every atom that each remainder may stand for: the number of its row in the stream, and its code."""
    shapes, (site_moduli, turn_moduli) = stream.shapes, moduli(stream.shapes, "coset")
    rows = [
        (owner, shape, whole_site, whole_turn)
        for owner, (shape, site, turn) in enumerate(stream.codes.tolist())
        for whole_site in range(site, shapes.sites[shape], site_moduli[shape])
        for whole_turn in range(turn, shapes.turns[shape], turn_moduli[shape])
    ]
    table = np.array(rows, np.int64).reshape(-1, 4)
    return table[:, 0], table[:, 1:]


def _pairings(members: Atom, partners: Atom, same_function: Array, travel: Array) -> _Pairings:
    """`partners` are turned into the members' axes, where nearness s moves one to `ray` + s·`travel`."""
    ratio = members.coefficient[:, None] * partners.coefficient > 0
    near = members.ray @ partners.ray.T > 0.6
    width = np.abs(np.log(members.alpha)[:, None] - np.log(partners.alpha)) < 0.8
    member, partner = np.nonzero(same_function & ratio & near & width)
    ours, theirs = members[member], partners[partner]
    along = cross(ours.ray, ours.across)
    alpha, beta = np.minimum(ours.alpha, theirs.alpha), np.minimum(ours.beta, theirs.beta)
    cost = (
        (np.log(ours.alpha / theirs.alpha) / 0.3) ** 2
        + (np.log(ours.beta / theirs.beta) / 0.55) ** 2
        + (np.log(ours.coefficient / theirs.coefficient) / 0.25) ** 2
        + (dot(along, theirs.across) * np.maximum(alpha / beta, 2) / 0.5) ** 2
    )
    axes = np.stack([ours.across * alpha[:, None] / 0.25, along * beta[:, None] / 0.5], axis=1)
    offset, rate = dot(axes, theirs.ray[:, None]), axes @ travel
    weight = dot(rate, rate) + 1e-9
    nearness = -dot(offset, rate) / weight
    found = _Pairings(member, member, cost + dot(offset, offset) - weight * nearness**2, nearness, weight)
    return found[found.cost < _ALIKE]


def _resolve(stream: Stream, pairings: _Pairings, codes: Array, warp: Warp, usual: float) -> Resolved:
    coset, nodes = stream.partial, nodes_of(stream.rows)
    rays = stream.shapes.atoms(codes).ray

    def field(pairs: _Pairings) -> Array:
        """The likeliest smooth nearness, given the pairs' own."""
        places, variance = rays[pairs.member], prior_spread(usual) ** 2
        covariance = variance * kinship(places, places) + np.diag(2 / pairs.weight)
        pull = variance * np.linalg.solve(covariance, pairs.nearness - usual)
        return nodes.spread @ np.maximum(usual + kinship(nodes.rays, places) @ pull, 0)

    pairs = pairings[pairings.cheapest(usual, prior_spread(usual))[0]]
    sent = stream.coefficients[pairs.owner]
    misfit = Basis(stream.shapes, codes[pairs.member]).products(warp(field(pairs))) / sent - 1
    pairs = pairs[np.abs(misfit) < _CONFIRMED_WITHIN]
    nearness = field(pairs)
    warped = warp(nearness)

    decoded, known = stream.codes.copy(), ~coset
    decoded[pairs.owner], known[pairs.owner] = codes[pairs.member], True
    basis = Basis(stream.shapes, decoded[known])
    lacking = stream.coefficients[known] - basis.products(warped)
    # The quantiser's noise would be magnified where atoms overlap.
    correction = np.linalg.solve(basis.gram + 0.1 * np.eye(len(lacking)), lacking)
    image = warped - basis.grid.mean(warped) + stream.mean + basis.image(correction)
    whole = ~coset[known]
    agreement = 1 - np.sum(lacking[whole] ** 2) / max(np.sum(stream.coefficients[known][whole] ** 2), 1e-9)
    return Resolved(image, nearness.reshape(stream.rows, -1), decoded, known, float(agreement))
