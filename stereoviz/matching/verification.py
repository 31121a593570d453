"""The verdict on each pair, from its alignment and its neighbours."""

import numpy as np
from scipy.spatial import KDTree

from stereoviz.geometry.epipolar import epipolar_error, parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between
from stereoviz.matching.alignment import Alignment
from stereoviz.matching.pairs import Verdict
from stereoviz.parallel import kernel
from stereoviz.records import Array
from stereoviz.sphere.patches import FLAT_BELOW

_LEAST_NCC = 0.9
_MOST_MOVED = 2.5
_LEAST_SHARPNESS = 0.02
# The gate round the circle, in pixels: so many times the median error, within these bounds.
_GATE_MEDIANS, _GATE_RANGE = 5.0, (0.5, 1.5)
_DUPLICATE_WITHIN = 2.0


def judge(pose: Pose, left_rays: Array, right_rays: Array, aligned: Alignment) -> Array:
    """Each pair's `Verdict`. `right_rays` are where the pairs were before they were aligned."""
    rays, pitch = aligned.ray, aligned.pitch
    verdict = np.select(
        [
            aligned.contrast < FLAT_BELOW,
            (aligned.ncc < _LEAST_NCC) | (angle_between(rays, right_rays) > _MOST_MOVED * pitch),
            aligned.along < _LEAST_SHARPNESS,
        ],
        [Verdict.WEAK_TEXTURE, Verdict.POOR_ALIGNMENT, Verdict.AMBIGUOUS_ALONG_THE_CIRCLE],
        Verdict.VERIFIED,
    ).astype(np.int8)
    kept = np.flatnonzero(verdict == Verdict.VERIFIED)
    off = _off_the_circle(pose, left_rays[kept], rays[kept], pitch[kept])
    verdict[kept[off]] = Verdict.OFF_THE_CIRCLE
    kept = kept[~off]
    if len(kept):
        kept = kept[np.lexsort((-aligned.ncc[kept], pitch[kept]))]
        close = KDTree(left_rays[kept]).query_pairs(_DUPLICATE_WITHIN * pitch.min(), output_type="ndarray")
        verdict[kept[_later_twins(close[np.argsort(close[:, 0])], len(kept))]] = Verdict.DUPLICATE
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
