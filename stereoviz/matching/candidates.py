"""MVMP's pairs with their alignments, and how they become verified `Pairs`."""

from dataclasses import dataclass, fields, replace

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.epipolar_distance import epipolar_distance
from stereoviz.geometry.epipolar import epipolar_error, plane_homography
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.pose_uncertainty import PoseUncertainty
from stereoviz.geometry.rays import parallel_transport
from stereoviz.matching.pairs import Origin, Pairs, Verdict
from stereoviz.matching.placement import Places
from stereoviz.matching.settings import MatchSettings
from stereoviz.matching.verification import verify
from stereoviz.pursuit.energy import Variances, Weights
from stereoviz.pursuit.mvmp import Pursuit
from stereoviz.records import Array, Rows
from stereoviz.sphere.alignment import Alignment, align, pose_uncertainty
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs, cut_patches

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
        patches, kept = cut_for_pursuit(pair, places)
        coded = pursuit.code(patches, Weights.of(rho, Variances(), places.pitch))
        left, right, distance = _in_one_row(coded.left), _in_one_row(coded.right), coded.W.ravel()
        patch, step = np.divmod(np.arange(len(left)), pursuit.atoms)
        each = places[np.flatnonzero(kept)[patch]]
        if each.planes is not None:
            right = right.warped(plane_homography(pair.known_pose, each.planes))
            distance = epipolar_distance(left, right, pair.known_pose)
        origin = Origin(
            each.left_frames, each.right_frames, np.full(len(step), each.pitch), step, each.planes
        )
        aligned = align(pair, round(np.pi / each.pitch), left.ray, right.ray, each.planes)
        return cls(left, right, distance, origin, aligned)

    def verified(self, pose: Pose, settings: MatchSettings) -> tuple[Pairs, str | None]:
        """The pairs, and a warning if they fit another pose better."""
        verdict = verify(pose, self.left.ray, self.right.ray, self.aligned)
        good = verdict == Verdict.VERIFIED
        uncertainty = pose_uncertainty(pose, self.left.ray[good], self.aligned[good], settings.rows)
        return self.with_verdicts(verdict, uncertainty, settings), uncertainty.warning

    def with_verdicts(self, verdict: Array, uncertainty: PoseUncertainty, settings: MatchSettings) -> Pairs:
        good, pose = np.flatnonzero(verdict == Verdict.VERIFIED), uncertainty.pose
        right = replace(self.right, ray=self.right.ray.copy(), across=self.right.across.copy())
        right.ray[good] = self.aligned.ray[good]
        right.across[good] = parallel_transport(
            self.right.across[good], self.right.ray[good], right.ray[good]
        )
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
            depth[rows], sigma[rows] = uncertainty.triangulate(
                left.ray, right.ray[rows], self.aligned[rows].right_sigma
            )

        list(parallel.imap(measure, (good[part] for part in parallel.chunks(len(good), _PER_TASK))))
        return replace(pairs, W=distance, mvmp_W=self.W, depth=depth, depth_sigma=sigma)


def cut_for_pursuit(pair: StereoPair, places: Places) -> tuple[PatchPairs, Array]:
    """The patch pairs that are neither flat nor masked, and which places those are.

    On a plane, the right patch is warped to look like the left one, and so is in the left camera's frame.
    """
    if places.planes is None:
        return cut_patches(pair, places.left_frames, places.right_frames, places.pitch)
    pose = pair.known_pose
    warped = plane_homography(pose, places.planes) @ places.left_frames
    patches, kept = cut_patches(pair, places.left_frames, warped, places.pitch)
    frames, translation = patches.left_frames, Pose(np.eye(3), -pose.left_epipole)
    return PatchPairs.posed(patches.left, patches.right, frames, frames, translation, places.pitch), kept


def _in_one_row(atoms: Atom) -> Atom:
    columns = (getattr(atoms, field.name) for field in fields(atoms))
    return Atom(*(column.reshape(-1, *column.shape[2:]) for column in columns))
