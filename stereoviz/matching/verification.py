"""The verdict on each pair, from its alignment and its neighbours."""

import numpy as np
from scipy.spatial import KDTree

from stereoviz.geometry.epipolar import epipolar_error, parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between
from stereoviz.matching.alignment import LEAST_NCC, Alignment
from stereoviz.matching.neighbours import compare_with_neighbours
from stereoviz.matching.pairs import Verdict
from stereoviz.parallel import kernel
from stereoviz.records import Array
from stereoviz.sphere.patches import FLAT_BELOW

# Lengths are in pixels: of the pair's own level for these two, and of the finest level for the rest.
_MOST_MOVED = 2.5
_GATE_RANGE = (0.5, 1.5)
_GATE_MEDIANS = 5.0
_DUPLICATE_WITHIN = 2.0
_LEAST_SHARPNESS = 0.02
_LEAST_HALF = 0.25
# A window with this much contrast may hold the rim of an object, and then follows the rim even where its
# centre lies on the background. It must be placed more surely than a faint one, and on a smooth surface.
_STRONG = 0.03
_MOST_SIGMA, _MOST_SIGMA_IF_STRONG = 0.3, 0.22
_ROUGHEST_IF_STRONG = 0.3


def judge(pose: Pose, left_rays: Array, right_rays: Array, aligned: Alignment) -> Array:
    """Each pair's `Verdict`. `right_rays` are where the pairs were before they were aligned."""
    verdict = judge_each(pose, left_rays, right_rays, aligned)
    kept = np.flatnonzero(verdict == Verdict.VERIFIED)
    if not len(kept):
        return verdict
    pitch = float(aligned.pitch.min())
    kept = kept[np.lexsort((aligned.sigma[kept], aligned.pitch[kept]))]
    close = KDTree(left_rays[kept]).query_pairs(_DUPLICATE_WITHIN * pitch, output_type="ndarray")
    twins = _later_twins(close[np.argsort(close[:, 0])], len(kept))
    verdict[kept[twins]] = Verdict.DUPLICATE
    kept = kept[~twins]
    if not pose.rotation_only:
        contradicted, roughness = compare_with_neighbours(pose, left_rays[kept], aligned.ray[kept], pitch)
        at_an_edge = (roughness > _ROUGHEST_IF_STRONG) & (aligned.contrast[kept] > _STRONG)
        verdict[kept[contradicted | at_an_edge]] = Verdict.UNLIKE_ITS_NEIGHBOURS
    return verdict


def judge_each(pose: Pose, left_rays: Array, right_rays: Array, aligned: Alignment) -> Array:
    """The verdicts that each pair's own two windows give, before duplicates and neighbours are looked at."""
    rays, pitch = aligned.ray, aligned.pitch
    most_sigma = np.where(aligned.contrast > _STRONG, _MOST_SIGMA_IF_STRONG, _MOST_SIGMA)
    verdict = np.select(
        [
            aligned.contrast < FLAT_BELOW,
            (aligned.ncc <= LEAST_NCC) | (angle_between(rays, right_rays) > _MOST_MOVED * pitch),
            (aligned.along < _LEAST_SHARPNESS) | (aligned.sigma > most_sigma * pitch.min(initial=np.pi)),
            aligned.weakest_half < _LEAST_HALF,
        ],
        [
            Verdict.WEAK_TEXTURE,
            Verdict.POOR_ALIGNMENT,
            Verdict.AMBIGUOUS_ALONG_THE_CIRCLE,
            Verdict.POOR_ALIGNMENT,
        ],
        Verdict.VERIFIED,
    ).astype(np.int8)
    kept = np.flatnonzero(verdict == Verdict.VERIFIED)
    verdict[kept[_off_the_circle(pose, left_rays[kept], rays[kept], pitch[kept])]] = Verdict.OFF_THE_CIRCLE
    return verdict


def _off_the_circle(pose: Pose, left_rays: Array, right_rays: Array, pitch: Array) -> Array:
    """Real lenses and stitching miss the circle by more than a renderer does, so the gate follows them."""
    errors = epipolar_error(pose, left_rays, right_rays) / pitch
    gate = np.clip(_GATE_MEDIANS * np.median(errors) if len(errors) else 0, *_GATE_RANGE)
    if pose.rotation_only:
        return errors > gate
    return (errors > gate) | (parallax(pose, left_rays, right_rays) < -gate * pitch)


@kernel
def _later_twins(close: Array, count: int) -> Array:
    """The points to drop so that no two close ones stay; `close` holds sorted rows (earlier, later)."""
    dropped = np.zeros(count, np.bool_)
    for row in range(len(close)):
        if not dropped[close[row, 0]]:
            dropped[close[row, 1]] = True
    return dropped
