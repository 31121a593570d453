"""The verdict on each pair, from its alignment and its neighbours."""

from dataclasses import replace

import numpy as np

from stereoviz.geometry.epipolar import epipolar_error, parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between
from stereoviz.kernels import kernel
from stereoviz.matching.checks import Check
from stereoviz.matching.neighbours import MIN_AGREEING, compare_with_neighbours
from stereoviz.matching.pairs import Verdict
from stereoviz.records import Array
from stereoviz.sphere.alignment import MIN_NCC, Alignment
from stereoviz.sphere.patches import FLAT_BELOW

# Lengths are in pixels: of the pair's own level for these two, and of the finest level for the rest.
_MAX_MOVED = 2.5
_GATE_RANGE = (0.5, 1.5)
_GATE_MEDIANS = 5.0
DUPLICATE_WITHIN = 2.0
_MIN_SHARPNESS = 0.02
_MIN_HALF = 0.25
# A window with this much contrast may lie across an occlusion boundary, and then takes on the foreground's
# disparity. It must be placed more surely than a faint one, and on a smooth surface.
_STRONG = 0.03
_MAX_SIGMA, _MAX_SIGMA_IF_STRONG = 0.3, 0.22
_ROUGHEST_IF_STRONG = 0.3


class Verification:
    """Each pair's `Verdict`, and the `checks` that led to it. A pair's first failure decides.

    `right_rays` are where the pairs were before they were aligned. `finest` is the finest level's pitch,
    which is that of the finest pair unless given.
    """

    def __init__(
        self, pose: Pose, left_rays: Array, right_rays: Array, aligned: Alignment, finest: float | None = None
    ) -> None:
        self.verdict = np.full(len(aligned), Verdict.VERIFIED, np.int8)
        self.checks: list[Check] = []
        self._pose, self._left_rays, self._aligned, self._rays = pose, left_rays, aligned, aligned.ray
        self._finest = finest or float(aligned.pitch.min(initial=np.pi))
        self._check_windows(right_rays)
        self._check_circle()

    def among_neighbours(self) -> "Verification":
        """Go on from each pair's own two windows to the pairs round it."""
        if len(self._kept):
            self._check_duplicates()
            if not self._pose.rotation_only:
                self._check_depths()
        return self

    @property
    def _kept(self) -> Array:
        return np.flatnonzero(self.verdict == Verdict.VERIFIED)

    def _check_windows(self, right_rays: Array) -> None:
        aligned = self._aligned
        moved = angle_between(self._rays, right_rays) / aligned.pitch
        most_sigma = np.where(aligned.contrast > _STRONG, _MAX_SIGMA_IF_STRONG, _MAX_SIGMA)
        poor, ambiguous = Verdict.POOR_ALIGNMENT, Verdict.AMBIGUOUS_ALONG_THE_CIRCLE
        for verdict, check in (
            (Verdict.WEAK_TEXTURE, Check("contrast", aligned.contrast, FLAT_BELOW)),
            (poor, Check("ncc", aligned.ncc, MIN_NCC)),
            (poor, Check("moved", moved, _MAX_MOVED, at_most=True)),
            (ambiguous, Check("sharpness", aligned.along, _MIN_SHARPNESS)),
            (ambiguous, Check("sigma", aligned.sigma / self._finest, most_sigma, at_most=True)),
            (poor, Check("weakest half", aligned.weakest_half, _MIN_HALF)),
        ):
            kept = self._kept
            self._apply(verdict, kept, check[kept])

    def _check_circle(self) -> None:
        """Real lenses and stitching miss the circle by more than a renderer does, so the gate follows."""
        kept, pose, off = self._kept, self._pose, Verdict.OFF_THE_CIRCLE
        left, right, pitch = self._left_rays[kept], self._rays[kept], self._aligned.pitch[kept]
        errors = epipolar_error(pose, left, right) / pitch
        gate = float(np.clip(_GATE_MEDIANS * np.median(errors) if len(errors) else 0, *_GATE_RANGE))
        self._apply(off, kept, Check("error", errors, gate, at_most=True))
        if not pose.rotation_only:
            beyond = np.maximum(-parallax(pose, left, right) / pitch, 0)
            self._apply(off, kept, Check("beyond infinity", beyond, gate, at_most=True))

    def _check_duplicates(self) -> None:
        kept, aligned = self._kept, self._aligned
        kept = kept[np.lexsort((aligned.sigma[kept], aligned.pitch[kept]))]
        by_height = np.argsort(self._left_rays[kept, 1], kind="stable")
        rays, squares = self._left_rays[kept[by_height]].astype(float), np.full(len(kept), np.inf)
        places = np.argsort(by_height)
        _squared_gaps(rays, places, DUPLICATE_WITHIN * self._finest, squares)
        gaps = np.sqrt(squares[places]) / self._finest
        self._apply(Verdict.DUPLICATE, kept, Check("gap", gaps, DUPLICATE_WITHIN))

    def _check_depths(self) -> None:
        kept, unlike = self._kept, Verdict.UNLIKE_ITS_NEIGHBOURS
        agreeing, roughness = compare_with_neighbours(
            self._pose, self._left_rays[kept], self._rays[kept], self._finest
        )
        roughest = np.where(self._aligned.contrast[kept] > _STRONG, _ROUGHEST_IF_STRONG, np.inf)
        self._apply(unlike, kept, Check("agreeing", agreeing, MIN_AGREEING))
        self._apply(unlike, kept, Check("roughness", roughness, roughest, at_most=True))

    def _apply(self, verdict: Verdict, rows: Array, check: Check) -> None:
        value, limit = np.full((2, len(self.verdict)), np.nan)
        value[rows], limit[rows] = check.value, check.limit
        self.checks.append(replace(check, value=value, limit=limit))
        self.verdict[rows[check.failed]] = verdict


def verify(pose: Pose, left_rays: Array, right_rays: Array, aligned: Alignment) -> Array:
    """Each pair's `Verdict`. `right_rays` are where the pairs were before they were aligned."""
    return Verification(pose, left_rays, right_rays, aligned).among_neighbours().verdict


@kernel
def _squared_gaps(rays: Array, order: Array, within: float, squares: Array) -> None:
    """Non-maximum suppression of rays that are sorted by y, taken in `order`.

    A suppressed ray gets its squared distance from the nearest one that is kept.
    """
    for done in range(len(order)):
        own = order[done]
        if squares[own] < np.inf:
            continue
        for step in range(-1, 2, 2):
            for other in range(own + step, len(rays) if step > 0 else -1, step):
                y = rays[other, 1] - rays[own, 1]
                if abs(y) >= within:
                    break
                x, z = rays[other, 0] - rays[own, 0], rays[other, 2] - rays[own, 2]
                square = x * x + y * y + z * z
                if square < within * within and square < squares[other]:
                    squares[other] = square
