"""Which views of a data set have a wrong pose, from the checks of its image pairs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

CONVENTION = "In a data set, R and t take the world to the camera."
_MAX_NAMED = 5


def fault_warnings(images: Sequence[Path], checks: Mapping[tuple[int, int], str | None]) -> list[str]:
    """`checks` has, for each image pair that was checked, what is wrong with its pose, or None."""
    failed = {both: problem for both, problem in checks.items() if problem}
    pairs_of, failures_of = Counter(chain(*checks)), Counter(chain(*failed))
    left, fits_of, warnings = dict(failed), pairs_of - failures_of, []
    for view, _ in failures_of.most_common():
        if not _is_at_fault(view, left, fits_of):
            continue
        both = next(both for both in left if view in both)
        warnings.append(
            f"The pose of view {view}, {images[view]}, is at fault in {failures_of[view]} of its "
            f"{pairs_of[view]} image pairs that were checked. For the image pair {list(both)}: {left[both]}"
        )
        left = {both: problem for both, problem in left.items() if view not in both}
    if len(left) > max(len(checks) / 2, 1):
        both = next(iter(left))
        return [
            f"The poses of {len(failed):,} of {len(checks):,} image pairs do not fit the images, and no one "
            f"view is at fault. {CONVENTION} For the image pair {list(both)}: {left[both]}"
        ]
    warnings += [
        f"The pose of view {first}, {images[first]}, or of view {second}, {images[second]}, is at fault. "
        f"{problem} {CONVENTION}"
        for (first, second), problem in left.items()
    ]
    if len(warnings) > _MAX_NAMED + 1:
        views = sorted({view for both in failed for view in both if failures_of[view] * 2 > pairs_of[view]})
        listing = f" These views fail in most of theirs: {', '.join(map(str, views))}." if views else ""
        return [*warnings[:_MAX_NAMED], f"In all, {len(failed):,} image pairs do not fit.{listing}"]
    return warnings


def _is_at_fault(view: int, failed: Mapping[tuple[int, int], str], fitting: Counter[int]) -> bool:
    """Whether half of its image pairs fail, and their other views fit elsewhere or nothing else fails."""
    others = {other for both in failed if view in both for other in both} - {view}
    # A camera that is misplaced along a baseline still fits that image pair.
    mostly = fitting[view] == 0 or len(others) >= max(fitting[view], 2)
    return mostly and (any(fitting[other] for other in others) or len(others) == len(failed) > 1)
