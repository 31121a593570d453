"""Matching at one chosen spot, with the reason wherever it stops."""

from dataclasses import dataclass, replace

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.geometry.epipolar import epipolar_frames
from stereoviz.geometry.rays import upright_frame
from stereoviz.matching.candidates import Candidates
from stereoviz.matching.checks import Check
from stereoviz.matching.match import ATOMS_PER_PATCH
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.placement import Places, same_centre
from stereoviz.matching.profile import Profile, circle_profile, epipole_check, texture_checks
from stereoviz.matching.reverification import Evidence, checks_at, try_among, until_failure
from stereoviz.matching.settings import MatchSettings
from stereoviz.pursuit.mvmp import Pursuit
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PATCH_SIZE
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import MARGIN


@dataclass(frozen=True, eq=False)
class Attempt:
    """What became of a spot at the level of `rows` rows.

    `frames` are its left and right patches; the other side's is the best place found, or None. `profile`
    is the search from the spot's own side. If the `search` checks hold, `pairs` are MVMP's there, and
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
    attempts = []
    for rows in (settings.rows, settings.rows // 2):
        attempt = _search(pair.swapped() if on_right else pair, ray, rows, settings)
        if on_right:
            attempt = replace(attempt, frames=_from_the_left(pair, attempt))
        if not any(check.failed for check in attempt.search):
            attempt = _pursue(pair, dictionary, settings, attempt, neighbours)
        attempts.append(attempt)
    return tuple(attempts)


def _search(pair: StereoPair, ray: Array, rows: int, settings: MatchSettings) -> Attempt:
    pose = pair.known_pose
    if settings.placement == "same-centre" or pose.rotation_only:
        places = same_centre(pose, ray, np.pi / rows)
        return Attempt(rows, (places.left_frames, places.right_frames), None, ())
    profile = circle_profile(pair, ray, rows, settings.max_parallax_deg)
    checks = until_failure([epipole_check(pose, ray, rows), *(profile.checks if profile else ())])
    if profile is None or profile.partner is None:
        return Attempt(rows, (upright_frame(ray), None), profile, checks)
    return Attempt(rows, epipolar_frames(pose, ray, profile.partner), profile, checks)


def _from_the_left(pair: StereoPair, swapped: Attempt) -> tuple[Array | None, Array | None]:
    """The frames of a search from the right, as one from the left would have laid them."""
    right, left = swapped.frames
    if left is None or right is None:
        return left, right
    if swapped.profile is not None:
        return epipolar_frames(pair.known_pose, left[:, 2], right[:, 2])
    places = same_centre(pair.known_pose, left[:, 2], np.pi / swapped.rows)
    return places.left_frames, places.right_frames


def _pursue(
    pair: StereoPair, dictionary: Dictionary, settings: MatchSettings, attempt: Attempt, others: Pairs | None
) -> Attempt:
    frames, pitch = np.array(attempt.frames)[:, None], np.pi / attempt.rows
    windows = [
        sample_windows(view.image.level(attempt.rows), frame, PATCH_SIZE + 2 * MARGIN)
        for view, frame in zip((pair.left, pair.right), frames, strict=True)
    ]
    texture = until_failure(list(texture_checks(np.concatenate(windows))))
    if texture[-1].failed:
        return replace(attempt, search=texture)
    pursuit = Pursuit(dictionary, PATCH_SIZE, pitch, ATOMS_PER_PATCH)
    found = Candidates.at(pair, Places(frames[0], frames[1], pitch), pursuit, settings.rho)
    verification = try_among(
        pair, Evidence(found.left.ray, found.right.ray, found.aligned), others, settings.rows
    )
    pairs = found.with_verdicts(verification.verdict[: len(found)], pair.known_pose, settings)
    checks = tuple(checks_at(verification, row) for row in range(len(found)))
    return replace(attempt, search=attempt.search or texture, pairs=pairs, checks=checks)
