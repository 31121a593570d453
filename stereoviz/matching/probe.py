"""Matching at one chosen point, with the check that failed if it gives no correspondence."""

from dataclasses import dataclass, replace

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.depth.surface import Surface
from stereoviz.geometry.epipolar import plane_homography
from stereoviz.geometry.matches import Matches
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.pose_uncertainty import PoseUncertainty
from stereoviz.geometry.rays import upright_frame
from stereoviz.matching.candidates import Candidates
from stereoviz.matching.checks import Check
from stereoviz.matching.match import ATOMS_PER_PATCH
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.placement import (
    Places,
    mask_checks,
    on_surface,
    same_centre,
    surface_checks,
    surface_for,
)
from stereoviz.matching.profile import Profile, circle_profile
from stereoviz.matching.reverification import AlignedPairs, checks_at, until_failure, verify_among
from stereoviz.matching.settings import MatchSettings
from stereoviz.pursuit.mvmp import Pursuit
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, contrast
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import MARGIN


@dataclass(frozen=True, eq=False)
class Attempt:
    """The result of matching one point at the level of `rows` rows.

    `frames` are its left and right patches; the other view's comes from the surface, or is None. `profile`
    is the NCC along the point's epipolar circle. If the `search` checks hold, `pairs` are MVMP's there, and
    `checks` those of each.
    """

    rows: int
    frames: tuple[Array | None, Array | None]
    profile: Profile | None
    search: tuple[Check, ...]
    pairs: Pairs | None = None
    checks: tuple[tuple[Check, ...], ...] = ()

    @property
    def verified(self) -> int:
        return 0 if self.pairs is None else int(self.pairs.verified.sum())


def probe(
    pair: StereoPair,
    dictionary: Dictionary,
    settings: MatchSettings,
    ray: Array,
    on_right: bool = False,
    neighbours: Pairs | None = None,
) -> tuple[Attempt, ...]:
    """The attempts at the fine and the coarse level. `neighbours` is a match with the same inputs."""
    surface, attempts = surface_for(pair, settings), []
    for rows in (settings.rows, settings.rows // 2):
        attempt, places = _placed(pair, surface, ray, on_right, rows, settings)
        if hidden := [check[0] for check in mask_checks(pair, places) if check.failed[0]]:
            attempt = replace(attempt, search=(hidden[0],))
        if not any(check.failed for check in attempt.search):
            attempt = _pursue(pair, dictionary, settings, attempt, places, neighbours)
        attempts.append(attempt)
    return tuple(attempts)


def _placed(
    pair: StereoPair, surface: Surface | None, ray: Array, on_right: bool, rows: int, settings: MatchSettings
) -> tuple[Attempt, Places]:
    pose, pitch = pair.known_pose, np.pi / rows
    if surface is None:
        places = same_centre(pose, (ray @ pose.R if on_right else ray)[None], pitch)
        return Attempt(rows, (places.left_frames[0], places.right_frames[0]), None, ()), places
    own, point = pair.swapped() if on_right else pair, surface.at(ray[None], int(on_right))
    places = on_surface(point.from_other_camera() if on_right else point, pitch)
    frames: list[Array | None] = [places.left_frames[0], places.right_frames[0]]
    epipole, *others = (check[0] for check in surface_checks(point, pitch, surface.max_disparity))
    window = sample_windows(own.left.image.level(rows), upright_frame(ray)[None], PATCH_SIZE)
    first = until_failure([epipole, *_texture_checks(window)])
    if first[-1].failed:
        frames = [None, upright_frame(ray)] if on_right else [upright_frame(ray), None]
    profile = circle_profile(own, ray, rows, settings.max_parallax_deg, point.plane[0])
    return Attempt(rows, (frames[0], frames[1]), profile, until_failure([*first, *others])), places


def _texture_checks(windows: Array) -> tuple[Check, Check]:
    """Whether any of some patches, (count, pixels), is masked or flat."""
    masked = Check("masked", np.isnan(windows).mean(axis=1).max(), 0, at_most=True)
    return masked, Check("flat", contrast(windows).min(), FLAT_BELOW)


def _pursue(
    pair: StereoPair,
    dictionary: Dictionary,
    settings: MatchSettings,
    attempt: Attempt,
    places: Places,
    others: Pairs | None,
) -> Attempt:
    pose, frames = pair.known_pose, [places.left_frames, places.right_frames]
    if places.planes is not None:
        frames[1] = plane_homography(pose, places.planes) @ frames[0]
    windows = [
        sample_windows(view.image.level(attempt.rows), frame, PATCH_SIZE + 2 * MARGIN)
        for view, frame in zip((pair.left, pair.right), frames, strict=True)
    ]
    texture = until_failure(list(_texture_checks(np.concatenate(windows))))
    if texture[-1].failed:
        return replace(attempt, search=texture)
    pursuit = Pursuit(dictionary, PATCH_SIZE, places.pitch, ATOMS_PER_PATCH)
    found = Candidates.at(pair, places, pursuit, settings.rho)
    verification = verify_among(
        pair, AlignedPairs(found.left.ray, found.right.ray, found.aligned), others, settings.rows
    )
    pairs = found.with_verdicts(verification.verdict[: len(found)], _uncertainty(pose, others), settings)
    checks = tuple(checks_at(verification, row) for row in range(len(found)))
    return replace(attempt, search=attempt.search or texture, pairs=pairs, checks=checks)


def _uncertainty(pose: Pose, others: Pairs | None) -> PoseUncertainty:
    if others is None:
        return PoseUncertainty(pose, pose)
    good = others[others.verified]
    return PoseUncertainty.of(pose, Matches(good.left.ray, good.right.ray, np.pi / others.settings.rows))
