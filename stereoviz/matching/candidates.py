"""MVMP's pairs with their alignments, and how they become judged `Pairs`."""

from dataclasses import dataclass, fields, replace

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.distance import epipolar_distance
from stereoviz.geometry.epipolar import epipolar_error
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import carry
from stereoviz.geometry.triangulation import triangulate
from stereoviz.matching.pairs import Origin, Pairs, Verdict
from stereoviz.matching.placement import Places
from stereoviz.matching.settings import MatchSettings
from stereoviz.matching.verification import verify
from stereoviz.pursuit.energy import Variances, Weights
from stereoviz.pursuit.mvmp import Pursuit
from stereoviz.records import Array, Rows
from stereoviz.sphere.alignment import Alignment, align
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import cut_patches

_PER_TASK = 2000


@dataclass(frozen=True, eq=False)
class Candidates(Rows):
    left: Atom
    right: Atom
    W: Array
    origin: Origin
    aligned: Alignment

    @classmethod
    def at(cls, pair: StereoPair, places: Places, pursuit: Pursuit, rho: float) -> "Candidates":
        """Run MVMP at each place that is neither flat nor masked, and align what it picks."""
        patches, _ = cut_patches(pair, places.left_frames, places.right_frames, places.pitch)
        coded = pursuit.code(patches, Weights.of(rho, Variances(), places.pitch))
        left, right = _in_one_row(coded.left), _in_one_row(coded.right)
        patch, step = np.divmod(np.arange(len(left)), pursuit.atoms)
        origin = Origin(
            patches.left_frames[patch], patches.right_frames[patch], np.full(len(step), places.pitch), step
        )
        aligned = align(pair, round(np.pi / places.pitch), left.ray, right.ray)
        return cls(left, right, coded.W.ravel(), origin, aligned)

    def verified(self, pose: Pose, settings: MatchSettings) -> Pairs:
        return self.with_verdicts(verify(pose, self.left.ray, self.right.ray, self.aligned), pose, settings)

    def with_verdicts(self, verdict: Array, pose: Pose, settings: MatchSettings) -> Pairs:
        good = np.flatnonzero(verdict == Verdict.VERIFIED)
        right = replace(self.right, ray=self.right.ray.copy(), across=self.right.across.copy())
        right.ray[good] = self.aligned.ray[good]
        right.across[good] = carry(self.right.across[good], self.right.ray[good], right.ray[good])
        error = epipolar_error(pose, self.left.ray, right.ray)
        pairs = Pairs(
            self.left, right, None, self.right, None, verdict, self.aligned.ncc, error, None, None,
            self.origin, pose, settings,
        )  # fmt: skip
        if pose.rotation_only:
            return pairs
        distance, (depth, sigma) = self.W.copy(), np.full((2, len(self)), np.inf)

        def measure(rows: Array) -> None:
            left = self.left[rows]
            distance[rows] = epipolar_distance(left, right[rows], pose)
            depth[rows], sigma[rows] = triangulate(pose, left.ray, right.ray[rows], self.aligned.sigma[rows])

        list(parallel.imap(measure, (good[part] for part in parallel.chunks(len(good), _PER_TASK))))
        return replace(pairs, W=distance, mvmp_W=self.W, depth=depth, depth_sigma=sigma)


def _in_one_row(atoms: Atom) -> Atom:
    columns = (getattr(atoms, field.name) for field in fields(atoms))
    return Atom(*(column.reshape(-1, *column.shape[2:]) for column in columns))
