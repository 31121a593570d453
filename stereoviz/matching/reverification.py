"""Verifying a finished match again, for the measures that `Pairs` does not keep."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from stereoviz.matching.checks import Check
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.verification import DUPLICATE_WITHIN, Verification
from stereoviz.records import Array, Rows
from stereoviz.sphere.alignment import Alignment, align
from stereoviz.sphere.pair import StereoPair


@dataclass(frozen=True, eq=False)
class AlignedPairs(Rows):
    """The inputs of verification."""

    left_rays: Array
    right_rays: Array
    aligned: Alignment

    def verify(self, pair: StereoPair, rows: int) -> Verification:
        verification = Verification(
            pair.known_pose, self.left_rays, self.right_rays, self.aligned, np.pi / rows
        )
        return verification.among_neighbours()


_REVERIFIED: WeakKeyDictionary[Pairs, tuple[AlignedPairs, Verification]] = WeakKeyDictionary()


def checks_of(pair: StereoPair, pairs: Pairs, row: int) -> tuple[Check, ...]:
    """The checks that one pair of a match went through, or would have if it was added by hand."""
    if pairs[row].added:
        added = _aligned_pairs(pair, pairs[[row]])
        return checks_at(verify_among(pair, added, pairs, pairs.settings.rows), 0)
    return checks_at(_reverified(pair, pairs)[1], row)


def checks_at(verification: Verification, row: int) -> tuple[Check, ...]:
    return until_failure([check[row] for check in verification.checks])


def until_failure(checks: list[Check]) -> tuple[Check, ...]:
    """The checks that were made, up to the first that failed."""
    end = next((place + 1 for place, check in enumerate(checks) if check.failed), len(checks))
    return tuple(check for check in checks[:end] if not np.isnan(check.value))


def verify_among(pair: StereoPair, new: AlignedPairs, pairs: Pairs | None, rows: int) -> Verification:
    """Verify new correspondences, which come first, among those of a match. They replace its duplicates."""
    if pairs is None:
        return new.verify(pair, rows)
    old = _reverified(pair, pairs)[0]
    apart = (old.left_rays @ new.left_rays.T).max(axis=1) < np.cos(1.01 * DUPLICATE_WITHIN * np.pi / rows)
    return AlignedPairs.concatenate([new, old[apart]]).verify(pair, rows)


def _reverified(pair: StereoPair, pairs: Pairs) -> tuple[AlignedPairs, Verification]:
    if pairs not in _REVERIFIED:
        # Pairs added by hand come last, and did not affect the others' verdicts.
        aligned = _aligned_pairs(pair, pairs if pairs.added is None else pairs[~pairs.added])
        _REVERIFIED[pairs] = aligned, aligned.verify(pair, pairs.settings.rows)
    return _REVERIFIED[pairs]


def _aligned_pairs(pair: StereoPair, pairs: Pairs) -> AlignedPairs:
    left, right = pairs.left.ray, pairs.mvmp_right.ray
    levels = np.rint(np.pi / pairs.origin.pitch).astype(int)
    at_levels = ((int(rows), pairs[levels == rows]) for rows in np.unique(levels))
    parts = [
        align(pair, rows, some.left.ray, some.mvmp_right.ray, some.origin.plane) for rows, some in at_levels
    ]
    original_order = np.argsort(np.argsort(levels, kind="stable"))
    return AlignedPairs(left, right, Alignment.concatenate(parts)[original_order])
