"""Matching pursuit of one image over the whole sphere.

Each pass scans the residual coarsely, runs a local search from the best maxima, and then selects atoms in
order of their scores. A candidate whose score has fallen because of an earlier selection is searched again.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.coarse_search import filter_banks, nearest_atoms
from stereoviz.coding.grid import pixel_grid
from stereoviz.coding.local_search import ResidualImage
from stereoviz.coding.settings import byte_budget, checked_rows
from stereoviz.coding.shapes import Shapes, shapes_for
from stereoviz.progress import Job, Progress
from stereoviz.records import Array

# Less than any atom costs, so that the encoder gets more atoms than fit and can choose among them.
_BITS_PER_ATOM = 14
# Each pass selects atoms down to this fraction of the previous pass's threshold.
_THRESHOLD_DECAY = 0.7
_MIN_CANDIDATES = 40
_MIN_SCORE = 0.1
_STAGE = "Choosing atoms"


@dataclass(frozen=True, eq=False)
class ImagePursuit:
    """An image and the `indices` of its atoms in order of selection: enough for any rate up to `bpp`."""

    grey: Array
    shapes: Shapes
    indices: Array
    bpp: float
    dictionary: Dictionary | None


def candidate_count(budget: int) -> int:
    """How many atoms the encoder chooses among, for a file of `budget` bytes."""
    return 8 * budget // _BITS_PER_ATOM


def pursuit_steps(grey: Array, bpp: float, dictionary: Dictionary | None = None) -> Job[ImagePursuit]:
    """Decompose an image from `working_grey`. A higher `bpp` only appends atoms.

    Without a dictionary, the uniform one is used.
    """
    rows = checked_rows(len(grey))
    wanted, shapes = candidate_count(byte_budget(bpp, rows)), shapes_for(dictionary, rows)
    yield Progress(0.0, _STAGE)
    selected: list[Array] = []
    for index in _select_atoms(shapes, grey):
        if index is None:
            yield Progress(len(selected) / wanted, _STAGE)
            continue
        selected.append(index)
        if len(selected) == wanted:
            break
    indices = np.array(selected, np.int64).reshape(-1, 3)
    yield Progress(1.0, _STAGE, ImagePursuit(grey, shapes, indices, bpp, dictionary))


def _select_atoms(shapes: Shapes, grey: Array) -> Iterator[Array | None]:
    """Yield atom indices until the residual is negligible, and None wherever the job may be cancelled."""
    grid = pixel_grid(shapes.rows)
    residual = ResidualImage(shapes, grid.tiled(grey - grid.mean(grey)))
    banks = filter_banks(shapes)
    scans = [(np.array([np.inf]), np.empty((1, 4), np.int64))] * len(banks)
    selected: list[Array] = []
    coefficients: list[float] = []

    def search_from(starts: Array) -> list[tuple[float, list[int]]]:
        """Entries for the queue. Scores are negated, because `heapq` pops the smallest."""
        own = residual.with_own_buffers()
        return [(-own.search(index)[0], index.tolist()) for index in starts]

    threshold = 0.0
    while True:
        image = grid.untiled(residual.tiled)
        min_scan_score = 0.6 * _THRESHOLD_DECAY * threshold
        for number, bank in enumerate(banks):
            # Scores fall from pass to pass, so a scale that was far below the threshold needs no new scan.
            if scans[number][0].max() >= min_scan_score:
                scans[number] = bank.scan(image)
        yield None
        scores, maxima = map(np.concatenate, zip(*scans, strict=True))
        best = np.argsort(-scores, kind="stable")[: _MIN_CANDIDATES + len(selected)]
        best = best[scores[best] >= min(0.5 * scores[best[0]], min_scan_score or np.inf)]
        queue = []
        starts = (nearest_atoms(shapes, maxima[best[part]]) for part in parallel.chunks(len(best), 16))
        for part in parallel.imap(search_from, starts):
            queue += part
            yield None
        heapq.heapify(queue)
        if -queue[0][0] < _MIN_SCORE:
            return
        threshold = _THRESHOLD_DECAY * min(-queue[0][0], threshold or np.inf)
        while queue and -queue[0][0] >= threshold:
            negated_score, start = heapq.heappop(queue)
            index = np.array(start, np.int64)
            score, coefficient = residual.search(index, 0)
            if score >= -0.98 * negated_score:
                residual.add(index, -coefficient)
                selected.append(index)
                coefficients.append(coefficient)
                yield index
            elif score > 0.5 * threshold:
                heapq.heappush(queue, (-residual.search(index)[0], index.tolist()))
        refitted = np.array(coefficients)
        residual.refine(np.array(selected), refitted, 0)
        coefficients = refitted.tolist()
