"""The coarse-to-fine search for a plane at every cell of both views.

Each iteration offers every cell eight candidates and chooses among them for all cells together, so a plane
that was found on one part of a wall spreads over all of it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stereoviz import parallel
from stereoviz.depth.cells import Cells
from stereoviz.depth.proposals import GIVEN, KEPT, NEIGHBOUR, PERTURBED, RANDOM
from stereoviz.depth.rectify import RectifiedView, rectify
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair

STAGE = "Estimating the surface"
# The coarsest level has about as many pixels as a panorama of this many rows.
_COARSEST_ROWS = 64
_BAND = 64
# From the coarsest level on; finer levels repeat the last.
_ITERATIONS = (10, 8, 6, 3)
_QUICK_ITERATIONS = (8, 6, 4)
_CHECKED_ITERATIONS = 3
_FIRST_KINDS = np.array([KEPT, GIVEN, RANDOM, RANDOM, RANDOM, NEIGHBOUR, NEIGHBOUR, PERTURBED])
_KINDS = np.array(
    [[KEPT, GIVEN, NEIGHBOUR, NEIGHBOUR, PERTURBED, *fits] for fits in ((3, 6, 16), (4, 10, 28))]
)


def search_steps(pair: StereoPair, rows: int, max_disparity: float, quick: bool) -> Job[list[Cells]]:
    """The left and the right view's cells at a pitch of about π/`rows`."""
    yield Progress(0.0, STAGE)
    share = max(min(pair.left.image.share, pair.right.image.share), 1e-4)
    levels = max(round(np.log2(rows * np.sqrt(share) / _COARSEST_ROWS)) + 1, 1)
    pyramid = [list(rectify(pair, rows, levels))]
    while len(pyramid) < levels:
        pyramid.append(list(parallel.imap(RectifiedView.halved, pyramid[-1])))
    counts = _QUICK_ITERATIONS if quick else _ITERATIONS
    both: list[Any] = [None, None]
    for level in range(levels):
        views, count = pyramid.pop(), counts[min(level, len(counts) - 1)]
        sides = zip(views, views[::-1], (max_disparity,) * 2, both, strict=True)
        both = list(parallel.imap(lambda side: Cells(*side), sides))
        _check(both)
        for iteration in range(count):
            # Each level has four times the cells of the one before.
            fraction = (1 + 3 * iteration / count) / 4 ** (levels - level)
            for _ in _iterate(both, level, iteration, checked=iteration >= count - _CHECKED_ITERATIONS):
                yield Progress(fraction, STAGE)
        list(parallel.imap(Cells.match_colours, both))
    yield Progress(1.0, STAGE, both)


def _iterate(both: list[Cells], level: int, iteration: int, checked: bool) -> Iterator[None]:
    """It yields after each band, so that a long iteration can be cancelled."""
    kinds = _FIRST_KINDS if level == 0 and iteration < 3 else _KINDS[iteration % 2]
    bands = [(side, band) for side in (0, 1) for band in parallel.chunks(both[side].shape[0], _BAND)]
    given = [both[side].transferred(both[1 - side]) for side in (0, 1)]
    if iteration == min(level, 1):
        found = parallel.imap(lambda task: both[task[0]].searched(task[1]), bands)
        for (side, band), planes in zip(bands, found, strict=True):
            given[side][band] = planes
            yield
    confidence, seed = [cells.confidence(checked) for cells in both], 100 * level + iteration

    def improve(task: tuple[int, slice]) -> Array:
        side, band = task
        return both[side].improved(band, kinds, seed, given[side], confidence[side])

    results = []
    for result in parallel.imap(improve, bands):
        results.append(result)
        yield
    for (side, band), result in zip(bands, results, strict=True):
        both[side].planes[band], both[side].costs[band] = result[..., :3], result[..., 3]
    _check(both)


def _check(both: list[Cells]) -> None:
    list(parallel.imap(lambda side: both[side].check_against(both[1 - side]), (0, 1)))
