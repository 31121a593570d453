"""The guided search for a single left ray, laid open: its NCC all along the epipolar circle."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.epipolar import parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, upright_frame
from stereoviz.matching.checks import Check
from stereoviz.matching.epipolar_search import (
    MIN_NCC,
    RETURNS_WITHIN,
    SAME_PEAK,
    Outcome,
    correlate,
    rival_above,
    search_strips,
    window_statistics,
)
from stereoviz.matching.rectification import EPIPOLE_MARGIN, Band, circle_frames, mercator
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, contrast


@dataclass(frozen=True, eq=False)
class Profile:
    """The right `rays` that were tried, with the `parallax` and `ncc` (NaN if flat or masked) of each.

    `partner` is the best of them to a fraction of a pixel, whatever the `outcome`, or None if the left
    window, or all on its circle, is flat or masked. `runner_up` numbers the best ray away from that peak.
    `checks` hold the measures behind the outcome.
    """

    rays: Array
    parallax: Array
    ncc: Array
    outcome: Outcome
    partner: Array | None
    runner_up: int | None
    checks: tuple[Check, ...]


def epipole_check(pose: Pose, left_ray: Array, rows: int) -> Check:
    """How many pixels a ray lies from the line through both cameras."""
    return Check("epipole", np.sin(angle_between(pose.left_epipole, left_ray)) * rows / np.pi, EPIPOLE_MARGIN)


def texture_checks(windows: Array) -> tuple[Check, Check]:
    """Whether any of some patches, (count, pixels), is masked or flat."""
    masked = Check("masked", np.isnan(windows).mean(axis=1).max(), 0, at_most=True)
    return masked, Check("flat", contrast(windows).min(), FLAT_BELOW)


def circle_profile(pair: StereoPair, left_ray: Array, rows: int, max_parallax_deg: float) -> Profile | None:
    """None where there is no circle to search: beside an epipole, or with no translation."""
    pose, pitch = pair.known_pose, np.pi / rows
    angle = float(angle_between(pose.left_epipole, left_ray))
    if pose.rotation_only or epipole_check(pose, left_ray, rows).failed:
        return None
    u = float(mercator(angle))
    band = Band.between(u, u, pitch / np.sin(angle), pitch, np.radians(max_parallax_deg))
    x, y, _ = left_ray @ upright_frame(pose.left_epipole)
    angle = np.arctan2(y, x)
    frames = circle_frames(pose, angle + band.step * (np.arange(PATCH_SIZE) - (PATCH_SIZE - 1) / 2))
    left = band.sample(pair.left.image.level(rows), frames)
    right = band.sample(pair.right.image.level(rows), pose.R @ frames)
    window = band.own[0]
    outcomes, partners = search_strips(left, right, np.zeros(1, int), np.array([[window]]), band.spans)
    first, scores, best = _slide(left, window, right, band.spans[0])
    rays = band.rays(np.append(first + np.arange(len(scores)), partners))
    rays = rays @ (pose.R @ circle_frames(pose, angle)).T
    tried = np.flatnonzero(np.isfinite(scores))
    others = tried[np.abs(tried - best) > SAME_PEAK]
    runner_up = int(others[np.argmax(scores[others])]) if len(others) else None
    checks = [
        *texture_checks(left[:, window : window + PATCH_SIZE].reshape(1, -1)),
        Check("places", len(tried), 1),
        Check("best", scores[best], MIN_NCC),
    ]
    if runner_up is not None:
        checks.append(Check("runner-up", scores[runner_up], rival_above(scores[best]), at_most=True))
    if len(tried):
        start, _, back = _slide(right, first + best, left, band.spans[1])
        checks.append(Check("way back", abs(start + back - window), RETURNS_WITHIN, at_most=True))
    return Profile(
        rays[:-1],
        parallax(pose, left_ray, rays[:-1]),
        scores,
        Outcome(outcomes[0, 0]),
        rays[-1] if len(tried) else None,
        runner_up,
        tuple(checks),
    )


def _slide(source: Array, window: int, target: Array, spans: Array) -> tuple[int, Array, int]:
    """The first window of `target` that is tried, the NCC of each from there on, and the best's place."""
    first, end = spans[window]
    scores = np.empty(end - first, np.float32)
    best = correlate(
        source, window_statistics(source), window, target, window_statistics(target)[1], first, scores
    )
    return first, np.where(scores < -1.5, np.nan, scores), best
