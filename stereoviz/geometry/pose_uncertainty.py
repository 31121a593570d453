"""The uncertainty of a pose given its correspondences, and its propagation to their depths."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.matches import Matches, match_errors
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.pose_refinement import linearised, moved_by, refined
from stereoviz.geometry.triangulation import triangulate
from stereoviz.records import Array

_MIN_MATCHES, _MAX_MATCHES = 20, 1000
# Lens and stitching errors are shared by neighbours, so more matches than this bring no more certainty.
_INDEPENDENT = 200
_INLIER_IN_MEDIANS = 5.0
_STEPS = 10
# A disagreement is reported if it moves the median depth by this fraction and the pose by this many pixels.
_NOTABLE_CHANGE, _NOTABLE_PIXELS = 0.03, 0.35
# Under another pose, a point may recede to at most this many times its depth.
_FARTHEST = 100


@dataclass(frozen=True, eq=False)
class PoseUncertainty:
    """The `pose` in use, the `best` one for the images, and one of `deviations` for each principal axis.

    `warning` says how far the first two are apart, if that matters for the depths.
    """

    pose: Pose
    best: Pose
    deviations: tuple[Pose, ...] = ()
    warning: str | None = None

    @classmethod
    def of(cls, pose: Pose, matches: Matches) -> "PoseUncertainty":
        """The right rays must be as measured, and not projected onto their epipolar circles."""
        matches = matches[:: -(-len(matches) // _MAX_MATCHES) or 1]
        if len(matches) < _MIN_MATCHES or pose.rotation_only:
            return cls(pose, pose)
        best = refined(pose, matches, _STEPS)
        errors = match_errors(best, matches.left, matches.right)
        inliers = matches[errors <= _INLIER_IN_MEDIANS * np.median(errors)]
        jacobian, residuals = linearised(best, inliers.left, inliers.right)
        information, axes = np.linalg.eigh(jacobian.T @ jacobian * min(_INDEPENDENT / len(inliers), 1))
        sigmas = np.minimum(np.sqrt(np.mean(residuals**2) / np.maximum(information, 1e-12)), 1)
        deviations = tuple(moved_by(best, step) for step in (axes * sigmas).T)
        return cls(pose, best, deviations, _disagreement(pose, best, inliers))

    def triangulate(self, left_rays: Array, right_rays: Array, ray_sigma: Array) -> tuple[Array, Array]:
        """Depths under the pose in use, with standard deviations that include its uncertainty."""
        depth, sigma = triangulate(self.pose, left_rays, right_rays, ray_sigma)
        of_pose = np.where(np.isfinite(depth), depth, 0) * self.relative_sigma(left_rays, right_rays)
        return depth, np.hypot(sigma, of_pose)

    def relative_sigma(self, left_rays: Array, right_rays: Array) -> Array:
        """What the pose adds to the standard deviation of each depth, as a fraction of that depth."""
        used, best = (_inverse_depths(pose, left_rays, right_rays) for pose in (self.pose, self.best))
        used = np.maximum(used, 1e-12)
        variance = (used / np.maximum(best, used / _FARTHEST) - 1) ** 2
        for pose in self.deviations:
            variance += ((_inverse_depths(pose, left_rays, right_rays) - best) / used) ** 2
        return np.sqrt(variance)


def _inverse_depths(pose: Pose, left_rays: Array, right_rays: Array) -> Array:
    """In baselines: cos θ + sin θ cot θ′, where the angles are from the direction of the other camera."""
    cos = left_rays @ pose.left_epipole.astype(left_rays.dtype)
    other_cos = right_rays @ pose.right_epipole.astype(right_rays.dtype)
    return cos + other_cos * np.sqrt(np.maximum(1 - cos**2, 0) / np.maximum(1 - other_cos**2, 1e-12))


def _disagreement(pose: Pose, best: Pose, inliers: Matches) -> str | None:
    rotation, translation = pose_difference(pose, best)
    used, better = (_inverse_depths(each, inliers.left, inliers.right) for each in (pose, best))
    change = np.abs(better - used)
    share = float(np.median(change / np.maximum(np.abs(used), 1e-12)))
    if share < _NOTABLE_CHANGE or max(rotation, np.median(change)) < _NOTABLE_PIXELS * inliers.pitch:
        return None
    return (
        f"The images fit another pose better: its rotation differs by {np.degrees(rotation):.2f}° and its "
        f"translation direction by {np.degrees(translation):.1f}°, which changes the median depth by "
        f"{share:.0%}. The depths' standard deviations include this. Correct the pose, or leave it out to "
        "have it estimated."
    )
