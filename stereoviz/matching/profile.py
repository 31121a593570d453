"""The guided search for a single left ray, laid open: its NCC all along the epipolar circle."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.epipolar import parallax
from stereoviz.geometry.rays import angle_between, upright_frame
from stereoviz.matching.sliding import Outcome, correlate, search_strips, window_statistics
from stereoviz.matching.strips import EPIPOLE_MARGIN, Band, circle_frames, mercator
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PATCH_SIZE


@dataclass(frozen=True, eq=False)
class Profile:
    """The right `rays` that were tried, with the `parallax` and `ncc` (NaN if flat or masked) of each.

    `partner` is the best of them to a fraction of a pixel, whatever the `outcome`, or None if the left
    window is flat or masked.
    """

    rays: Array
    parallax: Array
    ncc: Array
    outcome: Outcome
    partner: Array | None


def circle_profile(pair: StereoPair, left_ray: Array, rows: int, max_parallax_deg: float) -> Profile | None:
    """None where there is no circle to search: beside an epipole, or with no translation."""
    pose, pitch = pair.known_pose, np.pi / rows
    angle = float(angle_between(pose.left_epipole, left_ray))
    if pose.rotation_only or np.sin(angle) < EPIPOLE_MARGIN * pitch:
        return None
    u = float(mercator(angle))
    band = Band.between(u, u, pitch / np.sin(angle), pitch, np.radians(max_parallax_deg))
    x, y, _ = left_ray @ upright_frame(pose.left_epipole)
    turn = np.arctan2(y, x)
    frames = circle_frames(pose, turn + band.step * (np.arange(PATCH_SIZE) - (PATCH_SIZE - 1) / 2))
    left = band.sample(pair.left.image.level(rows), frames)
    right = band.sample(pair.right.image.level(rows), pose.R @ frames)
    window = band.own[0]
    outcomes, partners = search_strips(left, right, np.zeros(1, int), np.array([[window]]), band.spans)
    first, end = band.spans[0, window]
    scores = np.empty(end - first, np.float32)
    correlate(left, window_statistics(left), window, right, window_statistics(right)[1], first, scores)
    rays = band.rays(np.append(np.arange(first, end), partners)) @ (pose.R @ circle_frames(pose, turn)).T
    outcome = Outcome(outcomes[0, 0])
    return Profile(
        rays[:-1],
        parallax(pose, left_ray, rays[:-1]),
        np.where(scores < -1.5, np.nan, scores),
        outcome,
        None if outcome is Outcome.FLAT_OR_MASKED else rays[-1],
    )
