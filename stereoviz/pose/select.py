"""From matches to a pose that can be believed, or to the reason why there is none."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, comb

from stereoviz import parallel
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.matches import INLIER_WITHIN, Matches
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.rays import angle_between, dot
from stereoviz.pose.features import probe_frames, seen_share, standardised
from stereoviz.pose.inliers import inliers_of, support_of
from stereoviz.pose.ransac import MIN_MATCHES, robust_pose
from stereoviz.pose.result import Support
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, contrast
from stereoviz.sphere.sampling import sample_windows

NO_MOTION = Pose(np.eye(3), np.zeros(3))
# Pixels. A match that moves less may show the tripod, the rig or a mirror's border.
_STILL_WITHIN = 1.0
_ALIKE_NCC = 0.7
_MOSTLY = 0.7
_MAX_FALSE_ALARMS = 1e-2
_SHUFFLES = 20


@dataclass(frozen=True, eq=False)
class Fit:
    """A pose and the matches that judge it. `still_counts` is False where still ones were left out."""

    pose: Pose
    matches: Matches
    support: Support
    still_counts: bool
    significant: bool

    @property
    def plain(self) -> bool:
        """So well supported that neither a second start nor more evidence is worth its time."""
        support = self.support
        return self.significant and support.coverage >= 0.25 and support.inliers >= 0.4 * support.matches


def moving(matches: Matches) -> Matches:
    return matches[angle_between(matches.left, matches.right) > _STILL_WITHIN * matches.pitch]


@parallel.serial_blas()
def fit_matches(pair: StereoPair, matches: Matches, seed: int) -> Fit:
    """Things fixed to the camera vote for no motion, so they count only if most of the view is still."""
    fit = _fit(pair, moving(matches), seed, still_counts=False)
    rotated = pose_difference(fit.pose, NO_MOTION)[0] > 3 * _STILL_WITHIN * matches.pitch
    if (fit.significant and rotated) or not _mostly_still(pair, matches.rows):
        return fit
    return _fit(pair, matches, seed, still_counts=True)


def require_texture(pair: StereoPair, rows: int) -> None:
    for side, view in (("left", pair.left), ("right", pair.right)):
        name = view.path or f"The {side} image"
        grey = view.image.level(rows).grey
        seen = grey[np.isfinite(grey)]
        if len(seen) < PATCH_SIZE**2:
            raise NoAnswerError(
                f"{name} is masked all over, so it gives no pose. Black in a mask is ignored."
            )
        if np.ptp(seen) < 4 * FLAT_BELOW:
            raise NoAnswerError(f"{name} is blank, so it gives no pose. Use a photograph with some texture.")


def _fit(pair: StereoPair, matches: Matches, seed: int, still_counts: bool) -> Fit:
    if len(matches) < MIN_MATCHES:
        return Fit(NO_MOTION, matches, Support(len(matches), 0, np.pi / 2, 0.0), still_counts, False)
    rng = np.random.default_rng(seed)
    pose = robust_pose(matches, rng)
    support = support_of(pose, matches, seen_share(pair))
    significant = (
        support.inliers >= MIN_MATCHES
        and _false_alarms(pose, matches, support.inliers, rng) < _MAX_FALSE_ALARMS
    )
    return Fit(pose, matches, support, still_counts, significant)


def _false_alarms(pose: Pose, matches: Matches, inliers: int, rng: np.random.Generator) -> float:
    """How many poses with as many inliers are expected if left and right rays have nothing in common."""
    left, right = np.tile(matches.left, (_SHUFFLES, 1)), np.tile(matches.right, (_SHUFFLES, 1))
    by_chance = len(inliers_of(pose, Matches(left, rng.permutation(right), matches.pitch)))
    # A shuffle keeps one true partner a round on average.
    chance = max((by_chance - _SHUFFLES * inliers / len(matches)) / len(left), INLIER_WITHIN * matches.pitch)
    sample = 2 if pose.rotation_only else 5
    return comb(len(matches), sample) * bdtrc(inliers - sample - 1, len(matches) - sample, chance)


def _mostly_still(pair: StereoPair, rows: int) -> bool:
    """Whether most textured windows look the same at the same place in both images."""
    frames = probe_frames(pair.left.image, PATCH_SIZE * np.pi / rows)
    left, right = (
        sample_windows(view.image.level(rows), frames, PATCH_SIZE) for view in (pair.left, pair.right)
    )
    textured: Array = np.maximum(contrast(left), contrast(right))
    if not np.any(textured > 0):
        return False
    alike = dot(standardised(left), standardised(right)) > _ALIKE_NCC
    # Noise alone gives a plain wall some contrast, so only textured windows can count against.
    textured = textured >= min(3 * FLAT_BELOW, np.median(textured[textured > 0]))
    return bool(alike.sum() > _MOSTLY * np.sum(alike | textured))
